# A user's project, in the one language LANGUAGE. It fetches nearside from REPOSITORY if that is
# set, and otherwise finds an installed copy that has COMPONENTS.
cmake_minimum_required(VERSION 3.18)
project(outside LANGUAGES ${LANGUAGE})

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(nearside GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(nearside)
else()
  find_package(nearside 0.1 REQUIRED ${COMPONENTS})
endif()

set_source_files_properties(squares.c PROPERTIES LANGUAGE ${LANGUAGE})
add_executable(squares squares.c)
target_link_libraries(squares PRIVATE nearside::nearside)
add_executable(squares-static squares.c)
target_link_libraries(squares-static PRIVATE nearside::static)

if(nearside_MPI_FOUND AND LANGUAGE STREQUAL C)
  find_package(MPI REQUIRED)
  add_executable(ranks ranks.c)
  target_link_libraries(ranks PRIVATE nearside::nearside MPI::MPI_C)
endif()
