target_sources(nearside PRIVATE
  buffer.c
  cache_folder.c
  capabilities.c
  clblast.c
  commands.c
  counters.c
  device.c
  discovery.c
  dispatch.c
  error.c
  files.c
  open.c
  pinned.c
  program.c
  program_cache.c
  source.c
  system.c
  temporaries.c
  text.c
  traits.c
  vendor.c)

# halo.c fills an nsd_ordering by position.
set_source_files_properties(../lattice/halo.c TARGET_DIRECTORY nearside
  PROPERTIES COMPILE_OPTIONS -Wno-missing-field-initializers)
