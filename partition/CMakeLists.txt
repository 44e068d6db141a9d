target_sources(nearside PRIVATE
  comm.c)

if(NEARSIDE_MPI)
  target_sources(nearside PRIVATE transport_mpi.c)
  target_link_libraries(nearside PUBLIC MPI::MPI_C)
endif()
target_link_libraries(nearside PRIVATE PkgConfig::HWLOC)
