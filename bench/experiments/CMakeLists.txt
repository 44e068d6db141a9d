target_sources(nearside-cli PRIVATE
  bandwidth.c
  blas.c
  harness.c
  rows.c
  runner.c
  stream.c)
target_link_libraries(nearside-cli PRIVATE PkgConfig::CLBLAST)
