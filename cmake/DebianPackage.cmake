# `cpack` in the build folder makes one Debian package of everything that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The nearside maintainers" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "The nearside program, its C library and headers: the Wilson Dslash and
solvers, device partitions, scheduling, managed memory and a file cache.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# A driver to run on, and the OpenCL headers that ours include.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd, ocl-icd-opencl-dev | opencl-dev")
# The Python module is a component of its own, and is left to pip.
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};nearside;Unspecified;/")
include(CPack)
