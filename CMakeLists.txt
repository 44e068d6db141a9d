cmake_minimum_required(VERSION 3.18)
project(nearside VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Keeps data near the compute that uses it, on any OpenCL device")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(NEARSIDE_MPI "Scale over MPI ranks" ON)
option(NEARSIDE_PAPI "Read and publish counters through PAPI" ON)
option(NEARSIDE_PROGRAM "Build the nearside program" ${top_level})
option(NEARSIDE_TESTS "Build the tests and examples" ${top_level})
set(NEARSIDE_PYTHON "" CACHE STRING "Build the Python module: ON, OFF, or empty for if Python is found")
option(NEARSIDE_WERROR "Treat warnings as errors" OFF)

if(NEARSIDE_TESTS AND NOT NEARSIDE_PROGRAM)
  message(FATAL_ERROR "The tests run the program: pass -DNEARSIDE_TESTS=OFF or -DNEARSIDE_PROGRAM=ON")
endif()
if(top_level)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/EmbedKernels.cmake)
include(cmake/Sanitizers.cmake)

add_compile_options(-Wall -Wextra -Wconversion -Wshadow $<$<BOOL:${NEARSIDE_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 CL_TARGET_OPENCL_VERSION=300
                        CL_USE_DEPRECATED_OPENCL_1_2_APIS)
# Internal headers are named from the top: "host/runtime/error.h".
include_directories("${PROJECT_SOURCE_DIR}")

set(NSD_HAVE_MPI ${NEARSIDE_MPI})
set(NSD_HAVE_PAPI ${NEARSIDE_PAPI})
configure_file(cmake/version.h.in include/nearside/version.h)
set(public_include_folders "${PROJECT_SOURCE_DIR}/host/include" "${PROJECT_BINARY_DIR}/include")

# The modules add their sources to the static library. The program and the tests link it, as they
# call internal functions; NSD_BEGIN_DECLS makes the public ones visible.
add_library(nearside STATIC)
add_library(nearside::static ALIAS nearside)
set_target_properties(nearside PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(nearside PUBLIC ${public_include_folders})
target_link_libraries(nearside PUBLIC OpenCL::OpenCL Threads::Threads m
                               PRIVATE ZLIB::ZLIB ${CMAKE_DL_LIBS})
nearside_embed_kernels(nearside "${PROJECT_SOURCE_DIR}/cl")

# A module uses only those above it; tests/modules checks that.
add_subdirectory(host/runtime)
add_subdirectory(host/measure)
add_subdirectory(partition)
add_subdirectory(host/tune)
add_subdirectory(host/schedule)
add_subdirectory(host/paging)
add_subdirectory(io/cache)
add_subdirectory(io/graph)
add_subdirectory(io/gauge)
add_subdirectory(host/managed)
add_subdirectory(host/lattice)
add_subdirectory(host/layer)
add_subdirectory(host/check)
if(NEARSIDE_PROGRAM)
  add_subdirectory(host/cli)
  add_subdirectory(bench)
endif()

include(cmake/SharedLibrary.cmake)
include(cmake/Install.cmake)
if(with_python)
  add_subdirectory(host/python)
endif()
if(top_level)
  include(cmake/DebianPackage.cmake)
endif()

if(NEARSIDE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
