add_library(test-support STATIC support/made_up_sides.c support/program.c support/support.c)
target_link_libraries(test-support PUBLIC nearside-cli PkgConfig::CMOCKA)
target_compile_definitions(test-support PRIVATE
  PROGRAM_PATH="$<TARGET_FILE:nearside-program>" MPIEXEC_PATH="${MPIEXEC_EXECUTABLE}")

# Tests keep their compiled kernels in the build folder. Open MPI wants leave to start more ranks
# than there are cores, and to run as root. If its hwloc opens OpenCL, the ranks can lose drivers.
set(users_environment
  "NEARSIDE_CACHE=${PROJECT_BINARY_DIR}/test-cache"
  "POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache/pocl"
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 HWLOC_COMPONENTS=-opencl)
# Some tests crash on purpose, and others watch the process's memory, which a quarantine swells.
# The leak checker can crash on its guess at the thread-local storage of a library opened late.
if(NEARSIDE_SANITIZE)
  list(APPEND users_environment
    ASAN_OPTIONS=handle_segv=0:quarantine_size_mb=16:intercept_tls_get_addr=0
    TSAN_OPTIONS=handle_segv=0
    UBSAN_OPTIONS=print_stacktrace=1
    "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.txt:print_suppressions=0")
endif()

# PoCL compiles a kernel for its program's binary, and without this again for each size of
# work-group. The examples run without it, as users do.
set(test_environment ${users_environment} POCL_WORK_GROUP_SPECIALIZATION=0)

include(Costs.cmake)

function(nearside_register_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  nearside_set_cost(${name})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${test_environment}" SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

# nearside_test(NAME [RANKS N...] [SOURCES FILE...] [LIBRARIES TARGET...])
# Builds test_NAME.c of the current folder. With RANKS it runs under mpiexec, once for each count.
function(nearside_test name)
  cmake_parse_arguments(TEST "" "" "RANKS;SOURCES;LIBRARIES" ${ARGN})
  if(TEST_RANKS AND NOT NEARSIDE_MPI)
    return()
  endif()
  get_filename_component(module "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
  set(target test-${module}-${name})
  add_executable(${target} test_${name}.c ${TEST_SOURCES})
  target_link_libraries(${target} PRIVATE test-support ${TEST_LIBRARIES})
  add_dependencies(${target} nearside-program)
  if(NOT TEST_RANKS)
    nearside_register_test(${module}/${name} ${target})
  endif()
  foreach(ranks IN LISTS TEST_RANKS)
    nearside_register_test(${module}/${name}/${ranks}-ranks
      "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}>)
  endforeach()
endfunction()

add_subdirectory(runtime)
add_subdirectory(measure)
add_subdirectory(partition)
add_subdirectory(gauge)
add_subdirectory(managed)
add_subdirectory(lattice)
add_subdirectory(multigrid)
add_subdirectory(solve)
add_subdirectory(tune)
add_subdirectory(schedule)
add_subdirectory(paging)
add_subdirectory(cache)
add_subdirectory(graph)
add_subdirectory(layer)
add_subdirectory(run)
add_subdirectory(bench)
add_subdirectory(program)
add_subdirectory(report)
add_subdirectory(shim)
add_subdirectory(oclgrind)
add_subdirectory(offline)
add_subdirectory(fuzz)
add_subdirectory("${PROJECT_SOURCE_DIR}/examples" "${PROJECT_BINARY_DIR}/examples")
if(with_python)
  add_subdirectory(python)
endif()
add_subdirectory(install)
add_subdirectory(check)
add_subdirectory(modules)
add_subdirectory(release)
