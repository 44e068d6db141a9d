# The library opens NVML by this name, and so finds the copy that the test is linked with.
add_library(mock-nvml SHARED mock_nvml.c)
set_target_properties(mock-nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)

nearside_test(region SOURCES load.c)
nearside_test(energy SOURCES mock_sysfs.c LIBRARIES mock-nvml)
# An RPATH, unlike a RUNPATH, comes before a real NVML in LD_LIBRARY_PATH.
target_link_options(test-measure-energy PRIVATE LINKER:--disable-new-dtags)
nearside_test(trace SOURCES load.c)
nearside_test(no_events SOURCES load.c mock_pmu.c LIBRARIES ${CMAKE_DL_LIBS})
target_compile_definitions(test-measure-no_events PRIVATE HAS_PAPI=$<BOOL:${NEARSIDE_PAPI}>)

if(NEARSIDE_PAPI)
  nearside_test(events SOURCES load.c mock_pmu.c LIBRARIES PkgConfig::PAPI ${CMAKE_DL_LIBS})

  # The same test, on the code of a build without PAPI.
  add_executable(test-measure-no_papi test_no_events.c load.c mock_pmu.c
                 "${PROJECT_SOURCE_DIR}/host/measure/events_none.c")
  target_compile_definitions(test-measure-no_papi PRIVATE HAS_PAPI=0)
  target_link_libraries(test-measure-no_papi PRIVATE test-support ${CMAKE_DL_LIBS})
  nearside_register_test(measure/no_papi test-measure-no_papi)
endif()
