/* A gauge field as the rest of the lattice module sees it. */
#ifndef NSD_LATTICE_GAUGE_H
#define NSD_LATTICE_GAUGE_H

#include "host/lattice/geometry.h"

#include <nearside/gauge.h>

enum {
    NSD_LINK_REALS = 18
};

struct nsd_gauge {
    nsd_geometry geometry;
    nsd_gauge_info info;
    double *links; /* the local box, in NSD_ORDER_LEXICOGRAPHIC */
    /* Along an axis that is cut among ranks, the slice behind the box [0] and the one ahead [1]. */
    double *rim[NSD_AXES][2];
};

/* U_mu at `at`, in coordinates of the local box. At most one of them may be one step outside it. */
const double *nsd_gauge_link(const nsd_gauge *gauge, const int at[NSD_AXES], unsigned mu);

#endif
