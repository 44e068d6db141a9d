# The package is laid out in python/nearside of the build folder, from where it can be imported.
set(package "${PROJECT_BINARY_DIR}/python/nearside")
set(NEARSIDE_PYTHON_FOLDER "lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages"
    CACHE STRING "Where the Python module is installed, under the prefix")

# It holds the library, and keeps to the stable ABI, so one build serves Python 3.11 and later.
add_library(nearside-python MODULE
  binding/arguments.c
  binding/array.c
  binding/calls.c
  binding/device.c
  binding/gauge.c
  binding/module.c
  binding/propagator.c
  binding/ranks.c
  binding/results.c
  binding/solver.c)
set_target_properties(nearside-python PROPERTIES
  PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY "${package}"
  C_VISIBILITY_PRESET hidden)
target_link_libraries(nearside-python PRIVATE nearside Python::Module)
target_link_options(nearside-python PRIVATE LINKER:--exclude-libs,ALL)
nearside_remember_folders(nearside-python)
add_dependencies(nearside-installable nearside-python)

file(GLOB sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/nearside" CONFIGURE_DEPENDS
     nearside/*.py nearside/py.typed)
file(MAKE_DIRECTORY "${package}")
foreach(file IN LISTS sources)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/nearside/${file}" "${package}/${file}" SYMBOLIC)
  install(FILES nearside/${file} DESTINATION "${NEARSIDE_PYTHON_FOLDER}/nearside" COMPONENT python)
endforeach()
install(TARGETS nearside-python DESTINATION "${NEARSIDE_PYTHON_FOLDER}/nearside" COMPONENT python)
