# Each example uses the public headers alone, and runs as a test.
function(nearside_example name)
  add_executable(example-${name} ${name}.c)
  target_link_libraries(example-${name} PRIVATE nearside::nearside m)
  nearside_register_test(examples/${name} example-${name})
endfunction()

nearside_example(cache)
nearside_example(dslash)
nearside_example(managed)
nearside_example(partition)
nearside_example(region)
nearside_example(schedule)
nearside_example(solve)
