add_library(test-managed-support STATIC faulting.c gated.c managed.c)
target_link_libraries(test-managed-support PUBLIC test-support)

foreach(name rules host sharing signals paged)
  nearside_test(${name} LIBRARIES test-managed-support)
endforeach()

# Named here, the shim comes before the OpenCL loader.
foreach(name costs pools model pool_model)
  nearside_test(${name} SOURCES card.c LIBRARIES opencl-shim test-managed-support)
endforeach()
