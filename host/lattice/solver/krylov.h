/* Solves S x = b on the even sites. The methods iterate on a correction to x with the fast
 * operator. A reliable update adds that to x, and replaces the running residual by the true one,
 * with the precise operator. Without mixed precision the two are the same. All calls are
 * collective, and all ranks take the same decisions since they see the same sums. */
#ifndef NSD_SOLVER_KRYLOV_H
#define NSD_SOLVER_KRYLOV_H

#include "host/lattice/solver/wilson.h"

/* The fast operator's even spinors. Half precision is too coarse for the sum of many steps, so
 * there the correction is the precise operator's. */
typedef enum {
    NSD_CORRECTION,
    NSD_R,
    NSD_P,
    NSD_PRODUCT,
    NSD_V, /* this and the next are BiCGStab's alone */
    NSD_SHADOW,
    NSD_WORK_VECTORS
} nsd_work_vector;

typedef struct {
    nsd_wilson *precise, *fast;
    nsd_spinor *b, *x, *true_r; /* the precise operator's */
    nsd_spinor *work[NSD_WORK_VECTORS];
    const double *source2; /* |b|^2 of each right-hand side, on the whole lattice */

    double unit;   /* |r| over this is the worst relative residual, as at the last update */
    double r2;     /* |r|^2 of the running residual; NaN after a breakdown */
    bool restarts; /* the next step forgets the search directions */
    unsigned breakdowns;
    double last_r2;                             /* CG */
    double complex rho, last_rho, alpha, omega; /* BiCGStab; rho is shadow^+ r */
    double shadow2;
} nsd_krylov;

/* methods.c. One iteration. */
nsd_status nsd_cg_step(nsd_krylov *k);
nsd_status nsd_bicgstab_step(nsd_krylov *k);

/* methods.c. Lets a method go on after r has been replaced. */
nsd_status nsd_cg_refresh(nsd_krylov *k);
nsd_status nsd_bicgstab_refresh(nsd_krylov *k);

/* krylov.c. The operator that the correction belongs to. */
nsd_wilson *nsd_krylov_corrector(const nsd_krylov *k);

/* krylov.c. correction += x + y. `y` may be empty. */
nsd_status nsd_krylov_advance(nsd_krylov *k, nsd_term x, nsd_term y);

/* krylov.c. The largest |r| / |b| over the right-hand sides, from their |r|^2. */
double nsd_worst_residual(const nsd_krylov *k, const double *residual2);

/* krylov.c. Starts from x = 0. */
nsd_status nsd_krylov_begin(nsd_krylov *k);

/* krylov.c. A reliable update, after which r2 is the true one. */
nsd_status nsd_krylov_update(nsd_krylov *k);

/* krylov.c. Iterates until each |b - S x| is within the tolerance, and counts in `info`. Otherwise
 * NSD_NOT_CONVERGED, with the last iterate in x. Goes on from x if `info` has iterations. */
nsd_status nsd_krylov_solve(nsd_krylov *k, const nsd_solver_options *options, nsd_solve_info *info);

#endif
