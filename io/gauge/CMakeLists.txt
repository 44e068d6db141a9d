target_sources(nearside PRIVATE
  boundary.c
  checksum.c
  formats.c
  header.c
  input.c
  lime.c
  lime_write.c
  milc.c
  nersc.c
  openqcd.c
  payload.c
  propagator_file.c
  propagator_index.c
  shared_draft.c
  transfer.c)
