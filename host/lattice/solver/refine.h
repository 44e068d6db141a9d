/* Iterative refinement, for a device without double precision. The host keeps x and computes
 * b - M x in double precision, and the device solves for each correction. The calls are collective.
 */
#ifndef NSD_LATTICE_REFINE_H
#define NSD_LATTICE_REFINE_H

#include "host/lattice/dirac/reference.h"
#include "host/lattice/field/spinor.h"
#include "host/lattice/field/vectors.h"
#include "host/lattice/grid/ghost.h"

typedef struct {
    nsd_host_dslash dslash; /* its gauge field is retained, and NULL where refinement is not used */
    double kappa, csw;
    nsd_site_clover *clover; /* of each site, or NULL */
    nsd_host_field x;        /* a site has a spinor for each right-hand side */
} nsd_refinement;

/* `options` must outlive it, and it must not move. Release it after a failure too. */
nsd_status nsd_refinement_create(const nsd_gauge *gauge, const nsd_dslash_options *options,
                                 double kappa, double csw, nsd_refinement *refinement);
void nsd_refinement_release(nsd_refinement *refinement);

/* Changes the operator. The gauge field is on the same lattice and grid. */
nsd_status nsd_refinement_set(nsd_refinement *refinement, const nsd_gauge *gauge, double kappa);

/* x = 0, for these right-hand sides */
void nsd_refinement_clear(nsd_refinement *refinement, nsd_rhs_set cleared);

/* Puts b - M x in `r`, by parity, and gives each right-hand side's |b - M x|^2. */
nsd_status nsd_refinement_residual(nsd_refinement *refinement, nsd_host_array b,
                                   nsd_field *const r[2], double *norm2);

/* x += correction */
nsd_status nsd_refinement_add(nsd_refinement *refinement, nsd_field *const correction[2]);

/* Copies x to or from the caller's array. Here x stands for the device. */
nsd_status nsd_refinement_copy(nsd_refinement *refinement, nsd_direction direction,
                               nsd_host_array array);

/* out = M in, or M^+ in. It overwrites x. */
nsd_status nsd_refinement_apply(nsd_refinement *refinement, nsd_host_array out, nsd_host_array in,
                                bool dagger);

#endif
