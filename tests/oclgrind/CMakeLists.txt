add_executable(oclgrind-kernels kernels.c)
target_link_libraries(oclgrind-kernels PRIVATE test-shim-jobs)
nearside_register_test(oclgrind/kernels
  bash "${CMAKE_CURRENT_SOURCE_DIR}/check.sh" $<TARGET_FILE:oclgrind-kernels>)
