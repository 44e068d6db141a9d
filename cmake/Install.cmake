# What `cmake --install` puts in a prefix. No file names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)
include("${CMAKE_CURRENT_LIST_DIR}/LinkedFiles.cmake")
set(templates "${CMAKE_CURRENT_LIST_DIR}/install")

# Lets `target` find dependencies that are outside the system's folders.
function(nearside_remember_folders target)
  nearside_unusual_folders(${target} folders)
  if(folders)
    set_property(TARGET ${target} APPEND PROPERTY BUILD_RPATH ${folders})
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${folders})
    # An RPATH, unlike a RUNPATH, also serves what the dependencies need: PAPI's libpfm, for one.
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  endif()
endfunction()

# Builds what is installed, without the tests.
add_custom_target(nearside-installable)
add_dependencies(nearside-installable nearside-shared nearside-layer)

# The libraries and headers.
nearside_remember_folders(nearside-shared)
install(TARGETS nearside)
install(TARGETS nearside-shared EXPORT nearside INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
nearside_remember_folders(nearside-layer)
install(TARGETS nearside-layer LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
set(headers_left_out)
if(NOT NEARSIDE_MPI)
  set(headers_left_out PATTERN mpi.h EXCLUDE)
endif()
list(TRANSFORM public_include_folders APPEND /nearside OUTPUT_VARIABLE header_folders)
install(DIRECTORY ${header_folders} TYPE INCLUDE FILES_MATCHING PATTERN *.h ${headers_left_out})
# Kernels get the device headers from the library. These copies are for reading, and for editors.
file(GLOB_RECURSE device_headers RELATIVE "${PROJECT_SOURCE_DIR}/cl" CONFIGURE_DEPENDS cl/*.clh)
list(FILTER device_headers EXCLUDE REGEX "^bench/")
foreach(header IN LISTS device_headers)
  get_filename_component(folder "${header}" DIRECTORY)
  install(FILES "cl/${header}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/nearside/${folder}")
endforeach()

# find_package(nearside)
set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/nearside")
nearside_linked_files(nearside static_libraries)
get_property(static_options TARGET nearside PROPERTY INTERFACE_LINK_OPTIONS)
configure_package_config_file("${templates}/nearside-config.cmake.in" nearside-config.cmake
  INSTALL_DESTINATION "${config_folder}" PATH_VARS CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(nearside-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT nearside NAMESPACE nearside:: FILE nearside-targets.cmake
        DESTINATION "${config_folder}")
install(FILES "${PROJECT_BINARY_DIR}/nearside-config.cmake"
              "${PROJECT_BINARY_DIR}/nearside-config-version.cmake" DESTINATION "${config_folder}")

# pkg-config
file(RELATIVE_PATH pc_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
set(pc_opencl_include)
if(NOT OpenCL_INCLUDE_DIR STREQUAL "/usr/include")
  set(pc_opencl_include "-I${OpenCL_INCLUDE_DIR}")
endif()
nearside_link_flags(OpenCL::OpenCL pc_opencl_libraries)
nearside_link_flags(nearside pc_static_libraries)
list(TRANSFORM static_options REPLACE "^LINKER:" "-Wl," OUTPUT_VARIABLE pc_static_options)
list(JOIN pc_static_options " " pc_static_options)
configure_file("${templates}/nearside.pc.in" nearside.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/nearside.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(NOT NEARSIDE_PROGRAM)
  return()
endif()

# The program holds the library, and finds the layer by a path relative to itself.
nearside_remember_folders(nearside-program)
add_dependencies(nearside-installable nearside-program)
install(TARGETS nearside-program)
install(FILES "${templates}/completion.bash" RENAME nearside
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
# Laid out as in the source, so that the pages' links hold.
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)

# The man page is written from the program's own help.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(
    OUTPUT nearside.1
    COMMAND sh "${templates}/manual.sh" $<TARGET_FILE:nearside-program> nearside.1
    DEPENDS nearside-program "${templates}/manual.sh" "${templates}/nearside.1.in"
    COMMENT "Writing the man page"
    VERBATIM)
  add_custom_target(nearside-manual ALL DEPENDS nearside.1)
  add_dependencies(nearside-installable nearside-manual)
  install(FILES "${PROJECT_BINARY_DIR}/nearside.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
endif()
