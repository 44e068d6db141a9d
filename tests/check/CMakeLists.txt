nearside_test(verdicts)
nearside_test(broken_kernels)

add_library(crashing-driver MODULE crashing_driver.c)
target_link_libraries(crashing-driver PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
nearside_test(command)
add_dependencies(test-check-command crashing-driver)
target_compile_definitions(test-check-command PRIVATE
  CRASHING_DRIVER="$<TARGET_FILE:crashing-driver>")
