add_library(opencl-shim SHARED cards.c creation.c enqueues.c limits.c references.c svm.c sweep.c)
target_link_libraries(opencl-shim PRIVATE OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS})

add_library(test-shim-jobs STATIC jobs.c jobs_kernels.c jobs_lattice.c jobs_paging.c)
target_link_libraries(test-shim-jobs PUBLIC test-support)

# Named here, the shim comes before the OpenCL loader.
foreach(name devices failures)
  nearside_test(${name} LIBRARIES opencl-shim test-shim-jobs)
endforeach()
nearside_test(cards SOURCES ../measure/mock_sysfs.c LIBRARIES opencl-shim test-shim-jobs)
