nearside_test(usage)
nearside_test(leftovers)
nearside_test(outputs)
nearside_test(sizes LIBRARIES test-plain-gauge)
