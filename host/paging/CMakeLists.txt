target_sources(nearside PRIVATE
  admission.c
  ahead.c
  area.c
  clock.c
  in_place.c
  intake.c
  link.c
  mover.c
  pager.c
  pool.c
  range.c
  run.c
  service.c
  workers.c)
