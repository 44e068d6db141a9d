/* The operators on the host, as their formulas read, in double precision. They share no arithmetic
 * and no neighbour indexing with the kernels. Coordinates are those of the rank's box. */
#ifndef NSD_LATTICE_REFERENCE_H
#define NSD_LATTICE_REFERENCE_H

#include "host/lattice/field/field.h"

#include <complex.h>

typedef union {
    double complex at[4][3];
    double reals[NSD_SPINOR_REALS];
} nsd_site_spinor;

typedef struct {
    const nsd_gauge *gauge;
    const nsd_dslash_options *options; /* for the boundaries */
    /* The input at a site, which may be one step outside the box. */
    nsd_site_spinor (*input)(const void *context, const int at[NSD_AXES], unsigned rhs);
    const void *context;
} nsd_host_dslash;

nsd_site_spinor nsd_host_hop(const nsd_host_dslash *dslash, const int at[NSD_AXES], unsigned rhs);

/* The clover term of a site: a block for the upper spins, and one for the lower. */
typedef struct {
    double complex at[2][6][6];
} nsd_site_clover;

nsd_site_clover nsd_host_clover(const nsd_gauge *gauge, double kappa_csw, const int at[NSD_AXES]);
nsd_site_spinor nsd_times_clover(const nsd_site_clover *clover, const nsd_site_spinor *psi);

#endif
