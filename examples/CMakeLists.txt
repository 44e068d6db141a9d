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
nearside_example(partition)
nearside_example(region)
nearside_example(schedule)
nearside_example(solve)

if(NEARSIDE_MPI)
  add_executable(example-mpi mpi.c)
  target_link_libraries(example-mpi PRIVATE nearside::nearside MPI::MPI_C m)
  nearside_register_test(examples/mpi
    "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:example-mpi>)
endif()
