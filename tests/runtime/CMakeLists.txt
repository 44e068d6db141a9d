nearside_test(device)
nearside_test(program_cache)
nearside_test(commands)
nearside_test(process)
nearside_register_test(runtime/symbols
  "${CMAKE_CURRENT_SOURCE_DIR}/test_symbols.sh" "${CMAKE_NM}" $<TARGET_FILE:nearside>)
