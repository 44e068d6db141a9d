/* What all methods share: their vectors, and the reliable update. */
#include "host/lattice/solver/krylov.h"

#include "partition/comm/comm.h"

#include <math.h>
#include <stdlib.h>

static bool is_scaled(const nsd_krylov *k)
{
    return k->method->is_scaled && k->system.scaling;
}

static void drop_state(nsd_krylov *k)
{
    if (k->state && k->method->release)
        k->method->release(k);
    free(k->state);
    k->state = NULL;
}

static nsd_status reset_state(nsd_krylov *k, const nsd_krylov_method *method)
{
    drop_state(k);
    k->method = method;
    k->op = is_scaled(k) ? k->system.scaled : k->system.sloppy;
    k->state = calloc(1, method->state_bytes);
    NSD_REQUIRE_MEMORY(k->state);
    return method->create ? method->create(k) : NSD_OK;
}

static nsd_status create_once(const nsd_krylov *k, nsd_precision precision, nsd_field **field)
{
    const nsd_vectors *vectors = k->op->vectors;
    nsd_site_format format = vectors->format;
    format.precision = precision;
    return *field ? NSD_OK
                  : nsd_field_create(vectors->decomposition, format, k->op->parity,
                                     "a spinor field", field);
}

nsd_status nsd_krylov_use(nsd_krylov *k, const nsd_krylov_method *method)
{
    const nsd_vectors *vectors = k->system.sloppy->vectors;
    const nsd_precision sloppy = vectors->format.precision;
    NSD_TRY(nsd_agreed(vectors->decomposition->geometry.comm, reset_state(k, method)));
    NSD_TRY(create_once(k, sloppy == NSD_HALF ? NSD_SINGLE : sloppy, &k->correction));
    NSD_TRY(create_once(k, sloppy, &k->r));
    for (unsigned i = 0; i < method->work_vectors; i++)
        NSD_TRY(create_once(k, sloppy, &k->work[i]));
    return NSD_OK;
}

void nsd_krylov_release(nsd_krylov *k)
{
    drop_state(k);
    for (int i = 0; i < NSD_MAX_WORK_VECTORS; i++)
        nsd_field_destroy(k->work[i]);
    nsd_field_destroy(k->r);
    nsd_field_destroy(k->correction);
}

nsd_status nsd_krylov_combine(nsd_krylov *k, nsd_combination job, nsd_sums *sums)
{
    job.sums |= sums != NULL;
    job.skipped |= k->stopped;
    NSD_TRY(nsd_combine(k->op->vectors, &job));
    return sums ? nsd_vectors_sums(k->op->vectors, sums) : NSD_OK;
}

double nsd_relative_residual(double residual2, double source2)
{
    return residual2 == 0 ? 0 : sqrt(residual2 / source2);
}

nsd_status nsd_fail_by_rounding(double tolerance, double residual)
{
    return NSD_FAIL(NSD_NOT_CONVERGED,
                    "a tolerance of %g cannot be reached: rounding holds the residual at %.2e",
                    tolerance, residual);
}

static nsd_status await_norms(const nsd_krylov *k, nsd_vectors *vectors, double *norm2)
{
    nsd_sums sums[NSD_MAX_RHS];
    NSD_TRY(nsd_vectors_sums(vectors, sums));
    for (unsigned j = 0; j < nsd_krylov_rhs(k); j++)
        norm2[j] = sums[j].norm2;
    return NSD_OK;
}

/* Takes r from the true residual, whose sums have been started, and clears the correction. */
static nsd_status replace_residual(nsd_krylov *k)
{
    nsd_vectors *precise = k->system.precise->vectors;
    nsd_field *true_r = k->system.true_r;
    if (is_scaled(k))
        NSD_TRY(nsd_apply(k->system.scaling, &(nsd_application){true_r, true_r, .factor = 1}));
    NSD_TRY(nsd_vectors_copy(precise, k->r, true_r));
    NSD_TRY(await_norms(k, precise, k->true_r2));
    NSD_TRY(nsd_combine(k->op->vectors,
                        &(nsd_combination){.terms = {{1, k->r}},
                                           .sums = true,
                                           .first = {k->correction, .replaces = true}}));
    return await_norms(k, k->op->vectors, k->r2);
}

static nsd_status recompute_residual(nsd_krylov *k)
{
    const nsd_linear_system *system = &k->system;
    NSD_TRY(nsd_vectors_copy(system->precise->vectors, system->true_r, system->b));
    NSD_TRY(
        nsd_apply(system->precise, &(nsd_application){system->true_r, system->x, -1,
                                                      .adds_to_out = true, .starts_norm = true}));
    return replace_residual(k);
}

nsd_status nsd_krylov_begin(nsd_krylov *k, nsd_rhs_set guessed)
{
    const nsd_linear_system *system = &k->system;
    nsd_vectors *precise = system->precise->vectors;
    k->stopped = 0;
    k->restarts = nsd_first_rhs(nsd_krylov_rhs(k));
    NSD_TRY(nsd_combine(precise, &(nsd_combination){system->x, .skipped = guessed}));
    if (guessed)
        return recompute_residual(k);
    NSD_TRY(
        nsd_combine(precise, &(nsd_combination){system->true_r, {{1, system->b}}, .sums = true}));
    return replace_residual(k);
}

nsd_status nsd_krylov_step(nsd_krylov *k)
{
    NSD_TRY(k->method->step(k));
    k->restarts = 0;
    return NSD_OK;
}

nsd_status nsd_krylov_update(nsd_krylov *k, nsd_rhs_set failed)
{
    if (k->method->flush)
        NSD_TRY(k->method->flush(k));
    NSD_TRY(
        nsd_combine(k->op->vectors, &(nsd_combination){.first = {k->correction, .replaces = true},
                                                       .skipped = ~failed}));
    NSD_TRY(nsd_vectors_add(k->system.precise->vectors, k->system.x, (nsd_term){1, k->correction}));
    return recompute_residual(k);
}
