/* The Krylov methods on another operator than the solver's, and with a preconditioner. */
#include "host/lattice/field/spinor.h"
#include "host/lattice/solver/solver.h"
#include "tests/lattice/plain_wilson.h"

#include <math.h>
#include <stdlib.h>

static const unsigned extent[4] = {4, 4, 4, 6};
static const nsd_dslash_options periodic = NSD_DSLASH_OPTIONS_INIT;
static nsd_solver_options options = {.size = sizeof options, .kappa = 0.2, .dslash = &periodic};

/* A = (2 + i) 1, whose adjoint differs from it. */
static nsd_status apply_constant(void *vectors, const nsd_application *job)
{
    const nsd_term product = {job->factor * (2 + (job->dagger ? -I : I)), job->in};
    const nsd_term old = {1, job->adds_to_out ? job->out : NULL};
    return nsd_combine(vectors,
                       &(nsd_combination){job->out, {product, old}, .sums = job->starts_norm});
}

static void each_method_solves_another_operator(void **state)
{
    nsd_gauge *gauge = random_gauge(extent, 1);
    nsd_solver *solver;
    assert_ok(nsd_solver_create(*state, gauge, &options, &solver));
    if (!has_fp64())
        solver->options.tolerance = 1e-5;
    nsd_vectors *vectors = &solver->precise.vectors;
    const nsd_operator constant = {vectors, NSD_EVEN, vectors, .apply = apply_constant};
    nsd_krylov k = {.system = solver->krylov.system};
    k.system.precise = k.system.sloppy = &constant;
    assert_ok(nsd_randomize_spinors(k.system.b, 1));
    assert_ok(nsd_norm2_on_host(k.system.b, solver->source2));
    const nsd_krylov_method *const methods[] = {&nsd_cg, &nsd_bicgstab};
    for (size_t i = 0; i < NSD_COUNT_OF(methods); i++) {
        nsd_solve_info info = {0};
        nsd_sums sums;
        assert_ok(nsd_krylov_solve(&k, methods[i], &solver->options, &info));
        assert_int_equal(info.iterations, 1);
        const nsd_combination overlap = {.terms = {{1, k.system.x}}, .other = k.system.b};
        assert_ok(nsd_krylov_combine(&k, overlap, &sums));
        assert_below(cabs(sums.dot / solver->source2[0] - 1 / (2.0 + I)),
                     has_fp64() ? 1e-13 : 1e-6);
    }
    nsd_krylov_release(&k);
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
}

/* K = 2 - S, the start of the Neumann series of S^-1. */
static nsd_status apply_neumann(void *context, const nsd_application *job)
{
    const nsd_operator *schur = context;
    NSD_TRY(nsd_apply(schur, job));
    return nsd_combine(schur->vectors,
                       &(nsd_combination){job->out, .terms = {{2, job->in}, {-1, job->out}}});
}

static void a_preconditioner_saves_iterations(void **state)
{
    const size_t sites = plain_volume(extent);
    nsd_gauge *gauge = random_gauge(extent, 1);
    site_spinor *x = random_spinors(sites, 1), *b = plain_wilson(gauge, &options, x);
    site_spinor *got = random_spinors(sites, 2);
    nsd_solver *solver;
    assert_ok(nsd_solver_create(*state, gauge, &options, &solver));
    assert_ok(nsd_solve(solver, got, b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    const unsigned without = solver->info.iterations;

    const nsd_operator neumann = {&solver->precise.vectors, NSD_EVEN, &solver->precise.schur,
                                  .apply = apply_neumann};
    solver->krylov.system.preconditioner = &neumann;
    assert_ok(nsd_solve(solver, got, b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    assert_below(relative_difference(got, x, sites), 1e-10);
    assert_below(solver->info.iterations, 0.7 * without);
    assert_fails(nsd_krylov_use(&solver->krylov, &nsd_cg), NSD_UNSUPPORTED, "no preconditioner");
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
    free(x);
    free(b);
    free(got);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_method_solves_another_operator),
                                       cmocka_unit_test(a_preconditioner_saves_iterations)};
    options.precision = has_fp64() ? NSD_ITERATE_DOUBLE : NSD_ITERATE_SINGLE;
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
