cmake_minimum_required(VERSION 3.18)
project(nearside VERSION 0.1.0 LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(NEARSIDE_MPI "Scale over MPI ranks" ON)
option(NEARSIDE_PAPI "Read and publish counters through PAPI" ON)
option(NEARSIDE_TESTS "Build the tests and examples" ${top_level})
option(NEARSIDE_WERROR "Treat warnings as errors" OFF)

if(top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

include(GNUInstallDirs)
include(Dependencies)
include(EmbedKernels)

add_compile_options(-Wall -Wextra -Wconversion -Wshadow $<$<BOOL:${NEARSIDE_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 CL_TARGET_OPENCL_VERSION=300
                        CL_USE_DEPRECATED_OPENCL_1_2_APIS)
# Internal headers are named from the top: "host/runtime/error.h".
include_directories("${PROJECT_SOURCE_DIR}")

add_library(nearside STATIC)
add_library(nearside::nearside ALIAS nearside)
target_include_directories(nearside PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/host/include>")
target_compile_definitions(nearside PRIVATE NSD_VERSION="${PROJECT_VERSION}")
target_link_libraries(nearside PUBLIC OpenCL::OpenCL Threads::Threads m
                               PRIVATE ZLIB::ZLIB ${CMAKE_DL_LIBS})
nearside_embed_kernels(nearside "${PROJECT_SOURCE_DIR}/cl")

# A module uses only those above it.
add_subdirectory(host/runtime)
add_subdirectory(host/measure)
add_subdirectory(partition)
add_subdirectory(host/schedule)
add_subdirectory(host/paging)
add_subdirectory(io/cache)
add_subdirectory(io/graph)
add_subdirectory(io/gauge)
add_subdirectory(host/managed)
add_subdirectory(host/lattice)
add_subdirectory(bench)

install(TARGETS nearside nearside-program)
install(DIRECTORY host/include/nearside TYPE INCLUDE)

if(NEARSIDE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
