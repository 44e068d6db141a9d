target_sources(nearside-cli PRIVATE
  bandwidth.c
  blas.c
  dslash.c
  dslash_subject.c
  figures.c
  gemm.c
  harness.c
  lattices.c
  launch.c
  locality.c
  partition.c
  rows.c
  runner.c
  scaling.c
  side_reads.c
  stream.c
  tenants.c
  transfer.c)
target_link_libraries(nearside-cli PRIVATE PkgConfig::CLBLAST)
