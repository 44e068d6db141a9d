/* The calls that need MPI's own header. They exist in builds with MPI. */
#ifndef NEARSIDE_MPI_H
#define NEARSIDE_MPI_H

#include <mpi.h>
#include <nearside/ranks.h>

NSD_BEGIN_DECLS

/* Collective. Duplicates `communicator`, so the library's messages never meet the caller's. The
 * library calls MPI only from the thread that calls it: MPI_THREAD_FUNNELED is enough.
 *
 * Lattices give out their boxes in rank order, x fastest, whatever the communicator's topology. A
 * caller whose host arrays are already distributed needs one of the next two calls. */
nsd_status nsd_comm_from_mpi(MPI_Comm communicator, nsd_comm **comm);

/* Collective. As nsd_comm_from_mpi(), for a caller that is at `coordinates` (x, y, z, t) in a
 * `grid` of ranks. Every lattice on the result has that grid, and gives this rank that box. The
 * library numbers these ranks x fastest, so nsd_comm_rank() may differ from MPI's rank. */
nsd_status nsd_comm_from_mpi_grid(MPI_Comm communicator, const unsigned grid[4],
                                  const unsigned coordinates[4], nsd_comm **comm);

/* Collective. The same, with the grid and coordinates of a Cartesian communicator. `axes` has a
 * letter for each of its one to four dimensions, such as "xyzt", "tzyx" or "t". */
nsd_status nsd_comm_from_mpi_cart(MPI_Comm communicator, const char *axes, nsd_comm **comm);

NSD_END_DECLS

#endif
