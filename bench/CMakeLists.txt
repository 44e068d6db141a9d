target_sources(nearside-cli PRIVATE bench.c)
add_subdirectory(experiments)
add_subdirectory(report)
