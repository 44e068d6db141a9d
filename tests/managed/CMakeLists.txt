add_library(test-managed-support STATIC faulting.c managed.c)
target_link_libraries(test-managed-support PUBLIC test-support)

foreach(name rules host sharing signals paged model)
  nearside_test(${name} LIBRARIES test-managed-support)
endforeach()
