# What `nearside run` shares with the layer.
add_library(nearside-ledger STATIC
  ledger.c
  settings.c
  summary.c
  summary_table.c
  totals.c)
set_target_properties(nearside-ledger PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(nearside-ledger PUBLIC nearside ${CMAKE_DL_LIBS})

add_library(nearside-layer MODULE
  budget.c
  contexts.c
  devices.c
  entry.c
  events.c
  extensions.c
  handles.c
  kernels.c
  launches.c
  parts.c
  queues.c
  stage.c
  svm.c
  svm_buffers.c
  svm_commands.c
  svm_kernels.c
  svm_memory.c
  timing.c
  transfers.c)
set_target_properties(nearside-layer PROPERTIES
  C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(nearside-layer PRIVATE nearside-ledger nearside)
# The layer must not bring an MPI into a program that has another, nor be unmapped under its threads.
target_link_options(nearside-layer PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--as-needed,-z,nodelete")
