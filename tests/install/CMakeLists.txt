# These treat nearside as a stranger does: installed, packaged or fetched into another project.
set(names fetched headers linking manual package)
if(with_python)
  list(APPEND names python)
endif()
foreach(name IN LISTS names)
  nearside_register_test(install/${name} bash "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.sh"
                         "${CMAKE_CURRENT_BINARY_DIR}/settings.sh")
endforeach()
file(GENERATE OUTPUT settings.sh CONTENT "
source_folder='${PROJECT_SOURCE_DIR}'
build_folder='${PROJECT_BINARY_DIR}'
lib='${CMAKE_INSTALL_LIBDIR}'
version=${PROJECT_VERSION}
have_mpi=$<BOOL:${NEARSIDE_MPI}>
mpi_includes='$<JOIN:${MPI_C_INCLUDE_DIRS},:>'
mpicc='${MPI_C_COMPILER}'
mpiexec='${MPIEXEC_EXECUTABLE}'
opencl_includes='${OpenCL_INCLUDE_DIR}'
cmake='${CMAKE_COMMAND}'
cpack='${CMAKE_CPACK_COMMAND}'
export CMAKE_PREFIX_PATH='$<JOIN:${CMAKE_PREFIX_PATH},:>':\${CMAKE_PREFIX_PATH:-}
export CC='${CMAKE_C_COMPILER}' CMAKE_GENERATOR='${CMAKE_GENERATOR}'
export CFLAGS='${CMAKE_C_FLAGS}' LDFLAGS='${CMAKE_EXE_LINKER_FLAGS}'
")

file(GLOB examples CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/*.c")
foreach(example IN LISTS examples)
  get_filename_component(name "${example}" NAME_WE)
  if(NOT TARGET example-${name} AND (NEARSIDE_MPI OR NOT name STREQUAL mpi))
    message(SEND_ERROR "examples/${name}.c is never run: add it to examples/CMakeLists.txt")
  endif()
endforeach()
