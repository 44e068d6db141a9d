/* CG on A A^+ y = b with x = A^+ y, so that r is the residual of A x = b itself. That residual may
 * rise for long while the error falls. */
#include "host/lattice/solver/krylov.h"

#include <math.h>

enum {
    P,
    T,
    WORK_VECTORS
};

typedef struct {
    double last_r2;
} cg_state;

/* Each sum is awaited only once the device has other work. */
static nsd_status step(nsd_krylov *k)
{
    cg_state *state = k->state;
    const nsd_operator *op = k->system.sloppy;
    nsd_field *p = k->work[P], *t = k->work[T];
    const nsd_term old_direction =
        k->restarts ? (nsd_term){0} : (nsd_term){k->r2 / state->last_r2, p};
    nsd_sums sums;
    NSD_TRY(nsd_krylov_combine(k, (nsd_combination){p, .terms = {{1, k->r}, old_direction}}, NULL));
    k->restarts = false;
    NSD_TRY(nsd_apply(op, &(nsd_application){t, p, 1, .dagger = true, .starts_norm = true}));

    nsd_application lower_r = {.out = k->r, .in = t, .adds_to_out = true, .starts_norm = true};
    NSD_TRY(nsd_begin_apply(op, &lower_r));
    NSD_TRY(nsd_vectors_sums(op->vectors, &sums));
    const double alpha = k->r2 / sums.norm2;
    if (!isfinite(alpha)) {
        k->r2 = NAN;
        return NSD_OK;
    }
    lower_r.factor = -alpha;
    NSD_TRY(op->apply(op->context, &lower_r));
    NSD_TRY(nsd_krylov_advance(k, (nsd_term){alpha, t}, (nsd_term){0}));
    NSD_TRY(nsd_vectors_sums(op->vectors, &sums));
    state->last_r2 = k->r2;
    k->r2 = sums.norm2;
    return NSD_OK;
}

/* A step's length is right only while p is orthogonal to r. Otherwise CG can diverge. */
static nsd_status refresh(nsd_krylov *k)
{
    nsd_field *p = k->work[P];
    nsd_sums sums;
    NSD_TRY(nsd_krylov_combine(k, (nsd_combination){.terms = {{1, p}}, .other = k->r}, &sums));
    return nsd_krylov_combine(k, (nsd_combination){p, .terms = {{1, p}, {-sums.dot / k->r2, k->r}}},
                              NULL);
}

const nsd_krylov_method nsd_cg = {.name = "CG",
                                  .id = NSD_METHOD_CG,
                                  .work_vectors = WORK_VECTORS,
                                  .state_bytes = sizeof(cg_state),
                                  .step = step,
                                  .refresh = refresh};
