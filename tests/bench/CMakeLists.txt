nearside_test(bandwidth)
nearside_test(dslash)
nearside_test(harness SOURCES ../measure/mock_sysfs.c)
nearside_test(managed)
nearside_test(progress)
nearside_test(unmodified LIBRARIES opencl-shim)

if(NEARSIDE_MPI)
  nearside_register_test(bench/harness/2-ranks
    "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:test-bench-harness>)
endif()
