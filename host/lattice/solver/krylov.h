/* Solves A x = b for any linear operator. A method iterates on a correction to x with the sloppy
 * operator. A reliable update adds that to x, and replaces the running residual by the true one,
 * with the precise operator. Without mixed precision the two operators are the same. All calls are
 * collective, and all ranks take the same decisions since they see the same sums. */
#ifndef NSD_LATTICE_KRYLOV_H
#define NSD_LATTICE_KRYLOV_H

#include "host/lattice/field/operator.h"

enum {
    NSD_MAX_WORK_VECTORS = 8
};

typedef struct nsd_krylov nsd_krylov;

typedef struct {
    const char *name;
    nsd_method id;
    bool may_stall; /* a residual that stops falling means that it has failed */
    unsigned work_vectors;
    unsigned preconditioner_vectors; /* further ones; 0 if it takes no preconditioner */
    size_t state_bytes;
    /* One iteration. After a breakdown it leaves r2 as NaN, and the correction as it was. */
    nsd_status (*step)(nsd_krylov *k);
    /* Lets the method go on after a reliable update has replaced r. */
    nsd_status (*refresh)(nsd_krylov *k);
} nsd_krylov_method;

extern const nsd_krylov_method nsd_cg, nsd_bicgstab;

/* The caller fills and owns this. */
typedef struct {
    const nsd_operator *precise, *sloppy;
    /* NULL, or an approximate inverse on the sloppy fields. It may vary from call to call. */
    const nsd_operator *preconditioner;
    nsd_field *b, *x, *true_r; /* precise */
    const double *source2; /* for each right-hand side, the |b|^2 that residuals are relative to */
} nsd_linear_system;

/* It starts with only `system` set. */
struct nsd_krylov {
    nsd_linear_system system;
    const nsd_krylov_method *method;
    void *state;                           /* the method's own, zero when it starts */
    nsd_field *work[NSD_MAX_WORK_VECTORS]; /* sloppy, for the method's use */
    nsd_field *r;                          /* the running residual, sloppy */
    nsd_field *correction;
    double r2;     /* |r|^2 */
    double unit;   /* |r| over this is the worst relative residual, as at the last update */
    bool restarts; /* the next step forgets the search directions */
};

/* Gives a method a fresh state, and creates those of its vectors that are missing. */
nsd_status nsd_krylov_use(nsd_krylov *k, const nsd_krylov_method *method);
void nsd_krylov_release(nsd_krylov *k);

/* Starts from x = 0. */
nsd_status nsd_krylov_begin(nsd_krylov *k);

/* A reliable update, after which r2 is the true one. */
nsd_status nsd_krylov_update(nsd_krylov *k);

/* The largest |r| / |b| of `count` right-hand sides, from their |r|^2 and |b|^2. */
double nsd_worst_residual(const double *residual2, const double *source2, unsigned count);

/* NSD_NOT_CONVERGED, for a residual that rounding holds above the tolerance. */
nsd_status nsd_fail_by_rounding(double tolerance, double residual);

/* Iterates until each |b - A x| is within the options' tolerance, and counts in `info`. Otherwise
 * NSD_NOT_CONVERGED, with the last iterate in x. Goes on from x if `info` has iterations. With
 * NSD_METHOD_AUTO in the options it gives up on a stall sooner, as the caller has another method.
 */
nsd_status nsd_krylov_solve(nsd_krylov *k, const nsd_krylov_method *method,
                            const nsd_solver_options *options, nsd_solve_info *info);

/* For the methods. */

/* correction += x + y. `y` may be empty. */
nsd_status nsd_krylov_advance(nsd_krylov *k, nsd_term x, nsd_term y);

/* nsd_combine() on sloppy fields. With `sums` it also waits for those. */
nsd_status nsd_krylov_combine(nsd_krylov *k, nsd_combination job, nsd_sums *sums);

#endif
