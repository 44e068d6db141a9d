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

# The first two also run on the driver's own fine-grained SVM, which checks the tests themselves.
add_library(test-svm-support STATIC svm_support.c)
target_link_libraries(test-svm-support PUBLIC test-support)
foreach(name svm svm_random svm_limits)
  nearside_layer_test(${name} LIBRARIES test-svm-support ENVIRONMENT NEARSIDE_SEPARATE_COPIES=1)
endforeach()
foreach(name svm svm_random)
  nearside_register_test(layer/${name}/driver test-layer-${name})
endforeach()
nearside_layer_test(limits SOURCES probes.c
  ENVIRONMENT NEARSIDE_RUN_PARTITION=1/2 NEARSIDE_RUN_MEMORY=8M)

# The first layer named is the nearest to the driver.
add_library(undivided SHARED undivided.c)
set(both "OPENCL_LAYERS=$<TARGET_FILE:undivided>:$<TARGET_FILE:nearside-layer>")
nearside_layer_test(sub_devices SOURCES probes.c LIBRARIES undivided ENVIRONMENT "${both}")
nearside_layer_test(reshaping SOURCES probes.c LIBRARIES undivided
  ENVIRONMENT "${both}" NEARSIDE_RETUNE=1)
