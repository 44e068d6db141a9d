target_sources(nearside PRIVATE
  convert.c
  csr.c
  csr_write.c
  edge_list.c
  graph.c
  kronecker.c
  lines.c
  matrix_market.c
  sorter.c
  traversal.c
  walk.c)
