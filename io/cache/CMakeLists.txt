target_sources(nearside PRIVATE
  array.c
  cache.c
  file.c
  merge.c
  npy.c
  requests.c
  rows.c
  store.c)
target_link_libraries(nearside PRIVATE PkgConfig::URING)
