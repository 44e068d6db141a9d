/* Iterative refinement, for a device without double precision. The host keeps x and computes
 * b - M x in double precision, and the device solves for each correction. The calls are collective.
 */
#ifndef NSD_LATTICE_REFINE_H
#define NSD_LATTICE_REFINE_H

#include "host/lattice/dirac/reference.h"
#include "host/lattice/field/spinor.h"
#include "host/lattice/grid/ghost.h"

typedef struct {
    nsd_host_dslash dslash; /* its gauge field is retained, and NULL where refinement is not used */
    double kappa;
    nsd_site_clover *clover; /* of each site, or NULL */
    nsd_host_field x;        /* a site has a spinor for each right-hand side */
} nsd_refinement;

/* `options` must outlive it, and it must not move. Release it after a failure too. */
nsd_status nsd_refinement_create(const nsd_gauge *gauge, const nsd_dslash_options *options,
                                 double kappa, double csw, nsd_refinement *refinement);
void nsd_refinement_release(nsd_refinement *refinement);

/* x = 0 */
void nsd_refinement_begin(nsd_refinement *refinement);

/* Puts b - M x in `r`, by parity, and gives each right-hand side's |b - M x|^2. */
nsd_status nsd_refinement_residual(nsd_refinement *refinement, nsd_host_array b,
                                   nsd_field *const r[2], double *norm2);

/* x += correction */
nsd_status nsd_refinement_add(nsd_refinement *refinement, nsd_field *const correction[2]);

/* Copies x to the caller's array. */
nsd_status nsd_refinement_end(const nsd_refinement *refinement, nsd_host_array x);

#endif
