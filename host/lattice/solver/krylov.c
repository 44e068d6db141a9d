/* When to make a reliable update, when to start afresh, and when to give up. */
#include "host/lattice/solver/krylov.h"

#include "host/runtime/system.h"

#include <math.h>

enum {
    MOST_SETBACKS = 4,
    LEAST_PATIENCE = 200,
    MOST_PATIENCE = 1000
};

/* A running residual this far above the source is not coming back. */
static const double divergence = 1e8;

static nsd_status clear(nsd_wilson *wilson, nsd_spinor *spinor)
{
    return nsd_combine(&wilson->vectors, &(nsd_combination){.out = spinor});
}

static bool iterates_in_half(const nsd_krylov *k)
{
    return k->fast->dslash->info.precision == NSD_HALF;
}

nsd_wilson *nsd_krylov_corrector(const nsd_krylov *k)
{
    return iterates_in_half(k) ? k->precise : k->fast;
}

/* out += x + y, where `out` is of `owner`, and the terms are too or are narrower. */
static nsd_status add(nsd_wilson *owner, nsd_spinor *out, nsd_term x, nsd_term y)
{
    if (x.vector->dslash != owner->dslash)
        return nsd_vectors_add_narrow(&owner->vectors, out, x, y);
    return nsd_combine(&owner->vectors, &(nsd_combination){.out = out, .terms = {{1, out}, x, y}});
}

nsd_status nsd_krylov_advance(nsd_krylov *k, nsd_term x, nsd_term y)
{
    return add(nsd_krylov_corrector(k), k->work[NSD_CORRECTION], x, y);
}

static nsd_status clear_correction(nsd_krylov *k)
{
    return clear(nsd_krylov_corrector(k), k->work[NSD_CORRECTION]);
}

/* A source of zero stays solved exactly. */
double nsd_worst_residual(const nsd_krylov *k, const double *residual2)
{
    double worst = 0;
    for (unsigned j = 0; j < k->precise->dslash->info.rhs; j++) {
        const double ratio = residual2[j] == 0 ? 0 : residual2[j] / k->source2[j];
        if (ratio > worst || isnan(ratio))
            worst = ratio;
    }
    return sqrt(worst);
}

static nsd_status carry_on_from(nsd_krylov *k, const nsd_spinor *residual)
{
    nsd_vectors *vectors = &k->precise->vectors;
    double norm2[NSD_MAX_RHS] = {0};
    NSD_TRY(k->fast != k->precise
                ? nsd_vectors_map(vectors, NSD_ROUND_TO_NARROW, residual, k->work[NSD_R], NULL)
                : nsd_combine(vectors,
                              &(nsd_combination){.out = k->work[NSD_R], .terms = {{1, residual}}}));
    NSD_TRY(clear_correction(k));
    NSD_TRY(nsd_vectors_add_norms(vectors, residual, norm2));
    k->r2 = 0;
    for (unsigned j = 0; j < k->precise->dslash->info.rhs; j++)
        k->r2 += norm2[j];
    k->unit = k->r2 > 0 ? sqrt(k->r2) / nsd_worst_residual(k, norm2) : 1;
    return NSD_OK;
}

nsd_status nsd_krylov_begin(nsd_krylov *k)
{
    k->restarts = true;
    k->breakdowns = 0;
    NSD_TRY(clear(k->precise, k->x));
    return carry_on_from(k, k->b);
}

nsd_status nsd_krylov_update(nsd_krylov *k)
{
    NSD_TRY(add(k->precise, k->x, (nsd_term){1, k->work[NSD_CORRECTION]}, (nsd_term){0}));
    NSD_TRY(nsd_combine(&k->precise->vectors,
                        &(nsd_combination){.out = k->true_r, .terms = {{1, k->b}}}));
    NSD_TRY(nsd_wilson_schur(k->precise, &(nsd_schur){k->true_r, k->x, -1, .adds_to_out = true}));
    return carry_on_from(k, k->true_r);
}

/* Residuals here are relative to the source. */
typedef struct {
    nsd_krylov *k;
    const nsd_solver_options *options;
    nsd_solve_info *info;
    double target;
    double best;    /* true residual */
    double highest; /* running residual since the last update */
    double lowest;  /* running residual, and when */
    unsigned lowest_at;
    unsigned setbacks; /* since `best` last improved */
    bool broke_down;   /* the latest of them */
} course;

static double residual_of(const course *c)
{
    return sqrt(c->k->r2) / c->k->unit;
}

/* CG's residual may rise for long while its error falls, so only BiCGStab stalls. With CG to turn
 * to, it may pause for little longer than it has made progress. */
static bool has_stalled(const course *c)
{
    const size_t patience = c->options->method == NSD_METHOD_AUTO
                                ? nsd_min(LEAST_PATIENCE + c->lowest_at, MOST_PATIENCE)
                                : MOST_PATIENCE;
    return c->info->method == NSD_METHOD_BICGSTAB && c->info->iterations - c->lowest_at >= patience;
}

static bool is_update_due(const course *c, double running)
{
    static const double drops[] = {[NSD_DOUBLE] = 1e-6, [NSD_SINGLE] = 1e-2, [NSD_HALF] = 1e-1};
    const double drop = drops[c->k->fast->dslash->info.precision];
    return !(running > c->target && running > drop * c->highest && running < divergence) ||
           c->info->iterations == c->options->max_iterations || has_stalled(c);
}

static nsd_status update(course *c, double running)
{
    nsd_krylov *k = c->k;
    const bool is_lost = !(running < divergence);
    if (is_lost)
        NSD_TRY(clear_correction(k));
    const double running2 = k->r2;
    NSD_TRY(nsd_krylov_update(k));
    c->info->reliable_updates++;
    const double residual = c->highest = residual_of(c);

    /* The directions are worthless once the recursion has parted from the truth. */
    k->restarts = is_lost || !(k->r2 < 4 * running2);
    if (residual < 0.9 * c->best) {
        c->setbacks = 0;
    } else if (k->restarts || running <= c->target) {
        c->setbacks++;
        c->broke_down = is_lost;
    }
    c->best = fmin(c->best, residual);
    if (k->restarts || residual <= c->target)
        return NSD_OK;
    return c->info->method == NSD_METHOD_CG ? nsd_cg_refresh(k) : nsd_bicgstab_refresh(k);
}

static nsd_status require_hope(const course *c)
{
    const char *method = c->info->method == NSD_METHOD_CG ? "CG" : "BiCGStab";
    const unsigned iterations = c->info->iterations;
    NSD_REQUIRE(c->setbacks < MOST_SETBACKS || !c->broke_down, NSD_NOT_CONVERGED,
                "%s broke down after %u iterations, at a residual of %.2e: M may be singular",
                method, iterations, c->best);
    NSD_REQUIRE(c->setbacks < MOST_SETBACKS, NSD_NOT_CONVERGED,
                "a tolerance of %g cannot be reached: rounding holds the residual at %.2e",
                c->options->tolerance, c->best);
    NSD_REQUIRE(iterations < c->options->max_iterations, NSD_NOT_CONVERGED,
                "%s reached the limit of %u iterations, at a residual of %.2e", method, iterations,
                residual_of(c));
    NSD_REQUIRE(!has_stalled(c), NSD_NOT_CONVERGED,
                "BiCGStab made no progress in %u iterations, at a residual of %.2e: try CG",
                iterations - c->lowest_at, c->lowest);
    return NSD_OK;
}

static nsd_status iterate(course *c)
{
    nsd_solve_info *info = c->info;
    NSD_TRY(info->method == NSD_METHOD_CG ? nsd_cg_step(c->k) : nsd_bicgstab_step(c->k));
    info->iterations++;
    const double running = residual_of(c);
    c->highest = fmax(c->highest, running);
    if (running < c->lowest) {
        c->lowest = running;
        c->lowest_at = info->iterations;
    }
    if (is_update_due(c, running))
        NSD_TRY(update(c, running));
    if (c->options->progress)
        c->options->progress(c->options->progress_context, info->iterations, residual_of(c));
    return NSD_OK;
}

/* A running residual within the target brings an update, so the loop ends on a true one. */
static nsd_status run_method(course *c, nsd_method method)
{
    c->info->method = method;
    c->best = c->highest = c->lowest = residual_of(c);
    c->lowest_at = c->info->iterations;
    c->setbacks = 0;
    c->k->restarts = true;
    while (!(residual_of(c) <= c->target)) {
        NSD_TRY(require_hope(c));
        NSD_TRY(iterate(c));
    }
    return NSD_OK;
}

/* From x, if that is better than zero. */
static nsd_status resume(course *c)
{
    NSD_TRY(clear_correction(c->k));
    NSD_TRY(nsd_krylov_update(c->k));
    c->k->breakdowns = 0;
    return residual_of(c) < 1 ? NSD_OK : nsd_krylov_begin(c->k);
}

nsd_status nsd_krylov_solve(nsd_krylov *k, const nsd_solver_options *options, nsd_solve_info *info)
{
    /* A margin, as the whole system's residual rounds differently. */
    course c = {k, options, info, .target = 0.95 * options->tolerance};
    NSD_TRY(info->iterations ? resume(&c) : nsd_krylov_begin(k));
    NSD_REQUIRE(
        isfinite(k->r2), NSD_NOT_CONVERGED,
        "the solver broke down at the start: the clover term is singular, or kappa is huge");
    if (options->method != NSD_METHOD_AUTO)
        return run_method(&c, options->method);

    const nsd_status status = run_method(&c, NSD_METHOD_BICGSTAB);
    if (status != NSD_NOT_CONVERGED || info->iterations == options->max_iterations)
        return status;
    NSD_TRY(resume(&c));
    return run_method(&c, NSD_METHOD_CG);
}
