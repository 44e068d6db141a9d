add_library(test-paging-support STATIC model.c)
target_link_libraries(test-paging-support PUBLIC test-support)
nearside_test(engine LIBRARIES test-paging-support)
nearside_test(elements LIBRARIES test-paging-support)
