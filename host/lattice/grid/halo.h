/* Runs a nearest-neighbour stencil over all domains: it packs the faces, computes the interior
 * while they travel, and then computes the boundary. Partitions and ranks are treated alike. */
#ifndef NSD_LATTICE_HALO_H
#define NSD_LATTICE_HALO_H

#include "host/lattice/grid/halo_host.h"

/* How faces get from each domain to its neighbours. */
typedef enum {
    NSD_HALO_UNCUT,
    NSD_HALO_IN_PLACE,      /* each of two partitions reads the buffer that the other packs */
    NSD_HALO_ON_DEVICE,     /* more partitions copy them within the device */
    NSD_HALO_HOST_RESIDENT, /* kernels write and read the host memory that MPI uses */
    NSD_HALO_STAGED         /* those that must pass the host are copied there and back */
} nsd_halo_route;

typedef struct nsd_halo_end nsd_halo_end;

typedef struct {
    nsd_decomposition *decomposition; /* not retained */
    size_t bytes;                     /* that each domain sends; 0 if no axis is cut */
    size_t cell_bytes;
    nsd_halo_route route;
    bool turn;                 /* changes with each exchange */
    nsd_halo_buffers *buffers; /* one a domain, as are the ends */
    nsd_halo_end *ends;
    nsd_host_faces *host; /* NULL if no face leaves the device */
} nsd_halo;

/* Collective. Each site of a face sends `site_bytes`. Release the halo after a failure too. */
nsd_status nsd_halo_create(nsd_decomposition *decomposition, size_t site_bytes, nsd_halo *halo);

/* First waits for the domains' devices. */
void nsd_halo_release(nsd_halo *halo);

typedef enum {
    NSD_PACK,     /* the input's faces, for the neighbours */
    NSD_INTERIOR, /* the output cells that need no halo */
    NSD_BOUNDARY, /* the other output cells */
    NSD_STAGES
} nsd_stage;

/* One stage on one domain. The events are as in nsd_ordering. */
typedef struct {
    unsigned domain;
    nsd_stage stage;
    cl_mem faces; /* written by NSD_PACK and read by NSD_BOUNDARY; it varies */
    cl_event after, *done;
} nsd_stage_launch;

/* A benchmark can run the stencil alone, or the packing and the exchange. Only both give the right
 * result. */
typedef enum {
    NSD_BOTH,
    NSD_COMPUTE,
    NSD_COMMUNICATE
} nsd_halo_part;

typedef struct {
    nsd_status (*launch)(const void *context, const nsd_stage_launch *stage);
    const void *context;
    nsd_halo_part part;
} nsd_halo_job;

/* Collective. Returns before the devices are done, and defers failures as nsd_defer_failure(). */
nsd_status nsd_halo_run(nsd_halo *halo, const nsd_halo_job *job);

/* Collective. As nsd_decomposition_finish(), and also waits for faces that no kernel reads. */
nsd_status nsd_halo_finish(nsd_halo *halo);

#endif
