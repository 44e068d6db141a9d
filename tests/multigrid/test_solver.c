/* Multigrid as the solver's callers meet it. */
#include "host/lattice/solver/solver.h"
#include "host/runtime/device.h"
#include "tests/multigrid/problems.h"
#include "tests/support/program.h"

#include <stdlib.h>

static const nsd_dslash_options boundary = {.size = sizeof boundary,
                                            .time_boundary = NSD_ANTIPERIODIC};
static const nsd_multigrid_options few = {.size = sizeof few, .vectors = 4, .setup_passes = 1};
static const nsd_solver_options usual = {.size = sizeof usual,
                                         .kappa = 0.13,
                                         .csw = 1.3,
                                         .dslash = &boundary,
                                         .method = NSD_METHOD_MULTIGRID,
                                         .multigrid = &few};

static double solve_and_time_setup(nsd_solver *solver, const nsd_gauge *gauge,
                                   const nsd_solver_options *options)
{
    assert_finds_x(solver, gauge, gauge, options);
    assert_int_equal(nsd_solver_get_info(solver)->method, NSD_METHOD_MULTIGRID);
    assert_levels_hold(solver, gauge, options, 1e-4);
    return nsd_solver_get_info(solver)->setup_seconds;
}

static void one_setup_serves_many_sources_and_nearby_masses(void **state)
{
    const unsigned extent[4] = {4, 4, 4, 4};
    nsd_gauge *gauge = random_gauge(extent, 3), *other = random_gauge(extent, 4);
    nsd_solver_options options = usual;
    nsd_solver *solver;
    assert_ok(nsd_solver_create(*state, gauge, &options, &solver));
    assert_true(solve_and_time_setup(solver, gauge, &options) > 0);
    assert_true(solve_and_time_setup(solver, gauge, &options) == 0);

    static const double kappas[] = {0.131, 0.1, 0.14}, set_up_at[] = {0.13, 0.13, 0.14};
    for (size_t i = 0; i < NSD_COUNT_OF(kappas); i++) {
        assert_ok(nsd_solver_set_kappa(solver, options.kappa = kappas[i]));
        assert_true(solve_and_time_setup(solver, gauge, &options) > 0);
        assert_true(solver->gcr.setup_kappa == set_up_at[i]);
    }
    assert_ok(nsd_solver_set_gauge(solver, other));
    assert_true(solve_and_time_setup(solver, other, &options) > 0);
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
    nsd_gauge_destroy(other);
}

/* The first has only 12 low modes, and the second none at all. */
static void a_free_field_and_a_very_heavy_quark_are_solved(void **state)
{
    nsd_gauge *gauge;
    nsd_solver *solver;
    nsd_solver_options options = usual;
    const nsd_lattice lattice = {.size = sizeof lattice, .extent = {4, 4, 4, 4}};
    options.kappa = 0.12;
    assert_ok(nsd_gauge_create_unit(&lattice, &gauge));
    assert_ok(nsd_solver_create(*state, gauge, &options, &solver));
    solve_and_time_setup(solver, gauge, &options);
    nsd_solver_destroy(solver);
    options.kappa = 1e-9;
    assert_ok(nsd_solver_create(*state, gauge, &options, &solver));
    assert_finds_x(solver, gauge, gauge, &options);
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
}

static void what_cannot_work_is_refused_with_its_cause(void **state)
{
    static const struct {
        unsigned t;
        nsd_status status;
        nsd_multigrid_options options;
        const char *words;
    } cases[] = {
        {2, NSD_UNSUPPORTED, {0}, "cannot block level 1, which is 4x4x4x2"},
        {4, NSD_UNSUPPORTED, {.levels = 3}, "cannot block level 2, which is 2x2x2x2"},
        {4, NSD_BAD_ARGUMENT, {.levels = 4}, "2 or 3 levels, not 4"},
        {4, NSD_BAD_ARGUMENT, {.block = {{2, 2, 2, 4}}}, "blocks of 2x2x2x4 do not fit"},
        {4, NSD_BAD_ARGUMENT, {.block = {{2, 2, 2, 0}}}, "blocks of 2x2x2x0 do not fit"},
        {4, NSD_BAD_ARGUMENT, {.block = {{2, 2, 1, 2}}}, "at least 2 sites"},
        {4, NSD_BAD_ARGUMENT, {.levels = 2, .block[1] = {2, 2, 2, 2}}, "blocks for three"},
        {4, NSD_BAD_ARGUMENT, {.vectors = 6}, "a multiple of 4"},
        {4, NSD_BAD_ARGUMENT, {.vectors = 64}, "too small for 64 vectors"},
        {4, NSD_BAD_ARGUMENT, {.smoother_steps = 1000}, "up to 100"},
    };
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++) {
        nsd_gauge *gauge = random_gauge((unsigned[]){4, 4, 4, cases[i].t}, 3);
        nsd_multigrid_options multigrid = cases[i].options;
        nsd_solver_options options = usual;
        nsd_solver *solver;
        multigrid.size = sizeof multigrid;
        options.multigrid = &multigrid;
        assert_fails(nsd_solver_create(*state, gauge, &options, &solver), cases[i].status,
                     cases[i].words);
        options.method = NSD_METHOD_AUTO;
        assert_int_equal(nsd_solver_create(*state, gauge, &options, &solver),
                         cases[i].status == NSD_UNSUPPORTED ? NSD_OK : cases[i].status);
        nsd_solver_destroy(solver);
        nsd_gauge_destroy(gauge);
    }
}

/* The trials are made so short that BiCGStab fails them. */
static nsd_solver *impatient_solver(nsd_device *device, const nsd_gauge *gauge,
                                    nsd_solver_options options)
{
    nsd_solver *solver;
    options.method = NSD_METHOD_AUTO;
    assert_ok(nsd_solver_create(device, gauge, &options, &solver));
    solver->trial_iterations = 3;
    return solver;
}

static void auto_turns_to_multigrid_only_when_it_is_slow(void **state)
{
    nsd_gauge *gauge = random_gauge((unsigned[]){4, 4, 4, 4}, 3);
    nsd_solver *solver = impatient_solver(*state, gauge, usual);
    solver->trial_iterations = 8;
    assert_finds_x(solver, gauge, gauge, &usual);
    assert_true(nsd_solver_get_info(solver)->iterations > 8);
    assert_null(nsd_solver_get_multigrid(solver));
    solver->trial_iterations = 3;
    assert_true(solve_and_time_setup(solver, gauge, &usual) > 0);
    assert_true(solve_and_time_setup(solver, gauge, &usual) == 0);
    solver->trial_iterations = 8;
    assert_ok(nsd_solver_set_gauge(solver, gauge));
    assert_finds_x(solver, gauge, gauge, &usual);
    assert_null(nsd_solver_get_multigrid(solver));
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
}

/* Far beyond the critical kappa only CG converges. */
static void auto_goes_on_where_multigrid_fails(void **state)
{
    nsd_gauge *gauge = random_gauge((unsigned[]){4, 4, 4, 4}, 3);
    nsd_solver_options options = usual;
    options.kappa = 0.6;
    options.csw = 0.1;
    options.tolerance = 1e-3;
    nsd_solver *solver = impatient_solver(*state, gauge, options);
    site_spinor *b = random_spinors(4 * 4 * 4 * 4, 1);
    assert_ok(nsd_solve(solver, b, b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    assert_true(nsd_solver_get_info(solver)->setup_seconds > 0);
    assert_int_equal(nsd_solver_get_info(solver)->method, NSD_METHOD_CG);
    assert_null(nsd_solver_get_multigrid(solver));
    free(b);
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
}

static void multigrid_keeps_within_the_memory(void **state)
{
    nsd_gauge *gauge = random_gauge((unsigned[]){4, 4, 4, 4}, 3);
    nsd_device *device = *state;
    nsd_solver *solver;
    const uint64_t before = nsd_device_bytes_in_use(device), budget = device->info.memory_bytes;
    assert_ok(nsd_solver_create(device, gauge, &usual, &solver));
    const uint64_t all = nsd_device_bytes_in_use(device) - before;
    const unsigned directions = solver->gcr.basis->capacity;
    nsd_solver_destroy(solver);

    device->info.memory_bytes = before + all * 9 / 10;
    assert_ok(nsd_solver_create(device, gauge, &usual, &solver));
    assert_true(solver->gcr.basis->capacity < directions);
    assert_finds_x(solver, gauge, gauge, &usual);
    nsd_solver_destroy(solver);

    device->info.memory_bytes = before + all * 7 / 10;
    assert_fails(nsd_solver_create(device, gauge, &usual, &solver), NSD_OUT_OF_MEMORY,
                 "multigrid needs");
    solver = impatient_solver(device, gauge, usual);
    assert_finds_x(solver, gauge, gauge, &usual);
    assert_int_equal(nsd_solver_get_info(solver)->method, NSD_METHOD_BICGSTAB);
    device->info.memory_bytes = budget;
    nsd_solver_destroy(solver);
    nsd_gauge_destroy(gauge);
}

static void the_command_takes_the_settings_and_reports_the_setup(void **state)
{
    (void)state;
    const char *solve = "$nearside solve --json --gauge random --lattice 4^4 --kappa 0.13 --csw 1";
    json_t *result = result_of(run_shell("%s --rhs 1 --method bicgstab", solve), 0);
    const double expected =
        json_real_value(json_array_get(json_object_get(result, "correlator"), 1));
    assert_true(number_at(result, "setup_seconds") == 0);
    result = result_of(run_shell("%s --rhs 1 --method multigrid --mg-block 2^4 --mg-vectors 4 "
                                 "--mg-passes 1 --mg-smoother 5",
                                 solve),
                       0);
    assert_near(json_real_value(json_array_get(json_object_get(result, "correlator"), 1)) /
                    expected,
                1, 1e-9);
    assert_string_equal(text_at(result, "method"), "multigrid");
    assert_true(number_at(result, "setup_seconds") > 0);
    assert_true(number_at(json_object_get(result, "multigrid"), "smoother_steps") == 5);
    assert_refused(run_shell("%s --mg-vectors 6", solve), 2, "a multiple of 4");
    assert_refused(run_shell("%s --mg-passes 2 --method cg", solve), 2, "--method multigrid");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_setup_serves_many_sources_and_nearby_masses),
        cmocka_unit_test(a_free_field_and_a_very_heavy_quark_are_solved),
        cmocka_unit_test(what_cannot_work_is_refused_with_its_cause),
        cmocka_unit_test(auto_turns_to_multigrid_only_when_it_is_slow),
        cmocka_unit_test(auto_goes_on_where_multigrid_fails),
        cmocka_unit_test(multigrid_keeps_within_the_memory),
        cmocka_unit_test(the_command_takes_the_settings_and_reports_the_setup),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
