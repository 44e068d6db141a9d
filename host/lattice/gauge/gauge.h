/* A gauge field as the rest of the lattice module sees it. */
#ifndef NSD_LATTICE_GAUGE_H
#define NSD_LATTICE_GAUGE_H

#include "host/lattice/grid/ghost.h"
#include "io/gauge/link.h"
#include "io/gauge/progress.h"

#include <nearside/gauge.h>

#include <stdatomic.h>

struct nsd_gauge {
    nsd_geometry geometry;
    nsd_gauge_info info;
    double *links;              /* the local box, in NSD_ORDER_LEXICOGRAPHIC */
    nsd_host_field with_ghosts; /* of `links` */
    atomic_uint references;
};

/* U_mu at `at`, in coordinates of the local box. Each of them may be one step outside it. */
static inline const double *nsd_gauge_link(const nsd_gauge *gauge, const int at[NSD_AXES],
                                           unsigned mu)
{
    return nsd_host_site(&gauge->with_ghosts, at) + mu * NSD_LINK_REALS;
}

/* One more reference, for nsd_gauge_destroy(). */
const nsd_gauge *nsd_gauge_retain(const nsd_gauge *gauge);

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
