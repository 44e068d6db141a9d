# Each folder here is named for a released commit, and holds what that release wrote.
set(releases ef9abb9)
foreach(release IN LISTS releases)
  foreach(name abi programs commands benchmarks)
    nearside_register_test(release/${release}/${name}
      bash "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.sh"
      "${PROJECT_BINARY_DIR}/tests/install/settings.sh" ${release})
  endforeach()
endforeach()
