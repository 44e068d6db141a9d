target_sources(nearside-cli PRIVATE
  bandwidth.c
  blas.c
  figures.c
  gemm.c
  harness.c
  launch.c
  rows.c
  runner.c
  stream.c
  transfer.c)
target_link_libraries(nearside-cli PRIVATE PkgConfig::CLBLAST)
