target_sources(nearside PRIVATE
  allocation.c
  faults.c
  hints.c
  hold.c
  host_fault.c
  launch.c
  lifetime.c
  migrate.c
  page.c
  protect.c
  query.c
  service.c
  storage.c
  svm_test.c
  transfers.c
  widen.c)
