/* How packed faces get from each domain to its neighbours. What leaves by a domain's low face
 * arrives at its neighbour's high face. nsd_halo_create() chooses the transport. */
#ifndef NSD_LATTICE_HALO_TRANSPORT_H
#define NSD_LATTICE_HALO_TRANSPORT_H

#include "host/lattice/grid/decomposition.h"

/* A domain's kernels pack faces into `send`, and read the neighbours' from `receive`. */
typedef struct {
    cl_mem send, receive;
} nsd_halo_buffers;

/* An exchange is `send` for every domain, then `exchange`, then `receive` for every domain. */
typedef struct {
    /* Fills one of `buffers` for each domain. `*state` is destroyed after a failure too. */
    nsd_status (*create)(const nsd_decomposition *decomposition, size_t cell_bytes,
                         nsd_halo_buffers *buffers, void **state);
    /* Starts sending the domain's faces once `packed`, which may be NULL, is complete. */
    nsd_status (*send)(void *state, unsigned domain, cl_event packed);
    /* Collective. It also runs after a failure on this rank, so that the others do not hang. */
    nsd_status (*exchange)(void *state);
    /* Starts filling the receive buffer, and lends an event that marks the end. */
    nsd_status (*receive)(void *state, unsigned domain, cl_event *arrived);
    /* Waits for all faces in flight. */
    nsd_status (*drain)(void *state);
    void (*destroy)(void *state);
} nsd_halo_transport;

/* halo_staged.c. Through pinned host memory, and from there through MPI to other ranks. */
extern const nsd_halo_transport nsd_staged_transport;

#endif
