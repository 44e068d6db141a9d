target_sources(nearside PRIVATE
  convert.c
  csr.c
  csr_write.c
  dimacs.c
  doubts.c
  edge_list.c
  graph.c
  header.c
  konect.c
  kronecker.c
  lines.c
  matrix_market.c
  metis.c
  sorter.c
  text_graph.c
  traversal.c
  walk.c)
