# All of the program but main(), so that tests can link it.
add_library(nearside-cli STATIC
  arguments.c
  check_process.c
  child.c
  devices.c
  document.c
  dslash.c
  gauge.c
  gauge_source.c
  generate.c
  generate_request.c
  graph.c
  lattice_options.c
  loader.c
  loader_drivers.c
  output.c
  output_files.c
  parse.c
  program_file.c
  progress.c
  run.c
  run_command.c
  run_document.c
  run_trace.c
  signals.c
  solve.c
  solve_kept.c
  solve_measure.c
  solve_request.c
  solve_result.c
  solve_save.c
  table.c
  trace_file.c
  world.c)
target_link_libraries(nearside-cli PUBLIC nearside-ledger nearside PkgConfig::JANSSON)
file(RELATIVE_PATH program_to_libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_source_files_properties(loader.c PROPERTIES
  COMPILE_DEFINITIONS "PROGRAM_TO_LIBRARIES=\"${program_to_libraries}\"")
target_compile_definitions(nearside-cli PUBLIC NSD_HAVE_MPI=$<BOOL:${NEARSIDE_MPI}>)

add_executable(nearside-program main.c)
target_link_libraries(nearside-program PRIVATE nearside-cli)
add_dependencies(nearside-program nearside-layer)
set_target_properties(nearside-program PROPERTIES
  OUTPUT_NAME nearside
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
