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
  schedule/built.c
  schedule/final.c
  schedule/fit.c
  schedule/microkernel.c
  schedule/ordinary.c
  schedule/rows.c
  schedule/schedule.c
  schedule/sweep.c
  side_reads.c
  stream.c
  tenants.c
  transfer.c)
target_link_libraries(nearside-cli PRIVATE PkgConfig::CLBLAST)
