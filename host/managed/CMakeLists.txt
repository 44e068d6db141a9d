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
  coherence/transfers.c
  coherence/users.c
  coherence/widen.c

  cache/cache.c
  cache/job.c
  cache/page_table.c
  cache/requests.c
  cache/store.c

  check.c
  hints.c
  hold.c
  launch.c
  lifetime.c
  loan.c
  query.c
  service.c)
