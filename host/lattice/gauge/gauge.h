/* A gauge field as the rest of the lattice module sees it. */
#ifndef NSD_LATTICE_GAUGE_H
#define NSD_LATTICE_GAUGE_H

#include "host/lattice/grid/geometry.h"
#include "io/gauge/link.h"
#include "io/gauge/progress.h"

#include <nearside/gauge.h>

struct nsd_gauge {
    nsd_geometry geometry;
    nsd_gauge_info info;
    double *links; /* the local box, in NSD_ORDER_LEXICOGRAPHIC */
    /* The ghost zone: along each axis that is cut among ranks, the slice behind the box [0] and the
     * one ahead [1]. A slice is one site wider at both ends of the earlier cut axes. */
    double *ghost[NSD_AXES][2];
};

/* ghost.c. U_mu at `at`, in coordinates of the local box. Each of them may be one step outside it.
 */
const double *nsd_gauge_link(const nsd_gauge *gauge, const int at[NSD_AXES], unsigned mu);

/* Sites within the local box and its ghost zone, in coordinates of the box. */
typedef struct {
    int origin[NSD_AXES];
    unsigned extent[NSD_AXES];
} nsd_gauge_block;

/* ghost.c. Copies the links of the block's sites [begin, end), in lexicographic order. */
void nsd_gauge_copy_sites(const nsd_gauge *gauge, const nsd_gauge_block *block, size_t begin,
                          size_t end, double *links);

/* ghost.c. Collective. Fills the ghost zone from the neighbouring ranks. */
nsd_status nsd_gauge_exchange_ghosts(nsd_gauge *gauge);

/* A field is made in three steps: begin, fill `links`, end. */

/* Collective. Allocates a field whose links are not yet set. */
nsd_status nsd_gauge_begin(const nsd_lattice *lattice, nsd_gauge **gauge);

/* Collective. Ends every field that began. If `status` is NSD_OK on all ranks, checks the links and
 * sets the ghost zone and the info; on any failure destroys the field and sets `*gauge` to NULL. */
nsd_status nsd_gauge_end(nsd_gauge **gauge, nsd_status status, nsd_progress progress);

/* Collective. Refuses a link that is neither in SU(3) nor zero, and sets the info's figures. */
nsd_status nsd_gauge_measure(nsd_gauge *gauge, nsd_progress progress);

/* Collective. The random field, or for a NULL `seed` the unit one, with progress. */
nsd_status nsd_gauge_generate(const nsd_lattice *lattice, const uint64_t *seed,
                              nsd_progress progress, nsd_gauge **gauge);

#endif
