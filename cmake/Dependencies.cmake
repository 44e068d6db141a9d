# Everything here comes from the distribution; ./quickstart installs it on Debian and Ubuntu.
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CLBLAST REQUIRED IMPORTED_TARGET clblast)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

if(NEARSIDE_MPI)
  find_package(MPI COMPONENTS C)
  if(NOT MPI_C_FOUND)
    message(FATAL_ERROR "No MPI found: install MPICH or Open MPI, or pass -DNEARSIDE_MPI=OFF")
  endif()
endif()

if(NEARSIDE_TESTS)
  pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
endif()
