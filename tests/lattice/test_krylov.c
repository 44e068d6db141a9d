/* The Krylov methods on another operator than the solver's, and the sums that the stencil takes for
 * them. */
#include "host/lattice/field/spinor.h"
#include "host/lattice/solver/solver.h"
#include "tests/lattice/plain_wilson.h"

#include <math.h>

enum {
    SITES = 4 * 4 * 4 * 6,
    RHS = 4
};

static const unsigned extent[4] = {4, 4, 4, 6};
static const nsd_dslash_options four = {.size = sizeof four, .rhs = RHS};
static nsd_solver_options options = {.size = sizeof options, .kappa = 0.2, .dslash = &four};

/* A multiplies each right-hand side by its own constant, so its adjoint differs from it. Shared
 * coefficients would need four iterations. */
static const double complex constants[RHS] = {2 + I, -1 + 3 * I, 0.5, -I};

static nsd_status apply_constants(void *vectors, const nsd_application *job)
{
    for (unsigned j = 0; j < RHS; j++) {
        const double complex constant = job->dagger ? conj(constants[j]) : constants[j];
        const nsd_term old = {1, job->adds_to_out ? job->out : NULL};
        NSD_TRY(
            nsd_combine(vectors, &(nsd_combination){job->out,
                                                    {{job->factor * constant, job->in}, old},
                                                    .rows = {job->row},
                                                    .skipped = job->skipped | ~nsd_one_rhs(j)}));
    }
    return nsd_combine(vectors, &(nsd_combination){.terms = {{1, job->out}},
                                                   .sums = job->starts_norm,
                                                   .other = job->other});
}

static void each_method_solves_another_operator(void **state)
{
    nsd_gauge *gauge = random_gauge(extent, 1);
    nsd_solver *solver;
    assert_ok(nsd_solver_create(*state, gauge, &options, &solver));
    if (!has_fp64())
        solver->options.tolerance = 1e-5;
    nsd_vectors *vectors = &solver->precise.vectors;
    const nsd_operator constant = {vectors, NSD_EVEN, vectors, .apply = apply_constants};
    const nsd_solve_goal goal = nsd_solver_goal(solver);
    nsd_krylov k = {.system = solver->krylov.system};
    k.system.precise = k.system.sloppy = &constant;
    assert_ok(nsd_randomize_spinors(k.system.b, 1));
    assert_ok(nsd_vectors_add_norms(vectors, k.system.b, solver->source2));
    const nsd_krylov_method *const methods[] = {&nsd_cg, &nsd_bicgstab};
    for (size_t i = 0; i < NSD_COUNT_OF(methods); i++) {
        nsd_solve_record record = {0};
        nsd_sums sums[RHS];
        assert_ok(nsd_krylov_solve(&k, methods[i], &goal, NSD_NO_FALLBACK, &record));
        assert_int_equal(record.all.iterations, 1);
        assert_ok(nsd_combine(
            vectors,
            &(nsd_combination){.terms = {{1, k.system.x}}, .sums = true, .other = k.system.b}));
        assert_ok(nsd_vectors_sums(vectors, sums));
        for (unsigned j = 0; j < RHS; j++)
            assert_below(cabs(sums[j].dot / solver->source2[j] - 1 / constants[j]),
                         has_fp64() ? 1e-13 : 1e-6);
    }
    nsd_krylov_release(&k);
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
}

/* Holds the stencil's sums against the host's, and a skipped right-hand side to what it was. */
static void assert_stencil_sums(nsd_wilson *wilson, nsd_field *const f[3], nsd_rhs_set skipped)
{
    enum {
        OUT,
        IN,
        OTHER,
        NUMBERS = 12 * SITES / 2
    };
    static double complex before[RHS][NUMBERS], out[RHS][NUMBERS], other[RHS][NUMBERS];
    nsd_host_array array = {before, NSD_ORDER_ONE_PARITY, NSD_DOUBLE, NULL};
    nsd_sums sums[RHS];
    for (unsigned i = OUT; i <= OTHER; i++)
        assert_ok(nsd_randomize_spinors(f[i], RHS * i));
    assert_ok(nsd_copy_spinors(f[OUT], NSD_FROM_DEVICE, array));
    assert_ok(nsd_apply(&wilson->schur, &(nsd_application){f[OUT], f[IN], 1, .starts_norm = true,
                                                           .other = f[OTHER], .skipped = skipped}));
    assert_ok(nsd_vectors_sums(&wilson->vectors, sums));
    array.reals = out;
    assert_ok(nsd_copy_spinors(f[OUT], NSD_FROM_DEVICE, array));
    array.reals = other;
    assert_ok(nsd_copy_spinors(f[OTHER], NSD_FROM_DEVICE, array));
    for (unsigned j = 0; j < RHS; j++) {
        if (nsd_has_rhs(skipped, j)) {
            assert_memory_equal(out[j], before[j], sizeof out[j]);
            continue;
        }
        nsd_sums expected = {0};
        for (size_t i = 0; i < NUMBERS; i++) {
            expected.norm2 += creal(conj(out[j][i]) * out[j][i]);
            expected.dot += conj(other[j][i]) * out[j][i];
            expected.other_norm2 += creal(conj(other[j][i]) * other[j][i]);
        }
        assert_near(sums[j].norm2 / expected.norm2, 1, 1e-5);
        assert_near(sums[j].other_norm2 / expected.other_norm2, 1, 1e-5);
        assert_below(cabs(sums[j].dot - expected.dot), 1e-6 * expected.norm2);
    }
}

/* Only tuning on a large lattice would choose it otherwise. */
static void a_stencil_that_does_two_at_once_keeps_their_sums_apart(void **state)
{
    const nsd_dslash_plan plan = {
        .options = {.size = sizeof four, .layout = NSD_LAYOUT_TILES, .rhs = RHS}};
    nsd_gauge *gauge = random_gauge(extent, 1);
    nsd_wilson wilson;
    nsd_field *fields[3];
    assert_ok(nsd_wilson_create(*state, gauge, &options, plan, NSD_SINGLE, false, NULL, &wilson));
    const nsd_stencil_candidate *pairs = nsd_stencil_candidates(&wilson.dslash->options);
    while (pairs->tuning.item_rhs != 2)
        assert_non_null((++pairs)->name);
    assert_ok(nsd_dslash_build(wilson.dslash, pairs->tuning));
    for (size_t i = 0; i < NSD_COUNT_OF(fields); i++)
        assert_ok(nsd_vectors_new_field(&wilson.vectors, NSD_EVEN, &fields[i]));
    assert_stencil_sums(&wilson, fields, 0);
    assert_stencil_sums(&wilson, fields, nsd_one_rhs(0) | nsd_one_rhs(1) | nsd_one_rhs(2));
    for (size_t i = 0; i < NSD_COUNT_OF(fields); i++)
        nsd_field_destroy(fields[i]);
    nsd_wilson_release(&wilson);
    nsd_gauge_destroy(gauge);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_method_solves_another_operator),
        cmocka_unit_test(a_stencil_that_does_two_at_once_keeps_their_sums_apart)};
    options.precision = has_fp64() ? NSD_ITERATE_DOUBLE : NSD_ITERATE_SINGLE;
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
