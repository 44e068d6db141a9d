target_sources(nearside PRIVATE
  check.c
  classify.c
  comm/comm.c
  comm/interrupt.c
  comm/rank_placement.c
  sided_buffer.c
  sides.c
  split.c
  tasks.c)
target_link_libraries(nearside PRIVATE PkgConfig::HWLOC)

if(NEARSIDE_MPI)
  target_sources(nearside PRIVATE comm/transport_mpi.c)
  target_link_libraries(nearside PUBLIC MPI::MPI_C)
endif()
