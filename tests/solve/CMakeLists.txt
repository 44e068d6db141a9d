add_library(test-plain-propagator STATIC correlators.c plain_propagator.c)
target_link_libraries(test-plain-propagator PUBLIC test-plain-dslash ZLIB::ZLIB)

foreach(name command propagator samples smeared)
  nearside_test(${name} LIBRARIES test-plain-propagator)
endforeach()

# These two run alone and, unchanged, under mpiexec.
if(NEARSIDE_MPI)
  foreach(name propagator smeared)
    nearside_register_test(solve/${name}/2-ranks
      "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:test-solve-${name}>)
  endforeach()
endif()
