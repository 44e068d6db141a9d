nearside_test(arrays SOURCES rig.c LIBRARIES test-paging-support)
nearside_test(faults SOURCES rig.c mock_disk.c LIBRARIES test-paging-support)
target_link_options(test-cache-faults PRIVATE
  LINKER:--wrap=open64,--wrap=pread64,--wrap=pwrite64,--wrap=fdatasync,--wrap=io_uring_queue_init)
nearside_test(bench)
nearside_test(mistakes)
nearside_test(create)
