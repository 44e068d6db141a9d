add_library(test-plain-dslash STATIC plain_dslash.c plain_wilson.c)
target_link_libraries(test-plain-dslash PUBLIC test-support)

foreach(name command correlator fields forms host_calls interface krylov operator physics placement samples
             self_check solver tuning vectors)
  nearside_test(${name} LIBRARIES test-plain-dslash)
endforeach()
nearside_test(generate)
nearside_test(heat_bath)
nearside_test(ranks RANKS 2 4 LIBRARIES test-plain-dslash)
nearside_test(halo RANKS 2 LIBRARIES test-plain-dslash)
if(NEARSIDE_MPI)
  nearside_register_test(lattice/two_hosts "${CMAKE_CURRENT_SOURCE_DIR}/test_two_hosts.sh"
    $<TARGET_FILE:nearside-program> "${MPIEXEC_EXECUTABLE}")
endif()

# tests/solve runs this one under the shim.
add_executable(test-lattice-refinement test_refinement.c)
target_link_libraries(test-lattice-refinement PRIVATE test-plain-dslash)
