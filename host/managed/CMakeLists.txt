# Each group uses only those above it.
target_sources(nearside PRIVATE
  vm/faults.c
  vm/storage.c
  vm/svm_test.c
  vm/threads.c
  vm/views.c

  coherence/allocation.c
  coherence/host_fault.c
  coherence/migrate.c
  coherence/page.c
  coherence/predict.c
  coherence/protect.c
  coherence/ready.c
  coherence/slab.c
  coherence/transfers.c
  coherence/users.c
  coherence/widen.c

  cache/cache.c
  cache/page_table.c
  cache/requests.c
  cache/store.c

  alloc.c
  check.c
  claims.c
  hints.c
  hold.c
  host_copy.c
  job.c
  launch.c
  lifetime.c
  loan.c
  pool.c
  query.c
  service.c
  stand_ins.c)
