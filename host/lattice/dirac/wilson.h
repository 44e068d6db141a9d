/* M = A - kappa D in one precision, where A is the clover term or 1. Eliminating the odd sites
 * leaves the Schur complement on the even ones,
 *
 *   S = A_ee - kappa^2 D_eo A_oo^-1 D_oe,
 *
 * whose residual is that of the whole system. Its symmetric form A_ee^-1 S costs the same, and is
 * better conditioned. All calls are collective. */
#ifndef NSD_LATTICE_WILSON_H
#define NSD_LATTICE_WILSON_H

#include "host/lattice/dirac/clover.h"
#include "host/lattice/dirac/dslash.h"
#include "host/lattice/field/operator.h"

/* Its operators point to this struct, which therefore must not move. */
typedef struct {
    nsd_operator schur;     /* S */
    nsd_operator symmetric; /* A_ee^-1 S, which has no adjoint here */
    nsd_operator scaling;   /* out = A_ee^-1 in, for a precise operator with a clover term */
    nsd_dslash *dslash;
    nsd_vectors vectors;
    double kappa, csw;
    nsd_clover clover;
    nsd_field *odd; /* holds the result of the first of two hops */
} nsd_wilson;

/* The plan has its precision. `sloppy` is as in nsd_vectors_create(). It builds
 * `strength` if that is needed and still empty. Release it after a failure too. */
nsd_status nsd_wilson_create(nsd_device *device, const nsd_gauge *gauge,
                             const nsd_solver_options *options, nsd_dslash_plan plan,
                             nsd_precision sloppy, bool is_precise, nsd_field_strength *strength,
                             nsd_wilson *wilson);
void nsd_wilson_release(nsd_wilson *wilson);

/* Builds the clover term again. */
nsd_status nsd_wilson_set_kappa(nsd_wilson *wilson, const nsd_field_strength *strength,
                                double kappa);

/* check.c. Runs the self-check of a Dslash, and of the Wilson operator if it belongs to one, unless
 * every rank's driver has passed it. */
nsd_status nsd_check_stencil(nsd_dslash *dslash, const nsd_gauge *gauge, nsd_wilson *wilson);

/* The rest is for a precise operator. `b` and `x` are indexed by parity. */

/* b = M x, or M^+ x */
nsd_status nsd_wilson_apply(nsd_wilson *wilson, nsd_field *const b[2], nsd_field *const x[2],
                            bool dagger);

/* The source of the even sites' system: b_e + kappa D A_oo^-1 b_o. */
nsd_status nsd_wilson_prepare(nsd_wilson *wilson, nsd_field *const b[2], nsd_field *prepared);

/* x_o = A_oo^-1 (b_o + kappa D x_e) */
nsd_status nsd_wilson_reconstruct(nsd_wilson *wilson, nsd_field *const b[2], nsd_field *const x[2]);

/* Adds each right-hand side's |b - M x|^2 on all sites to `norm2`, with no use of the inverse
 * clover term. `scratch` is even. */
nsd_status nsd_wilson_residual(nsd_wilson *wilson, nsd_field *const b[2], nsd_field *const x[2],
                               nsd_field *scratch, double *norm2);

#endif
