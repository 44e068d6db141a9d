/* M = A - kappa D in one precision, where A is the clover term or 1. Eliminating the odd sites
 * leaves the Schur complement on the even ones,
 *
 *   S = A_ee - kappa^2 D_eo A_oo^-1 D_oe,
 *
 * whose residual is that of the whole system. Calls that start a norm leave it for
 * nsd_vectors_sums(). All are collective. */
#ifndef NSD_SOLVER_WILSON_H
#define NSD_SOLVER_WILSON_H

#include "host/lattice/solver/clover.h"
#include "host/lattice/solver/vectors.h"

typedef struct {
    nsd_dslash *dslash;
    nsd_vectors vectors;
    double kappa;
    nsd_spinor *clover[NSD_CLOVER_FIELDS]; /* all NULL where csw is 0 */
    nsd_spinor *between_hops;              /* odd */
} nsd_wilson;

/* `padded` is NULL where csw is 0. Release it after a failure too. */
nsd_status nsd_wilson_create(nsd_device *device, const nsd_gauge *gauge,
                             const nsd_padded_gauge *padded, const nsd_solver_options *options,
                             nsd_dslash_plan plan, nsd_wilson *wilson);
void nsd_wilson_release(nsd_wilson *wilson);

/* out = [out +] factor S in, or with S^+. */
typedef struct {
    nsd_spinor *out;
    const nsd_spinor *in;
    double factor;
    bool dagger;
    bool adds_to_out;
    bool starts_norm; /* of `out` */
} nsd_schur;

nsd_status nsd_wilson_schur(nsd_wilson *wilson, const nsd_schur *job);

/* Its two halves. The first needs only `in` and `dagger`, so it can run while the host still waits
 * for the sums that decide the factor. */
nsd_status nsd_wilson_first_hop(nsd_wilson *wilson, const nsd_schur *job);
nsd_status nsd_wilson_second_hop(nsd_wilson *wilson, const nsd_schur *job);

/* The rest is for double precision. `b` and `x` are indexed by parity. */

/* The source of the even sites' system: b_e + kappa D A_oo^-1 b_o. */
nsd_status nsd_wilson_reduce(nsd_wilson *wilson, nsd_spinor *const b[2], nsd_spinor *reduced);

/* x_o = A_oo^-1 (b_o + kappa D x_e) */
nsd_status nsd_wilson_complete(nsd_wilson *wilson, nsd_spinor *const b[2], nsd_spinor *const x[2]);

/* Adds each right-hand side's |b - M x|^2 on all sites to `norm2`, with no use of the inverse
 * clover term. `scratch` is even. */
nsd_status nsd_wilson_residual(nsd_wilson *wilson, nsd_spinor *const b[2], nsd_spinor *const x[2],
                               nsd_spinor *scratch, double *norm2);

#endif
