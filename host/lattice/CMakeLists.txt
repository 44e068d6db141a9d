target_sources(nearside PRIVATE
  gauge.c
  gauge_arrays.c
  gauge_files.c
  gauge_generate.c
  gauge_measure.c
  geometry.c)
