add_library(test-plain-propagator STATIC correlators.c plain_propagator.c)
target_link_libraries(test-plain-propagator PUBLIC test-plain-dslash ZLIB::ZLIB)

foreach(name command interrupt light propagator resume samples smeared)
  nearside_test(${name} LIBRARIES test-plain-propagator)
endforeach()
target_compile_definitions(test-solve-propagator PRIVATE RELEASED="${PROJECT_SOURCE_DIR}/tests/release")

# These run alone and, unchanged, under mpiexec.
if(NEARSIDE_MPI)
  foreach(name interrupt propagator smeared)
    nearside_register_test(solve/${name}/2-ranks
      "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:test-solve-${name}>)
  endforeach()
endif()

# The solver, and the other codes' correlators, on a device that the shim strips of double precision.
# A sanitizer must be the first library that is loaded, so there the shim cannot be.
if(NEARSIDE_SANITIZE)
  return()
endif()
foreach(test lattice-correlator lattice-host_calls lattice-refinement multigrid-solver solve-light
             solve-samples solve-smeared)
  string(REPLACE - / name ${test}/no_fp64)
  nearside_register_test(${name} env SHIM_NO_FP64=1
                         "LD_PRELOAD=$<TARGET_FILE:opencl-shim>" $<TARGET_FILE:test-${test}>)
endforeach()
