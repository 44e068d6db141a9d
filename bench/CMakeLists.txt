# All of the program but main(), so that tests can link it.
add_library(nearside-cli STATIC
  commands/arguments.c
  commands/bench.c
  commands/devices.c
  commands/dslash.c
  commands/gauge.c
  commands/gauge_source.c
  commands/graph.c
  commands/lattice_options.c
  commands/output.c
  commands/parse.c
  commands/progress.c
  commands/report.c
  commands/run.c
  commands/signals.c
  commands/solve.c
  commands/solve_measure.c
  commands/solve_paths.c
  commands/solve_request.c
  commands/solve_result.c
  commands/table.c
  commands/trace_file.c
  commands/world.c)
target_link_libraries(nearside-cli PUBLIC nearside PkgConfig::JANSSON)
target_compile_definitions(nearside-cli PUBLIC NSD_HAVE_MPI=$<BOOL:${NEARSIDE_MPI}>)
add_subdirectory(experiments)
add_subdirectory(report)

add_executable(nearside-program main.c)
target_link_libraries(nearside-program PRIVATE nearside-cli)
set_target_properties(nearside-program PROPERTIES
  OUTPUT_NAME nearside
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
