/* How a lattice is divided among ranks and partitions. Each partition of a rank has a domain: a box
 * of sites with its layout. Without partitions a rank has one domain. Fields of any precision and
 * site size share a decomposition, and so can meet in one kernel. */
#ifndef NSD_LATTICE_DECOMPOSITION_H
#define NSD_LATTICE_DECOMPOSITION_H

#include "host/lattice/grid/layout.h"
#include "host/runtime/error.h"

#include <nearside/dslash.h>

enum {
    NSD_MAX_DOMAINS = 256,
    NSD_FACES = 2 * NSD_AXES /* face f is across axis f / 2, at the low end if f is even */
};

typedef struct {
    nsd_device *device;
    nsd_layout layout;
    nsd_buffer *boundary; /* the list of its boundary cells, or NULL */
    size_t boundary_cells, boundary_on_side_0;
} nsd_domain;

typedef struct {
    nsd_placement placement; /* not automatic */
    bool tiled;
    unsigned partitions, partition_grid[NSD_AXES]; /* as in nsd_dslash_options */
    nsd_precision precision;                       /* whose native vector sets the lanes */
    bool stays_unplaced;                           /* even in partitions that are sides */
    unsigned self_exchange;                        /* as in nsd_dslash_options */
} nsd_decomposition_options;

typedef struct {
    nsd_geometry geometry;
    nsd_placement placement;
    unsigned partition_grid[NSD_AXES];
    unsigned self_exchange;
    unsigned references;
    nsd_failure failure; /* the first deferred one */
    unsigned domain_count;
    nsd_domain domains[];
} nsd_decomposition;

/* Whether one device has the whole lattice, so that its sums are complete. */
static inline bool nsd_is_one_domain(const nsd_decomposition *decomposition)
{
    return decomposition->domain_count == 1 && nsd_volume(decomposition->geometry.grid) == 1;
}

/* Collective. Release the result after a failure too. */
nsd_status nsd_decomposition_create(nsd_device *device, const nsd_geometry *geometry,
                                    nsd_decomposition_options options, nsd_decomposition **made);
nsd_decomposition *nsd_decomposition_retain(nsd_decomposition *decomposition);
void nsd_decomposition_release(nsd_decomposition *decomposition);

/* Returns `status` on a single rank. Among several it keeps a failure for the next
 * nsd_decomposition_finish() and returns NSD_OK, since the others are about to wait for this one.
 */
nsd_status nsd_defer_failure(nsd_decomposition *decomposition, nsd_status status);

/* Collective. Waits for every domain's device, and has the ranks agree on any failure. */
nsd_status nsd_decomposition_finish(nsd_decomposition *decomposition);

typedef struct {
    unsigned rank, domain;
    bool is_local; /* in this rank, and reached without MPI */
} nsd_neighbour;

/* The domain beyond a face of one of this rank's. */
nsd_neighbour nsd_neighbour_of(const nsd_decomposition *decomposition, unsigned domain,
                               unsigned face);

#endif
