target_sources(nearside PRIVATE
  busy.c
  figure.c
  listener.c
  meter.c
  nvml.c
  region.c
  sampler.c
  tally.c
  trace.c)

if(NEARSIDE_PAPI)
  target_sources(nearside PRIVATE events_papi.c publish.c)
  target_link_libraries(nearside PRIVATE PkgConfig::PAPI "${PAPI_SDE_LIBRARY}")
  # A static library's constructor runs only if its object is linked.
  target_link_options(nearside INTERFACE LINKER:--undefined=nsd_publish_counters)
else()
  target_sources(nearside PRIVATE events_none.c)
endif()
