/* The faces that pass through host memory: those for other ranks, and those for a partition that
 * has a context of its own. What leaves by a low face arrives at the neighbour's high face. */
#ifndef NSD_LATTICE_HALO_HOST_H
#define NSD_LATTICE_HALO_HOST_H

#include "host/lattice/grid/decomposition.h"
#include "host/paging/area.h"

/* A domain's kernels pack faces into `send`, and read the neighbours' from `receive`. The areas
 * are mirrored, or in memory that kernels share with the host. */
typedef struct {
    nsd_area send, receive;
} nsd_halo_buffers;

typedef struct nsd_host_faces nsd_host_faces;

/* Whether a face is cut, and must pass through the host. */
bool nsd_passes_host(const nsd_decomposition *decomposition, unsigned domain, unsigned face);

/* `buffers` has one entry a domain, and must outlive the result. Destroy that after a failure too.
 */
nsd_status nsd_host_faces_create(const nsd_decomposition *decomposition, size_t cell_bytes,
                                 const nsd_halo_buffers *buffers, nsd_host_faces **made);
void nsd_host_faces_destroy(nsd_host_faces *faces);

/* Starts the domain's faces on their way to the host, after the kernel that was just enqueued to
 * pack them into `from`. `packed` is that kernel's event, which only mirrored areas need. */
nsd_status nsd_host_faces_fetch(nsd_host_faces *faces, unsigned domain, cl_mem from,
                                cl_event packed);

/* Collective. Sends each face when it reaches the host, and passes each on to the device when it
 * arrives. It also runs after a failure on this rank, so that the others do not hang. */
nsd_status nsd_host_faces_exchange(nsd_host_faces *faces);

/* Lends the event after which the domain's kernels may read the faces. It may be NULL. */
cl_event nsd_host_faces_arrival(const nsd_host_faces *faces, unsigned domain);

/* Waits for all faces that are on their way to a device. */
nsd_status nsd_host_faces_drain(nsd_host_faces *faces);

#endif
