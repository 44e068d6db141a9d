target_sources(nearside PRIVATE
  admission.c
  area.c
  check.c
  coherence.c
  commands.c
  frames.c
  intake.c
  io_queue.c
  miss_queue.c
  pager.c
  pool.c
  range.c
  readahead.c
  run.c
  service.c
  space.c
  workers.c)
