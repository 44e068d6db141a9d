/* The one call that needs MPI's own header. It exists in builds with MPI. */
#ifndef NEARSIDE_MPI_H
#define NEARSIDE_MPI_H

#include <mpi.h>
#include <nearside/ranks.h>

NSD_BEGIN_DECLS

/* Collective. Duplicates `communicator`, so the library's messages never meet the caller's. The
 * library calls MPI only from the thread that calls it: MPI_THREAD_FUNNELED is enough. */
nsd_status nsd_comm_from_mpi(MPI_Comm communicator, nsd_comm **comm);

NSD_END_DECLS

#endif
