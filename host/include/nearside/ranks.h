/* The processes that share a job. Wherever the library takes an nsd_comm, NULL means this process
 * alone. <nearside/mpi.h> makes one from an MPI communicator.
 *
 * A call marked collective is made by every rank, and fails on every rank, with the same message,
 * if it fails on any. */
#ifndef NEARSIDE_RANKS_H
#define NEARSIDE_RANKS_H

#include <nearside/device.h>

NSD_BEGIN_DECLS

typedef struct nsd_comm nsd_comm;

/* Collective. Destroy the fields and operators made on it first. */
void nsd_comm_destroy(nsd_comm *comm);

unsigned nsd_comm_rank(const nsd_comm *comm);
unsigned nsd_comm_size(const nsd_comm *comm);

/* Collective. Returns NSD_OK if `status` is NSD_OK everywhere; otherwise the status of the lowest
 * rank that failed, whose message becomes every rank's nsd_last_error(). */
nsd_status nsd_comm_agree(const nsd_comm *comm, nsd_status status);

/* Collective. Replace each value by its sum, or its maximum, over the ranks. */
nsd_status nsd_comm_sum(const nsd_comm *comm, double *values, unsigned count);
nsd_status nsd_comm_max(const nsd_comm *comm, double *values, unsigned count);

NSD_END_DECLS

#endif
