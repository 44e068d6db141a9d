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
    double last_r2[NSD_MAX_RHS];
} cg_state;

/* A number for each right-hand side, as a factor and a row of the scalars. */
typedef struct {
    double complex factor;
    unsigned row;
} coefficient;

/* A single number travels as a kernel's argument. */
static nsd_status send(nsd_krylov *k, const double complex *values, coefficient *sent)
{
    *sent = nsd_krylov_rhs(k) == 1 ? (coefficient){values[0], 0} : (coefficient){1, 1};
    return sent->row ? nsd_vectors_set_scalars(k->op->vectors, sent->row, 1, values) : NSD_OK;
}

static nsd_status next_direction(nsd_krylov *k)
{
    const cg_state *state = k->state;
    nsd_field *p = k->work[P];
    double complex values[NSD_MAX_RHS];
    coefficient beta;
    for (unsigned j = 0; j < nsd_krylov_rhs(k); j++)
        values[j] = k->r2[j] / state->last_r2[j];
    NSD_TRY(send(k, values, &beta));
    NSD_TRY(
        nsd_krylov_combine(k, (nsd_combination){p, {{1, k->r}}, .skipped = ~k->restarts}, NULL));
    const nsd_combination job = {
        p, {{1, k->r}, {beta.factor, p}}, .rows = {0, beta.row}, .skipped = k->restarts};
    return nsd_krylov_combine(k, job, NULL);
}

static nsd_status step_length(nsd_krylov *k, coefficient *alpha)
{
    nsd_sums sums[NSD_MAX_RHS];
    double complex values[NSD_MAX_RHS];
    NSD_TRY(nsd_vectors_sums(k->op->vectors, sums));
    for (unsigned j = 0; j < nsd_krylov_rhs(k); j++)
        values[j] = k->r2[j] / sums[j].norm2;
    return send(k, values, alpha);
}

/* Each sum is awaited only once the device has other work. */
static nsd_status step(nsd_krylov *k)
{
    cg_state *state = k->state;
    nsd_field *t = k->work[T];
    NSD_TRY(next_direction(k));
    NSD_TRY(nsd_apply(k->op, &(nsd_application){t, k->work[P], 1, .dagger = true,
                                                .starts_norm = true, .skipped = k->stopped}));

    nsd_application lower_r = {k->r, t, .adds_to_out = true, .starts_norm = true,
                               .skipped = k->stopped};
    coefficient alpha;
    NSD_TRY(nsd_begin_apply(k->op, &lower_r));
    NSD_TRY(step_length(k, &alpha));
    lower_r.factor = -creal(alpha.factor);
    lower_r.row = alpha.row;
    NSD_TRY(k->op->apply(k->op->context, &lower_r));
    const nsd_accumulation advance = {k->correction, {{alpha.factor, t}}, .rows = {alpha.row}};
    NSD_TRY(nsd_krylov_combine(k, (nsd_combination){.first = advance}, NULL));

    nsd_sums sums[NSD_MAX_RHS];
    NSD_TRY(nsd_vectors_sums(k->op->vectors, sums));
    for (unsigned j = 0; j < nsd_krylov_rhs(k); j++) {
        if (nsd_has_rhs(k->stopped, j))
            continue;
        state->last_r2[j] = k->r2[j];
        k->r2[j] = sums[j].norm2;
    }
    return NSD_OK;
}

/* A step's length is right only while p is orthogonal to r. Otherwise CG can diverge. */
static nsd_status refresh(nsd_krylov *k)
{
    nsd_field *p = k->work[P];
    nsd_sums sums[NSD_MAX_RHS];
    double complex values[NSD_MAX_RHS];
    coefficient overlap;
    NSD_TRY(nsd_krylov_combine(k, (nsd_combination){.terms = {{1, p}}, .other = k->r}, sums));
    for (unsigned j = 0; j < nsd_krylov_rhs(k); j++)
        values[j] = sums[j].dot / k->r2[j];
    NSD_TRY(send(k, values, &overlap));
    return nsd_krylov_combine(
        k, (nsd_combination){p, {{1, p}, {-overlap.factor, k->r}}, .rows = {0, overlap.row}}, NULL);
}

const nsd_krylov_method nsd_cg = {.name = "CG",
                                  .id = NSD_METHOD_CG,
                                  .work_vectors = WORK_VECTORS,
                                  .state_bytes = sizeof(cg_state),
                                  .step = step,
                                  .refresh = refresh};
