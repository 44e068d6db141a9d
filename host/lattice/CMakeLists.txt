target_sources(nearside PRIVATE
  choose.c
  domains.c
  dslash.c
  field.c
  gauge.c
  gauge_arrays.c
  gauge_files.c
  gauge_generate.c
  gauge_measure.c
  geometry.c
  halo.c
  layout.c
  reference.c
  shape.c
  spinor.c
  stencil.c
  tune.c)
