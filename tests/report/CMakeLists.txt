nearside_test(axis)
nearside_test(page SOURCES fixtures.c)
nearside_test(verdict SOURCES fixtures.c)
nearside_test(files SOURCES fixtures.c)
