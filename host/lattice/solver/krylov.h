/* Solves A x = b for any linear operator. A method iterates on a correction to x with the sloppy
 * operator. A reliable update adds that to x, and replaces the running residual by the true one,
 * with the precise operator. Without mixed precision the two operators are the same.
 *
 * Each right-hand side has its own coefficients, and stops on its own. They share the operator's
 * passes and the reliable updates. All calls are collective, and all ranks take the same decisions
 * since they see the same sums. */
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
    bool is_scaled; /* it iterates on L A x = L b where the system has an L */
    unsigned work_vectors;
    size_t state_bytes;
    /* One iteration of the right-hand sides that are not stopped. It sets their r2, to NaN after a
     * breakdown. It leaves r, r2 and the correction of the others as they are. */
    nsd_status (*step)(nsd_krylov *k);
    /* Lets the method go on after a reliable update has replaced r. */
    nsd_status (*refresh)(nsd_krylov *k);
    /* Optional, before a reliable update: adds to the correction what the method has held back. */
    nsd_status (*flush)(nsd_krylov *k);
    /* Optional: make and free what the state points to. The first is not collective. */
    nsd_status (*create)(nsd_krylov *k);
    void (*release)(nsd_krylov *k);
} nsd_krylov_method;

extern const nsd_krylov_method nsd_cg, nsd_bicgstab;

/* The caller fills and owns this. */
typedef struct {
    const nsd_operator *precise, *sloppy;
    /* Both NULL, or a site-local L on the precise fields, which can work in place, and L A on the
     * sloppy ones. */
    const nsd_operator *scaling, *scaled;
    nsd_field *b, *x, *true_r; /* precise */
    const double *source2; /* for each right-hand side, the |b|^2 that residuals are relative to */
} nsd_linear_system;

/* It starts with only `system` set. */
struct nsd_krylov {
    nsd_linear_system system;
    const nsd_krylov_method *method;
    const nsd_operator *op;                /* that the method iterates with */
    void *state;                           /* the method's own, zero when it starts */
    nsd_field *work[NSD_MAX_WORK_VECTORS]; /* sloppy, for the method's use */
    nsd_field *r;                          /* the running residual, sloppy */
    nsd_field *correction;                 /* sloppy, but single where that is half */
    double r2[NSD_MAX_RHS];                /* |r|^2 */
    double true_r2[NSD_MAX_RHS];           /* |b - A x|^2 at the last update */
    nsd_rhs_set stopped;                   /* one may go on, but only after an update */
    nsd_rhs_set restarts; /* the next step forgets their search directions; none is stopped */
};

/* Gives a method a fresh state, and creates those of its vectors that are missing. */
nsd_status nsd_krylov_use(nsd_krylov *k, const nsd_krylov_method *method);
void nsd_krylov_release(nsd_krylov *k);

/* Starts from x for the `guessed` right-hand sides, and from 0 for the others. */
nsd_status nsd_krylov_begin(nsd_krylov *k, nsd_rhs_set guessed);

/* One iteration of the method. */
nsd_status nsd_krylov_step(nsd_krylov *k);

/* A reliable update. It drops the corrections of the `failed` right-hand sides. */
nsd_status nsd_krylov_update(nsd_krylov *k, nsd_rhs_set failed);

/* |r| / |b| from their squares. A source of zero stays solved exactly. */
double nsd_relative_residual(double residual2, double source2);

/* NSD_NOT_CONVERGED, for a residual that rounding holds above the tolerance. */
nsd_status nsd_fail_by_rounding(double tolerance, double residual);

/* What a solve is to reach. */
typedef struct {
    double tolerance[NSD_MAX_RHS];
    unsigned max_iterations; /* of each right-hand side, with those in the record */
    bool has_guess; /* it starts from x, for each right-hand side where that is better than 0 */
    void (*progress)(void *context, unsigned iteration, double residual);
    void *progress_context;
    /* If not 0, a right-hand side gives up after each so many if it seems to need as many again. */
    unsigned trial_iterations;
    double later_fall; /* the logarithm of what later corrections must gain, which a trial counts */
    double enough;     /* a residual that ends a correction, once rounding is in the way */
} nsd_solve_goal;

/* What it has done so far. `all` counts the passes that the right-hand sides share. */
typedef struct {
    nsd_solve_info all, each[NSD_MAX_RHS];
} nsd_solve_record;

/* What the caller will try next. The more that promises, the sooner a method gives up. */
typedef enum {
    NSD_NO_FALLBACK,
    NSD_ANOTHER_METHOD,
    NSD_MORE_PRECISION
} nsd_fallback;

/* monitor.c. Iterates until each |b - A x| is within its tolerance, and counts on in `record`.
 * Otherwise NSD_NOT_CONVERGED, with the last iterate in x. */
nsd_status nsd_krylov_solve(nsd_krylov *k, const nsd_krylov_method *method,
                            const nsd_solve_goal *goal, nsd_fallback fallback,
                            nsd_solve_record *record);

/* For the methods. */

static inline unsigned nsd_krylov_rhs(const nsd_krylov *k)
{
    return k->r->format.rhs;
}

/* nsd_combine() on sloppy fields, which also skips what is stopped. With `sums` it waits for those
 * of each right-hand side. */
nsd_status nsd_krylov_combine(nsd_krylov *k, nsd_combination job, nsd_sums *sums);

#endif
