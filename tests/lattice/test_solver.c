/* Solutions are held against the tests' own operator, and failures must say what they are. The
 * lattice is 4^3 in space, as those of tests/solve are, so that they share their kernels. */
#include "tests/lattice/plain_wilson.h"
#include "tests/support/made_up_sides.h"

#include <nearside/partition.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SITES = 4 * 4 * 4 * 6
};

static const nsd_lattice lattice = {.size = sizeof lattice, .extent = {4, 4, 4, 6}};

static nsd_device *device;
static nsd_gauge *gauge, *unit;
static site_spinor *noise, point[SITES], x[SITES];
static nsd_solve_info outcome;

static int set_up(void **state)
{
    (void)state;
    assert_ok(nsd_device_open(NULL, &device));
    gauge = random_gauge(lattice.extent, 1);
    assert_ok(nsd_gauge_create_unit(&lattice, &unit));
    noise = random_spinors(SITES, 1);
    point[0][0][0] = 1;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    free(noise);
    nsd_gauge_destroy(gauge);
    nsd_gauge_destroy(unit);
    nsd_device_close(device);
    return 0;
}

/* Solves into x. Whatever the status, the residual that is reported must be the real one. */
static nsd_status solve(const nsd_gauge *field, nsd_solver_options options,
                        nsd_dslash_options dslash, site_spinor *b)
{
    nsd_solver *solver;
    options.size = sizeof options;
    dslash.size = sizeof dslash;
    options.dslash = &dslash;
    assert_ok(nsd_solver_create(device, field, &options, &solver));
    const nsd_status status = nsd_solve(solver, x, b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE);
    outcome = *nsd_solver_get_info(solver);
    nsd_solver_destroy(solver);

    site_spinor *product = plain_wilson(field, &options, x);
    const double residual = relative_difference(product, b, SITES);
    free(product);
    if (status == NSD_OK)
        assert_below(residual, (options.tolerance > 0 ? options.tolerance : 1e-12) + 1e-15);
    /* Rounding grows with x, which is huge where M is singular. */
    const double rounding = 1e-14 + 1e-16 * relative_difference(x, b, SITES);
    if (outcome.true_residual < 1)
        assert_near(outcome.true_residual, residual, 1e-3 * residual + rounding);
    return status;
}

static const nsd_dslash_options antiperiodic = {.time_boundary = NSD_ANTIPERIODIC};

static bool can_iterate(nsd_solver_options options)
{
    return options.precision != NSD_ITERATE_DOUBLE || has_fp64();
}

static void every_method_and_precision(void **state)
{
    (void)state;
    for (unsigned i = 0; i < 8; i++) {
        const nsd_solver_options options = {.kappa = 0.17,
                                            .csw = i / 4 ? 1.1 : 0,
                                            .precision = i / 2 % 2,
                                            .method = i % 2 ? NSD_METHOD_CG : NSD_METHOD_BICGSTAB};
        if (!can_iterate(options))
            continue;
        assert_ok(solve(gauge, options, (nsd_dslash_options){.time_boundary = i % 3},
                        i % 3 ? noise : point));
        assert_int_equal(outcome.method, options.method);
        assert_in_range(outcome.iterations, 10, 300);
        assert_true(options.precision == NSD_ITERATE_DOUBLE || outcome.reliable_updates >= 3);
    }
}

static void half_precision_reaches_double(void **state)
{
    (void)state;
    skip_without_fp64();
    nsd_solver_options options = {.kappa = 0.17, .csw = 1.1, .precision = NSD_ITERATE_DOUBLE};
    for (options.method = NSD_METHOD_CG; options.method <= NSD_METHOD_BICGSTAB; options.method++) {
        options.precision = NSD_ITERATE_DOUBLE;
        assert_ok(solve(gauge, options, antiperiodic, point));
        const unsigned in_double = outcome.iterations;
        options.precision = NSD_ITERATE_HALF;
        assert_ok(solve(gauge, options, antiperiodic, point));
        assert_true(outcome.reliable_updates >= 6);
        assert_below(outcome.iterations, 1.4 * in_double);
    }
}

/* Each must meet the tolerance on its own, however small it is beside the others. */
static void sources_of_any_size_are_solved_together(void **state)
{
    (void)state;
    static site_spinor b[4][SITES], solutions[4][SITES];
    const double sizes[4] = {1, 0, 1e-20, 1e30};
    const nsd_dslash_options four = {.size = sizeof four, .rhs = 4};
    nsd_solver_options options = {.size = sizeof options, .kappa = 0.17, .csw = 1, .dslash = &four};
    for (size_t j = 0; j < 4; j++)
        for (size_t i = 0; i < (size_t)12 * SITES; i++)
            b[j][i / 12][i / 3 % 4][i % 3] =
                sizes[j] * (j ? noise : point)[i / 12][i / 3 % 4][i % 3];
    for (options.method = NSD_METHOD_CG; options.method <= NSD_METHOD_BICGSTAB; options.method++) {
        nsd_solver *solver;
        assert_ok(nsd_solver_create(device, gauge, &options, &solver));
        assert_ok(nsd_solve(solver, solutions, b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
        double worst = 0;
        for (size_t j = 0; j < 4; j++) {
            site_spinor *product = plain_wilson(gauge, &options, solutions[j]);
            if (sizes[j] > 0)
                worst = fmax(worst, relative_difference(product, b[j], SITES));
            else
                assert_true(product[0][0][0] == 0 && solutions[j][SITES - 1][3][2] == 0);
            free(product);
        }
        assert_below(worst, 1e-12 + 1e-15);
        assert_near(nsd_solver_get_info(solver)->true_residual, worst, 1e-14);
        nsd_solver_destroy(solver);
    }
}

static void twisted_boundaries_stay_out_of_the_clover_term(void **state)
{
    (void)state;
    assert_ok(solve(gauge, (nsd_solver_options){.kappa = 0.12, .csw = 1.5},
                    (nsd_dslash_options){.twist = {0.5, 1, -2, 3}}, noise));
}

static void by_side_in_partitions_and_on_clblast(void **state)
{
    (void)state;
    nsd_solver_options options = {.kappa = 0.15, .csw = 1};
    nsd_device *usual = device;
    device = open_device_with_sides();
    assert_ok(solve(gauge, options, (nsd_dslash_options){.placement = NSD_PLACE_SIDES}, noise));
    nsd_device_close(device);
    device = usual;
    assert_ok(
        solve(gauge, options, (nsd_dslash_options){.placement = NSD_PLACE_PARTITIONS}, noise));
    options.csw = 0;
    options.blas = NSD_BLAS_CLBLAST;
    for (options.method = NSD_METHOD_CG; options.method <= NSD_METHOD_BICGSTAB; options.method++)
        assert_ok(solve(gauge, options, antiperiodic, noise));
}

static void count_progress(void *context, unsigned iteration, double residual)
{
    unsigned *calls = context;
    assert_int_equal(iteration, ++*calls);
    assert_true(residual >= 0);
}

static void a_solve_repeats_bit_for_bit(void **state)
{
    (void)state;
    static site_spinor first[SITES];
    unsigned calls = 0;
    nsd_solver_options options = {.kappa = 0.2};
    assert_ok(solve(gauge, options, antiperiodic, noise));
    memcpy(first, x, sizeof x);
    options.progress = count_progress;
    options.progress_context = &calls;
    assert_ok(solve(gauge, options, antiperiodic, noise));
    assert_memory_equal(first, x, sizeof x);
    assert_int_equal(calls, outcome.iterations);
}

/* Launches on tiles alternate their direction, so one more launch reverses every later one. */
static void the_direction_of_launches_changes_no_bit(void **state)
{
    (void)state;
    static site_spinor first[SITES];
    const nsd_dslash_options tiles = {.size = sizeof tiles, .layout = NSD_LAYOUT_TILES};
    const nsd_solver_options options = {
        .kappa = 0.17, .precision = has_fp64() ? NSD_ITERATE_DOUBLE : NSD_ITERATE_SINGLE};
    cl_kernel idle;
    assert_ok(nsd_kernel_build(device,
                               "#include <nearside/partition/tasks.clh>\n"
                               "__kernel void idle(NSD_TASKS) { NSD_FOR_EACH_TASK (task); }",
                               NULL, "idle", &idle));
    assert_ok(solve(gauge, options, tiles, noise));
    memcpy(first, x, sizeof x);
    /* Whether a solve takes an odd or an even number of launches, one of these is turned. */
    for (int turns = 0; turns < 2; turns++) {
        if (turns)
            assert_ok(nsd_tasks_launch(device, idle, 1, 1));
        assert_ok(solve(gauge, options, tiles, noise));
        assert_memory_equal(first, x, sizeof x);
    }
    clReleaseKernel(idle);
}

static void odd_sources(void **state)
{
    (void)state;
    static site_spinor b[SITES], expected[SITES];
    const nsd_solver_options options = {.size = sizeof options, .kappa = 0.15};
    const double scales[] = {1, 1e-20, 1e-300, 1e300, 0};
    nsd_solver *solver;
    assert_ok(nsd_solver_create(device, gauge, &options, &solver));
    assert_ok(nsd_solve(solver, expected, point, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    for (size_t i = 0; i < NSD_COUNT_OF(scales); i++) {
        b[0][0][0] = scales[i];
        assert_ok(nsd_solve(solver, x, b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
        for (size_t site = 0; site < SITES; site++)
            assert_below(cabs(x[site][1][2] - scales[i] * expected[site][1][2]), 1e-11 * scales[i]);
    }
    assert_true(nsd_solver_get_info(solver)->true_residual == 0);
    x[0][0][0] = 7;
    b[SITES - 1][3][2] = NAN;
    assert_fails(nsd_solve(solver, x, b, NSD_ORDER_QDP, NSD_DOUBLE), NSD_BAD_DATA, "NaN");
    assert_true(x[0][0][0] == 7);
    assert_fails(nsd_solve(solver, x, b, NSD_ORDER_ONE_PARITY, NSD_DOUBLE), NSD_BAD_ARGUMENT,
                 "both");
    nsd_solver_destroy(solver);
}

/* The same source in QDP's order and single precision, solved in place. */
static void arrays_in_another_order_and_precision(void **state)
{
    (void)state;
    static float complex narrow[SITES][12];
    static size_t place[SITES];
    const nsd_solver_options options = {.size = sizeof options, .kappa = 0.15};
    nsd_solver *solver;
    for (size_t site = 0; site < SITES; site++) {
        unsigned at[4];
        plain_coordinates(lattice.extent, site, at);
        place[site] = (at[0] + at[1] + at[2] + at[3]) % 2 * SITES / 2 + site / 2;
        for (int i = 0; i < 12; i++)
            narrow[place[site]][i] = (float complex)noise[site][i / 3][i % 3];
    }
    assert_ok(nsd_solver_create(device, gauge, &options, &solver));
    assert_ok(nsd_solve(solver, x, noise, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    assert_ok(nsd_solve(solver, narrow, narrow, NSD_ORDER_QDP, NSD_SINGLE));
    for (size_t site = 0; site < SITES; site++)
        for (int i = 0; i < 12; i++)
            assert_below(cabs(narrow[place[site]][i] - x[site][i / 3][i % 3]), 1e-5);
    nsd_solver_destroy(solver);
}

/* On the free periodic field a constant grows by 1 / (1 - 8 kappa). */
static void a_solution_must_fit_its_array(void **state)
{
    (void)state;
    static float b[SITES][24], out[SITES][24];
    const nsd_solver_options options = {.size = sizeof options, .kappa = 0.1};
    const struct {
        float value;
        const char *words;
    } cases[] = {{1e38F, "overflows"}, {1e-44F, "underflows"}};
    nsd_solver *solver;
    assert_ok(nsd_solver_create(device, unit, &options, &solver));
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++) {
        for (size_t site = 0; site < SITES; site++)
            b[site][0] = cases[i].value;
        assert_fails(nsd_solve(solver, out, b, NSD_ORDER_LEXICOGRAPHIC, NSD_SINGLE), NSD_BAD_DATA,
                     cases[i].words);
    }
    nsd_solver_destroy(solver);
}

static void failures_name_their_cause(void **state)
{
    (void)state;
    for (unsigned i = 0; i < 6; i++) {
        nsd_solver_options options = {
            .kappa = 0.17, .method = i % 3, .precision = i / 3, .max_iterations = 5};
        if (!can_iterate(options))
            continue;
        assert_fails(solve(gauge, options, antiperiodic, noise), NSD_NOT_CONVERGED,
                     "limit of 5 iterations");
        assert_below(outcome.true_residual, 1);
        options.max_iterations = 0;
        options.tolerance = 1e-25;
        assert_fails(solve(gauge, options, antiperiodic, noise), NSD_NOT_CONVERGED,
                     "cannot be reached");
        assert_below(outcome.true_residual, 1e-14);
    }
}

/* Around the level of rounding, an update changes the residual by as much as is left of it. */
static void a_tolerance_near_rounding_is_settled_quickly(void **state)
{
    (void)state;
    for (unsigned i = 0; i < 4 * 6; i++) {
        const nsd_solver_options options = {.kappa = 0.17,
                                            .method = i % 2 ? NSD_METHOD_CG : NSD_METHOD_BICGSTAB,
                                            .precision = i / 2 % 2,
                                            .tolerance = 3e-16 * pow(0.75, i >> 2),
                                            .max_iterations = 500};
        if (!can_iterate(options))
            continue;
        if (solve(gauge, options, antiperiodic, noise) != NSD_OK)
            assert_contains(nsd_last_error(), "cannot be reached");
        assert_below(outcome.true_residual, 1e-15);
    }
}

/* At kappa = 1/8 the free periodic operator maps a constant to zero. */
static void a_singular_operator_is_never_a_success(void **state)
{
    (void)state;
    static site_spinor constant[SITES];
    for (size_t site = 0; site < SITES; site++)
        constant[site][0][0] = 1;
    for (unsigned i = 0; i < 9; i++) {
        const nsd_solver_options options = {.kappa = 0.125,
                                            .csw = i < 6 ? 0 : 1,
                                            .method = i % 3,
                                            .precision = NSD_ITERATE_DOUBLE + i / 3,
                                            .max_iterations = 300};
        if (!can_iterate(options))
            continue;
        /* Rounded to half precision the operator is no longer singular, so it may iterate on. */
        assert_fails(solve(unit, options, (nsd_dslash_options){0}, constant), NSD_NOT_CONVERGED,
                     options.precision == NSD_ITERATE_HALF ? "residual" : "broke down");
        assert_fails(solve(unit, options, (nsd_dslash_options){0}, point), NSD_NOT_CONVERGED,
                     "residual");
    }
    assert_fails(solve(gauge, (nsd_solver_options){.kappa = 1e200, .max_iterations = 50},
                       antiperiodic, noise),
                 NSD_NOT_CONVERGED, "broke down");
}

/* Far beyond the critical kappa the spectrum surrounds zero, which defeats BiCGStab. */
static void auto_soon_falls_back_to_cg(void **state)
{
    (void)state;
    nsd_solver_options options = {.kappa = 0.3, .tolerance = 1e-4, .method = NSD_METHOD_CG};
    assert_ok(solve(gauge, options, antiperiodic, noise));
    const unsigned by_cg_alone = outcome.iterations;
    options.method = NSD_METHOD_AUTO;
    assert_ok(solve(gauge, options, antiperiodic, noise));
    assert_int_equal(outcome.method, NSD_METHOD_CG);
    assert_int_equal(outcome.precision, widest_precision());
    assert_below(outcome.iterations, by_cg_alone + 700);
}

/* Just below kappa = 1/8 the free periodic operator has a mode that half precision cannot resolve.
 * Double precision must get its turn within the limit, and before CG does. */
static void a_stall_raises_the_precision_first(void **state)
{
    (void)state;
    skip_without_fp64();
    const nsd_solver_options options = {.kappa = 0.125 * (1 - 1e-7),
                                        .csw = 1,
                                        .precision = NSD_ITERATE_HALF,
                                        .max_iterations = 150,
                                        .tolerance = 1e-8};
    assert_ok(solve(unit, options, (nsd_dslash_options){0}, noise));
    assert_int_equal(outcome.method, NSD_METHOD_BICGSTAB);
    assert_int_equal(outcome.precision, NSD_DOUBLE);
}

/* At kappa = 1/8 the free periodic operator halves a field that alternates along x. */
static void a_breakdown_leaves_the_solver_usable(void **state)
{
    (void)state;
    static site_spinor constant[SITES], alternating[SITES];
    for (size_t site = 0; site < SITES; site++) {
        constant[site][0][0] = 1;
        alternating[site][0][0] = site % 2 ? 1 : -1;
    }
    nsd_solver_options options = {.size = sizeof options, .kappa = 0.125};
    for (options.blas = NSD_BLAS_FUSED; options.blas <= NSD_BLAS_CLBLAST; options.blas++) {
        nsd_solver *solver;
        assert_ok(nsd_solver_create(device, unit, &options, &solver));
        assert_fails(nsd_solve(solver, x, constant, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE),
                     NSD_NOT_CONVERGED, "broke down");
        assert_ok(nsd_solve(solver, x, alternating, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
        assert_below(cabs(x[1][0][0] - 2), 1e-11);
        nsd_solver_destroy(solver);
    }
}

static void wrong_options_are_refused(void **state)
{
    (void)state;
    nsd_solver *solver;
    nsd_solver_options options = NSD_SOLVER_OPTIONS_INIT;
    assert_fails(nsd_solver_create(device, gauge, &options, &solver), NSD_BAD_ARGUMENT, "kappa");
    options.kappa = nsd_kappa_from_mass(1);
    assert_true(options.kappa == 0.1);
    options.tolerance = NAN;
    assert_fails(nsd_solver_create(device, gauge, &options, &solver), NSD_BAD_ARGUMENT,
                 "tolerance");
    assert_null(solver);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_method_and_precision),
        cmocka_unit_test(half_precision_reaches_double),
        cmocka_unit_test(sources_of_any_size_are_solved_together),
        cmocka_unit_test(twisted_boundaries_stay_out_of_the_clover_term),
        cmocka_unit_test(by_side_in_partitions_and_on_clblast),
        cmocka_unit_test(a_solve_repeats_bit_for_bit),
        cmocka_unit_test(the_direction_of_launches_changes_no_bit),
        cmocka_unit_test(odd_sources),
        cmocka_unit_test(arrays_in_another_order_and_precision),
        cmocka_unit_test(a_solution_must_fit_its_array),
        cmocka_unit_test(failures_name_their_cause),
        cmocka_unit_test(a_tolerance_near_rounding_is_settled_quickly),
        cmocka_unit_test(a_singular_operator_is_never_a_success),
        cmocka_unit_test(auto_soon_falls_back_to_cg),
        cmocka_unit_test(a_stall_raises_the_precision_first),
        cmocka_unit_test(a_breakdown_leaves_the_solver_usable),
        cmocka_unit_test(wrong_options_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
