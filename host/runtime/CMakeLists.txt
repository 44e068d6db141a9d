target_sources(nearside PRIVATE
  buffer.c
  capabilities.c
  clblast.c
  commands.c
  counters.c
  device.c
  discovery.c
  error.c
  files.c
  pinned.c
  program.c
  program_cache.c
  source.c
  system.c
  temporaries.c
  text.c
  vendor.c)
