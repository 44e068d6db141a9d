nearside_test(policies)
nearside_test(parking SOURCES gated.c)
nearside_test(select)
