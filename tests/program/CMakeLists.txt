nearside_test(usage)
