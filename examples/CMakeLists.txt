# Each example uses the public headers alone, and runs as a test.
set(test_environment ${users_environment})
function(nearside_example name)
  add_executable(example-${name} ${name}.c)
  target_link_libraries(example-${name} PRIVATE nearside::nearside m)
  nearside_register_test(examples/${name} example-${name})
endfunction()

nearside_example(cache)
nearside_example(dslash)
nearside_example(managed)
nearside_example(pagerank)
nearside_example(partition)
nearside_example(region)
nearside_example(schedule)
nearside_example(solve)

# A plain OpenCL program, for the layer.
add_executable(example-fine_svm fine_svm.c)
target_link_libraries(example-fine_svm PRIVATE OpenCL::OpenCL)
add_dependencies(example-fine_svm nearside-layer)
nearside_register_test(examples/fine_svm example-fine_svm)
set_property(TEST examples/fine_svm APPEND PROPERTY ENVIRONMENT
  "OPENCL_LAYERS=$<TARGET_FILE:nearside-layer>" NEARSIDE_SEPARATE_COPIES=1)

if(NEARSIDE_MPI)
  # Each rank would specialise every kernel for itself.
  list(APPEND test_environment POCL_WORK_GROUP_SPECIALIZATION=0)
  add_executable(example-mpi mpi.c)
  target_link_libraries(example-mpi PRIVATE nearside::nearside MPI::MPI_C m)
  nearside_register_test(examples/mpi
    "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:example-mpi>)
endif()
