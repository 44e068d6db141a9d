# nearside_layer_test(NAME [ENVIRONMENT VARIABLE=VALUE...] [options of nearside_test])
# A test program that runs with the layer loaded.
function(nearside_layer_test name)
  cmake_parse_arguments(TEST "" "" "ENVIRONMENT" ${ARGN})
  nearside_test(${name} ${TEST_UNPARSED_ARGUMENTS})
  add_dependencies(test-layer-${name} nearside-layer)
  set_property(TEST layer/${name} APPEND PROPERTY ENVIRONMENT
    "OPENCL_LAYERS=$<TARGET_FILE:nearside-layer>" ${TEST_ENVIRONMENT})
endfunction()

nearside_test(confined SOURCES probes.c)
