list(APPEND test_environment "PYTHONPATH=${PROJECT_BINARY_DIR}/python"
     "NEARSIDE_PROGRAM=$<TARGET_FILE:nearside-program>")
set(python bash "${CMAKE_CURRENT_SOURCE_DIR}/python.sh")
nearside_register_test(python/module ${python} pytest -m pytest "${CMAKE_CURRENT_SOURCE_DIR}")
nearside_register_test(examples/gather_rows ${python} numpy
                       "${PROJECT_SOURCE_DIR}/examples/gather_rows.py")
nearside_register_test(examples/hadron_masses bash "${CMAKE_CURRENT_SOURCE_DIR}/test_small.sh")
