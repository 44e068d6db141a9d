file(GENERATE OUTPUT objects.txt CONTENT
  "$<JOIN:$<TARGET_OBJECTS:nearside>;$<TARGET_OBJECTS:nearside-cli>,\n>\n")
nearside_register_test(modules/order bash "${CMAKE_CURRENT_SOURCE_DIR}/test_order.sh"
                       "${PROJECT_BINARY_DIR}/tests/install/settings.sh")
