target_sources(nearside PRIVATE
  geometry.c)
