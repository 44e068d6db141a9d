target_sources(nearside-cli PRIVATE bench.c)
add_subdirectory(experiments)
add_subdirectory(report)

# The library refers to the benchmarks' kernels weakly, so the linker must be told to include them.
add_library(nearside-bench-kernels STATIC)
nearside_embed_kernels(nearside-bench-kernels "${PROJECT_SOURCE_DIR}/cl" BENCH)
target_link_libraries(nearside-bench-kernels PRIVATE nearside)
target_link_options(nearside-bench-kernels INTERFACE LINKER:--undefined=nsd_program_files)
target_link_libraries(nearside-cli PUBLIC nearside-bench-kernels)
