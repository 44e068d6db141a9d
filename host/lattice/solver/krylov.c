/* What all methods share: reliable updates, restarts, and the tests for giving up. */
#include "host/lattice/solver/krylov.h"

#include "host/runtime/system.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_SETBACKS = 4,
    MIN_PATIENCE = 200,
    MAX_PATIENCE = 1000
};

/* A running residual this far above the source has diverged. */
static const double divergence = 1e8;

/* Half precision is too coarse for the sum of many steps, so there the correction is precise. */
static nsd_vectors *correction_vectors(const nsd_krylov *k)
{
    nsd_vectors *sloppy = k->system.sloppy->vectors;
    return sloppy->format.precision == NSD_HALF ? k->system.precise->vectors : sloppy;
}

static nsd_status reset_state(nsd_krylov *k, const nsd_krylov_method *method)
{
    NSD_REQUIRE(!k->system.preconditioner || method->preconditioner_vectors > 0, NSD_UNSUPPORTED,
                "%s takes no preconditioner", method->name);
    free(k->state);
    k->method = method;
    k->state = calloc(1, method->state_bytes);
    NSD_REQUIRE_MEMORY(k->state);
    return NSD_OK;
}

static nsd_status create_once(const nsd_krylov *k, const nsd_vectors *vectors, nsd_field **field)
{
    return *field ? NSD_OK : nsd_vectors_new_field(vectors, k->system.sloppy->parity, field);
}

nsd_status nsd_krylov_use(nsd_krylov *k, const nsd_krylov_method *method)
{
    const nsd_vectors *sloppy = k->system.sloppy->vectors;
    const unsigned count =
        method->work_vectors + (k->system.preconditioner ? method->preconditioner_vectors : 0);
    NSD_TRY(nsd_comm_agree(sloppy->decomposition->geometry.comm, reset_state(k, method)));
    NSD_TRY(create_once(k, correction_vectors(k), &k->correction));
    NSD_TRY(create_once(k, sloppy, &k->r));
    for (unsigned i = 0; i < count; i++)
        NSD_TRY(create_once(k, sloppy, &k->work[i]));
    return NSD_OK;
}

void nsd_krylov_release(nsd_krylov *k)
{
    for (int i = 0; i < NSD_MAX_WORK_VECTORS; i++)
        nsd_field_destroy(k->work[i]);
    nsd_field_destroy(k->r);
    nsd_field_destroy(k->correction);
    free(k->state);
}

nsd_status nsd_krylov_combine(nsd_krylov *k, nsd_combination job, nsd_sums *sums)
{
    job.sums = sums != NULL;
    NSD_TRY(nsd_combine(k->system.sloppy->vectors, &job));
    return sums ? nsd_vectors_sums(k->system.sloppy->vectors, sums) : NSD_OK;
}

nsd_status nsd_krylov_advance(nsd_krylov *k, nsd_term x, nsd_term y)
{
    return nsd_vectors_add(correction_vectors(k), k->correction, x, y);
}

static nsd_status clear_correction(nsd_krylov *k)
{
    return nsd_combine(correction_vectors(k), &(nsd_combination){.out = k->correction});
}

/* A source of zero stays solved exactly. */
double nsd_worst_residual(const double *residual2, const double *source2, unsigned count)
{
    double worst = 0;
    for (unsigned j = 0; j < count; j++) {
        const double ratio = residual2[j] == 0 ? 0 : residual2[j] / source2[j];
        if (ratio > worst || isnan(ratio))
            worst = ratio;
    }
    return sqrt(worst);
}

nsd_status nsd_fail_by_rounding(double tolerance, double residual)
{
    return NSD_FAIL(NSD_NOT_CONVERGED,
                    "a tolerance of %g cannot be reached: rounding holds the residual at %.2e",
                    tolerance, residual);
}

static nsd_status replace_residual(nsd_krylov *k, const nsd_field *residual)
{
    nsd_vectors *vectors = k->system.precise->vectors;
    double norm2[NSD_MAX_RHS] = {0};
    NSD_TRY(nsd_vectors_copy(vectors, k->r, residual));
    NSD_TRY(clear_correction(k));
    NSD_TRY(nsd_vectors_add_norms(vectors, residual, norm2));
    k->r2 = 0;
    for (unsigned j = 0; j < residual->format.rhs; j++)
        k->r2 += norm2[j];
    const double worst = nsd_worst_residual(norm2, k->system.source2, residual->format.rhs);
    k->unit = k->r2 > 0 ? sqrt(k->r2) / worst : 1;
    return NSD_OK;
}

nsd_status nsd_krylov_begin(nsd_krylov *k)
{
    k->restarts = true;
    NSD_TRY(nsd_combine(k->system.precise->vectors, &(nsd_combination){.out = k->system.x}));
    return replace_residual(k, k->system.b);
}

nsd_status nsd_krylov_update(nsd_krylov *k)
{
    const nsd_linear_system *system = &k->system;
    nsd_vectors *vectors = system->precise->vectors;
    NSD_TRY(nsd_vectors_add(vectors, system->x, (nsd_term){1, k->correction}, (nsd_term){0}));
    NSD_TRY(nsd_vectors_copy(vectors, system->true_r, system->b));
    NSD_TRY(nsd_apply(system->precise,
                      &(nsd_application){system->true_r, system->x, -1, .adds_to_out = true}));
    return replace_residual(k, system->true_r);
}

/* Watches one method converge. Its residuals are relative to the source. */
typedef struct {
    nsd_krylov *k;
    const nsd_solver_options *options;
    nsd_solve_info *info;
    double target;
    double best;    /* true residual */
    double highest; /* running residual since the last update */
    double lowest;  /* running residual, and when */
    unsigned lowest_at;
    unsigned setbacks; /* restarts and false convergences since `best` last improved */
    bool broke_down;   /* the latest setback was a breakdown */
} monitor;

static double residual_of(const monitor *m)
{
    return sqrt(m->k->r2) / m->k->unit;
}

/* Where another method can take over, a pause may last little longer than the progress before it.
 */
static bool has_stalled(const monitor *m)
{
    const size_t patience = m->options->method == NSD_METHOD_AUTO
                                ? nsd_min(MIN_PATIENCE + m->lowest_at, MAX_PATIENCE)
                                : MAX_PATIENCE;
    return m->k->method->may_stall && m->info->iterations - m->lowest_at >= patience;
}

static bool is_update_due(const monitor *m, double running)
{
    static const double drops[] = {[NSD_DOUBLE] = 1e-6, [NSD_SINGLE] = 1e-2, [NSD_HALF] = 1e-1};
    const double drop = drops[m->k->r->format.precision];
    return !(running > m->target && running > drop * m->highest && running < divergence) ||
           m->info->iterations == m->options->max_iterations || has_stalled(m);
}

static nsd_status update(monitor *m, double running)
{
    nsd_krylov *k = m->k;
    const bool diverged = !(running < divergence);
    if (diverged)
        NSD_TRY(clear_correction(k));
    const double running2 = k->r2;
    NSD_TRY(nsd_krylov_update(k));
    m->info->reliable_updates++;
    const double residual = m->highest = residual_of(m);

    /* The search directions are useless once the running residual is far below the true one. */
    k->restarts = diverged || !(k->r2 < 4 * running2);
    if (residual < 0.9 * m->best) {
        m->setbacks = 0;
    } else if (k->restarts || running <= m->target) {
        m->setbacks++;
        m->broke_down = diverged;
    }
    m->best = fmin(m->best, residual);
    if (k->restarts || residual <= m->target)
        return NSD_OK;
    return k->method->refresh(k);
}

static nsd_status check_progress(const monitor *m)
{
    const char *method = m->k->method->name;
    const unsigned iterations = m->info->iterations;
    NSD_REQUIRE(m->setbacks < MAX_SETBACKS || !m->broke_down, NSD_NOT_CONVERGED,
                "%s broke down after %u iterations, at a residual of %.2e: M may be singular",
                method, iterations, m->best);
    if (m->setbacks >= MAX_SETBACKS)
        return nsd_fail_by_rounding(m->options->tolerance, m->best);
    NSD_REQUIRE(iterations < m->options->max_iterations, NSD_NOT_CONVERGED,
                "%s reached the limit of %u iterations, at a residual of %.2e", method, iterations,
                residual_of(m));
    NSD_REQUIRE(!has_stalled(m), NSD_NOT_CONVERGED,
                "%s made no progress in %u iterations, at a residual of %.2e: try CG", method,
                iterations - m->lowest_at, m->lowest);
    return NSD_OK;
}

static nsd_status iterate(monitor *m)
{
    nsd_solve_info *info = m->info;
    NSD_TRY(m->k->method->step(m->k));
    info->iterations++;
    const double running = residual_of(m);
    m->highest = fmax(m->highest, running);
    if (running < m->lowest) {
        m->lowest = running;
        m->lowest_at = info->iterations;
    }
    if (is_update_due(m, running))
        NSD_TRY(update(m, running));
    if (m->options->progress)
        m->options->progress(m->options->progress_context, info->iterations, residual_of(m));
    return NSD_OK;
}

/* Goes on from x, if that is better than zero. */
static nsd_status resume(monitor *m)
{
    NSD_TRY(clear_correction(m->k));
    NSD_TRY(nsd_krylov_update(m->k));
    return residual_of(m) < 1 ? NSD_OK : nsd_krylov_begin(m->k);
}

nsd_status nsd_krylov_solve(nsd_krylov *k, const nsd_krylov_method *method,
                            const nsd_solver_options *options, nsd_solve_info *info)
{
    /* The margin allows for the whole system's residual, which rounds differently. */
    monitor m = {k, options, info, .target = 0.95 * options->tolerance};
    NSD_TRY(nsd_krylov_use(k, method));
    NSD_TRY(info->iterations ? resume(&m) : nsd_krylov_begin(k));
    NSD_REQUIRE(
        isfinite(k->r2), NSD_NOT_CONVERGED,
        "the solver broke down at the start: the clover term is singular, or kappa is huge");
    info->method = method->id;
    m.best = m.highest = m.lowest = residual_of(&m);
    m.lowest_at = info->iterations;
    k->restarts = true;
    /* A running residual within the target brings an update, so the loop ends on a true one. */
    while (!(residual_of(&m) <= m.target)) {
        NSD_TRY(check_progress(&m));
        NSD_TRY(iterate(&m));
    }
    return NSD_OK;
}
