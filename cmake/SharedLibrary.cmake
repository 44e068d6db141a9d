# The shared library, made of the static one's objects so that nothing is compiled twice.
set(export_map "${CMAKE_CURRENT_LIST_DIR}/exports.map")
add_library(nearside-shared SHARED $<TARGET_OBJECTS:nearside>)
add_library(nearside::nearside ALIAS nearside-shared)
set_target_properties(nearside-shared PROPERTIES
  OUTPUT_NAME nearside
  EXPORT_NAME nearside
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINKER_LANGUAGE C
  LINK_DEPENDS "${export_map}")
target_include_directories(nearside-shared INTERFACE "$<BUILD_INTERFACE:${public_include_folders}>")
# The static library adds no code here: it brings what the modules link.
target_link_libraries(nearside-shared PUBLIC OpenCL::OpenCL PRIVATE nearside)
# Signal handlers, threads and PAPI keep pointers into the library, so dlclose() must not unmap it.
target_link_options(nearside-shared PRIVATE "LINKER:--version-script=${export_map},-z,nodelete")
