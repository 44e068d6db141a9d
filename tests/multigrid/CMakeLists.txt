add_library(test-plain-levels STATIC plain_levels.c problems.c)
target_link_libraries(test-plain-levels PUBLIC test-plain-dslash)

foreach(name levels solver light)
  nearside_test(${name} LIBRARIES test-plain-levels)
endforeach()
nearside_test(ranks RANKS 2 LIBRARIES test-plain-levels)
