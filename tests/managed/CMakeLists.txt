add_library(test-managed-support STATIC managed.c)
target_link_libraries(test-managed-support PUBLIC test-support)

foreach(name rules host sharing signals model)
  nearside_test(${name} LIBRARIES test-managed-support)
endforeach()
