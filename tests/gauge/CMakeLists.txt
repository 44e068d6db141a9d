add_library(test-plain-gauge STATIC plain_field.c plain_files.c)
target_link_libraries(test-plain-gauge PUBLIC test-support ZLIB::ZLIB)

nearside_test(field LIBRARIES test-plain-gauge)
nearside_test(formats LIBRARIES test-plain-gauge)
nearside_test(damage LIBRARIES test-plain-gauge)
nearside_test(ranks RANKS 1 2 4 LIBRARIES test-plain-gauge)
nearside_test(command LIBRARIES test-plain-gauge)
nearside_test(samples)
