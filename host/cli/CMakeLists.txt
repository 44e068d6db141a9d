# All of the program but main(), so that tests can link it.
add_library(nearside-cli STATIC
  arguments.c
  check_process.c
  devices.c
  document.c
  dslash.c
  gauge.c
  gauge_source.c
  graph.c
  lattice_options.c
  output.c
  output_files.c
  parse.c
  progress.c
  run.c
  signals.c
  solve.c
  solve_measure.c
  solve_request.c
  solve_result.c
  solve_save.c
  table.c
  trace_file.c
  world.c)
target_link_libraries(nearside-cli PUBLIC nearside PkgConfig::JANSSON)
target_compile_definitions(nearside-cli PUBLIC NSD_HAVE_MPI=$<BOOL:${NEARSIDE_MPI}>)

add_executable(nearside-program main.c)
target_link_libraries(nearside-program PRIVATE nearside-cli)
set_target_properties(nearside-program PROPERTIES
  OUTPUT_NAME nearside
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
