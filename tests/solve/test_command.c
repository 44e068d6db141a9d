/* `nearside solve` as a user runs it. Lattices are 4^3 in space, so that few kernels are built. */
#include "tests/solve/correlators.h"
#include "tests/solve/plain_propagator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SOLVE "$nearside solve --json "
#define SMALL "--lattice 4^4 --kappa 0.12 "
#define RANKS (NSD_HAVE_MPI ? "$mpiexec -n 2" : "")

static const nsd_lattice lattice = {.size = sizeof lattice, .extent = {4, 4, 4, 8}};

enum {
    SITES = 4 * 4 * 4 * 8
};

static void cl2qcds_inverter_test_ref4(void **state)
{
    (void)state;
    static const correlator cl2qcd = {
        4,
        {1.83008474327911e-02, 3.14850262023767e-03, 7.81590667980677e-04, 3.14850262023767e-03}};
    static const char *const launchers[] = {"", RANKS};
    for (size_t i = 0; i < NSD_COUNT_OF(launchers); i++) {
        const program_run *run = run_shell(
            "%s " SOLVE "--gauge unit --lattice 4^4 --kappa 0.15 --boundary periodic --axis z",
            launchers[i]);
        assert_reproduces(*launchers[i] ? "two ranks" : "one rank",
                          correlator_in(result_of(run, 0)), 0.3 * 0.3 / 64, cl2qcd);
    }
}

/* U_mu(x) becomes G(x) U_mu(x) G(x + mu)^+, where G is the x link of another random field. */
static void save_transformed(uint64_t seed, const char *path)
{
    nsd_gauge *gauge = random_gauge(lattice.extent, seed),
              *other = random_gauge(lattice.extent, 99);
    site_links *u = links_of(gauge), *g = links_of(other);
    static site_links moved[SITES];
    for (size_t i = 0; i < (size_t)SITES * 4 * 81; i++) {
        const size_t site = i / 324, mu = i / 81 % 4, a = i / 27 % 3, b = i / 9 % 3, c = i / 3 % 3;
        const size_t ahead = plain_neighbour(lattice.extent, site, (int)mu, +1);
        moved[site][mu][a][i % 3] +=
            g[site][0][a][b] * u[site][mu][b][c] * conj(g[ahead][0][i % 3][c]);
    }
    nsd_gauge_destroy(gauge);
    assert_ok(nsd_gauge_create_from(&lattice, moved, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, &gauge));
    assert_ok(nsd_gauge_save(gauge, path, NULL));
    nsd_gauge_destroy(gauge);
    nsd_gauge_destroy(other);
    free(u);
    free(g);
}

static void a_gauge_transformation_changes_no_correlator(void **state)
{
    (void)state;
    save_transformed(3, "transformed");
    const program_run *run =
        run_shell(SOLVE "--lattice 4^3x8 --kappa 0.13 --csw 1.5 --source 1,2,3,5"
                        " --gauge random:3 transformed --gauge random:4");
    const correlator original = correlator_in(result_of(run, 0));
    assert_string_equal(text_at(result_of(run, 1), "gauge"), "transformed");
    assert_reproduces("transformed", correlator_in(result_of(run, 1)), 1, original);
    assert_below(1e-3, disagreement(correlator_in(result_of(run, 2)), 1, original));
}

static correlator small_correlator(const char *options)
{
    return correlator_in(result_of(run_shell(SOLVE "--lattice 4^4 %s", options), 0));
}

static void equivalent_requests_agree(void **state)
{
    (void)state;
    static const char *const requests[] = {
        "--mass 1/6",
        "--kappa 1.2d-1 --method cg --max-iterations 1e3",
        "--kappa .12 --rhs 1",
        "--kappa .12 --rhs 4",
        "--kappa .12 --blas clblast",
        "--kappa .12 --placement sides",
        "--kappa .12 --placement partitions --grid 1x1x1x2",
    };
    const correlator expected = small_correlator("--kappa 0.12");
    for (size_t i = 0; i < NSD_COUNT_OF(requests); i++)
        assert_below(disagreement(small_correlator(requests[i]), 1, expected), 1e-9);
    if (has_fp64())
        assert_below(disagreement(small_correlator("--kappa .12 --method cg --precision double"), 1,
                                  expected),
                     1e-9);
}

static void a_twist_of_pi_changes_the_boundarys_sign(void **state)
{
    (void)state;
    const correlator antiperiodic = small_correlator("--kappa .12 --csw 1");
    const correlator twisted =
        small_correlator("--kappa .12 --csw 1 --boundary periodic --twist 0,0,0,1");
    const correlator periodic = small_correlator("--kappa .12 --csw 1 --twist 0,0,0,1");
    assert_below(disagreement(twisted, 1, antiperiodic), 1e-9);
    assert_below(1e-4, disagreement(periodic, 1, antiperiodic));
}

/* NaN where it is null. */
static double mass_at(const json_t *result, unsigned n)
{
    const json_t *mass = json_array_get(json_object_get(result, "effective_mass"), n);
    assert_that(json_is_number(mass) || json_is_null(mass), "no mass at %u", n);
    return json_is_null(mass) ? NAN : json_number_value(mass);
}

static void the_effective_mass_suits_the_boundary(void **state)
{
    (void)state;
    const json_t *result = result_of(run_shell(SOLVE "--lattice 4^3x8 --kappa 0.12"), 0);
    correlator c = correlator_in(result);
    assert_true(isnan(mass_at(result, 0)) && *text_at(result, "effective_mass_reason"));
    for (unsigned n = 1; n < 8; n++)
        assert_near(2 * cosh(mass_at(result, n)) * c.at[n] / (c.at[n - 1] + c.at[(n + 1) % 8]), 1,
                    1e-12);

    /* n = 0, 1, 2 are t = 5, 6, 7, and the rest are t = 0 to 4. */
    result = result_of(
        run_shell(SOLVE "--lattice 4^3x8 --kappa 0.12 --boundary dirichlet --source 0,0,0,5"), 0);
    c = correlator_in(result);
    assert_true(isnan(mass_at(result, 2)) && isnan(mass_at(result, 3)));
    assert_near(mass_at(result, 1), log(c.at[1] / c.at[2]), 1e-12);
    assert_near(mass_at(result, 4), log(c.at[4] / c.at[3]), 1e-12);
    assert_true(mass_at(result, 0) > 0 && mass_at(result, 7) > 0);
}

/* The z links from z = 2 are zero, so n = 0, 1 lie ahead of the source and n = 3, 2 behind it. */
static void an_open_boundary_counts_only_along_its_own_axis(void **state)
{
    (void)state;
    nsd_gauge *gauge = random_gauge(lattice.extent, 3);
    site_links *u = links_of(gauge);
    nsd_gauge_destroy(gauge);
    for (size_t site = 0; site < SITES; site++)
        if (site / 16 % 4 == 2)
            memset(u[site][2], 0, sizeof u[site][2]);
    assert_ok(nsd_gauge_create_from(&lattice, u, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, &gauge));
    assert_ok(nsd_gauge_save(gauge, "open", NULL));
    nsd_gauge_destroy(gauge);
    free(u);

    const json_t *result = result_of(run_shell(SOLVE "open --kappa 0.12"), 0);
    assert_string_equal(text_at(result, "effective_mass_form"), "cosh");
    result = result_of(run_shell(SOLVE "open --kappa 0.12 --axis z --source 0,0,1,0"), 0);
    const correlator c = correlator_in(result);
    assert_true(isnan(mass_at(result, 1)) && isnan(mass_at(result, 2)));
    assert_near(mass_at(result, 0), log(c.at[0] / c.at[1]), 1e-12);
    assert_near(mass_at(result, 3), log(c.at[3] / c.at[2]), 1e-12);
}

static void a_saved_propagator_gives_the_printed_correlator(void **state)
{
    (void)state;
    const nsd_box all = {{0}, {4, 4, 4, 8}};
    const json_t *result =
        result_of(run_shell("%s " SOLVE
                            "--lattice 4^3x8 --kappa 0.12 --source 1,2,3,6 --axis y --save s.prop",
                            RANKS),
                  0);
    plain_propagator saved = read_propagator("s.prop");
    correlator by_y = {.count = 4}, from_source = by_y, sources = {.count = 8};
    assert_int_equal(saved.pairs, 12);
    assert_milc_reads(&saved, 0);
    assert_contains(saved.info, "kappa 0.12, csw 0, antiperiodic");
    for (unsigned pair = 0; pair < 12; pair++) {
        assert_true(saved.source[pair].sites[1 + 4 * (2 + 4 * (3 + 4 * 6))][pair % 4][pair / 4] ==
                    1);
        add_slices(&sources, saved.source[pair].sites, &all, 3);
        add_slices(&by_y, saved.solution[pair].sites, &all, 1);
    }
    assert_true(sources.at[6] == 12);
    for (unsigned n = 0; n < 4; n++)
        from_source.at[n] = by_y.at[(n + 2) % 4];
    assert_below(disagreement(correlator_in(result), 1, from_source), 1e-13);
    free_propagator(&saved);
}

static const json_t *entry(const program_run *run, size_t index)
{
    return json_array_get(json_object_get(run->document, "results"), index);
}

static void assert_no_result(const json_t *result, const char *words)
{
    static const char *const figures[] = {"correlator", "iterations", "true_residual", "seconds"};
    for (size_t i = 0; i < NSD_COUNT_OF(figures); i++)
        assert_true(json_is_null(json_object_get(result, figures[i])));
    assert_true(json_is_false(json_object_get(result, "converged")));
    assert_contains(text_at(result, "correlator_reason"), words);
}

static void a_bad_configuration_costs_only_its_own_result(void **state)
{
    (void)state;
    const program_run *run = run_shell(
        "mkdir out && for n in 1 4; do $nearside gauge random:$n --lattice 4^3x8 --write conf.$n; "
        "done >/dev/null && head -c 9000 conf.1 >conf.2 && "
        "$nearside gauge unit --lattice 4^4 --write conf.3 >/dev/null && "
        "%s " SOLVE "--kappa 0.12 --source 0,0,0,7 --save out conf.*",
        RANKS);
    assert_int_equal(run->status, 1);
    assert_no_result(entry(run, 1), "conf.2: ");
    assert_no_result(entry(run, 2), "conf.3: --source 0,0,0,7 is outside");
    assert_below(1e-3, disagreement(correlator_in(entry(run, 0)), 1, correlator_in(entry(run, 3))));
    assert_contains(run->err, "nearside: conf.2: ");
    assert_contains(run->err, "nearside: 2 of 4 configurations");
    assert_string_equal(run_shell("ls out")->out, "conf.1.prop\nconf.4.prop\n");
}

static void an_unconverged_solve_is_no_success(void **state)
{
    (void)state;
    const program_run *run =
        run_shell(SOLVE SMALL "random --save older >/dev/null && cp older kept.prop && " SOLVE SMALL
                              "random --max-iterations 2 --save kept.prop");
    assert_refused(run, 1, "solves 1-12 of 12");
    assert_no_result(entry(run, 0), "iteration");
    assert_string_equal(run_shell("cat kept.prop* | cmp - older && echo older")->out, "older\n");

    run = run_shell("$nearside solve " SMALL "random --tolerance 1e-30 --rhs 1");
    assert_refused(run, 1, "solve 1 of 12");
    assert_string_equal(run->out, "");
    assert_refused(run_shell(SOLVE "--kappa 0.1 absent.ildg"), 1, "absent.ildg");
}

/* No device is named "none", so these show that nothing was opened first. */
static void wrong_requests_are_refused_before_any_work(void **state)
{
    (void)state;
    static const struct {
        const char *options;
        int status;
        const char *words;
    } cases[] = {
        {"", 2, "--kappa or --mass"},
        {"--kappa 0.1 --mass 1", 2, "not both"},
        {"--kappa nan", 2, "give a number"},
        {"--kappa 0,125", 2, "give a number"},
        {"--kappa -0.1", 2, "above 0"},
        {"--mass -4", 2, "above -4"},
        {SMALL "--csw 1/0", 2, "--csw"},
        {SMALL "--tolerance 0", 2, "between 0 and 1"},
        {SMALL "--max-iterations 2.5", 2, "whole number"},
        {SMALL "--source 0,0,0", 2, "4 numbers"},
        {SMALL "--source 0,0,-1,0", 2, "count from 0"},
        {SMALL "--source 0,0,0,4", 2, "outside the 4x4x4x4"},
        {SMALL "--precision quad", 2, "mixed|double"},
        {SMALL "--precision half --blas clblast", 2, "half"},
        {SMALL "--rhs 5", 2, "1|2|3|4|6|12"},
        {"--kappa 0.12 --lattice 4x4x4x5", 2, "even"},
        {SMALL "unit random:x", 2, "seed"},
        {SMALL "--save-precision single", 2, "--save FILE"},
        {SMALL "unit random --save one.prop", 2, "{name}"},
        {SMALL "a/conf b/conf --save .", 2, "a/conf and b/conf"},
        {SMALL "input --save ./input", 2, "overwrite the configuration"},
        {SMALL "--save k{kapa}.prop", 2, "unknown placeholder {kapa}"},
        {SMALL "--save 'q{kappa'", 2, "unknown placeholder {kappa;"},
        {SMALL "--save 'qkappa}'", 2, "unknown placeholder };"},
        {SMALL "--save absent/x.prop", 1, "cannot write absent/x.prop"},
        {SMALL "a/conf b/conf --save {name}-{index}", 1, "no OpenCL device"},
    };
    assert_int_equal(run_shell("touch input")->status, 0);
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++)
        assert_refused(run_shell(SOLVE "--device none %s", cases[i].options), cases[i].status,
                       cases[i].words);
}

static void replacing_another_propagator_is_announced(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"unit", NULL},
        {"unit --tolerance 1e-6", NULL},
        {"unit --source 0,0,0,1", "k0.12.0, a propagator of another operator or source"},
        {"unit --source 0,0,0,1 --boundary periodic", "another operator or source"},
        {"random --source 0,0,0,1 --boundary periodic", "another gauge field"},
    };
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++) {
        const program_run *run = run_shell(SOLVE SMALL "%s --save k{kappa}.{index}", cases[i][0]);
        assert_string_equal(text_at(result_of(run, 0), "saved"), "k0.12.0");
        if (cases[i][1])
            assert_refused(run, 0, cases[i][1]);
        else
            assert_null(strstr(run->err, "nearside: "));
    }
}

/* The limit on file sizes stands for a full disk. The first run compiles the kernels. */
static void a_failure_to_save_keeps_the_correlator(void **state)
{
    (void)state;
    static const char line[] =
        "mkdir -p full; ulimit -f %s; " SOLVE "--lattice 4^3x8 --kappa 0.12 --save full %s";
    const correlator expected = correlator_in(result_of(run_shell(line, "unlimited", "unit"), 0));
    const program_run *run = run_shell(line, "1024", "unit");
    assert_refused(run, 1, "the propagator is not saved: cannot write");
    assert_below(disagreement(correlator_in(entry(run, 0)), 1, expected), 1e-12);
    assert_true(json_is_null(json_object_get(entry(run, 0), "saved")));
    assert_contains(text_at(entry(run, 0), "saved_reason"), "unit.prop");

    run = run_shell(line, "1024", "random unit");
    assert_int_equal(run->status, 1);
    assert_contains(run->err, "2 of 2 propagators are not saved");
    assert_below(disagreement(correlator_in(entry(run, 1)), 1, expected), 1e-12);
    assert_string_equal(run_shell("ls full")->out, "unit.prop\n");
}

static void ignored_values_and_a_made_up_field_are_announced(void **state)
{
    (void)state;
    const program_run *run = run_shell(SOLVE SMALL "unit --kappa 0.1");
    assert_refused(run, 0, "--kappa is given more than once; only the last value, '0.1', counts");
    assert_true(number_at(result_of(run, 0), "kappa") == 0.1);
    assert_true(json_is_false(json_object_get(result_of(run, 0), "gauge_made_up")));
    run = run_shell("%s " SOLVE SMALL "unit --source 1,1,1,1 --source 0,0,0,2", RANKS);
    assert_refused(run, 0, "'0,0,0,2', counts");

    run = run_shell(SOLVE SMALL);
    assert_refused(run, 0, "WARNING: no gauge field was given");
    assert_true(json_is_true(json_object_get(result_of(run, 0), "gauge_made_up")));
    assert_contains(run_shell("$nearside solve " SMALL)->out, "MADE UP");
}

static void a_long_history_is_thinned_and_plotted(void **state)
{
    (void)state;
    const json_t *result =
        result_of(run_shell(SOLVE "--lattice 4^4 --kappa 0.24 --method cg | tee result.json"), 0);
    const json_t *iterations = json_object_get(result, "history_iterations");
    const size_t count = json_array_size(iterations);
    const double last = json_number_value(json_array_get(iterations, count - 1));
    assert_true(count > 50 && count <= 200 && last > 200);
    assert_true(12 * last >= number_at(result, "iterations"));
    assert_int_equal(json_array_size(json_object_get(result, "history_residuals")), count);

    const char *page = run_shell("$nearside report result.json --output -")->out;
    assert_contains(page, "<figcaption>Pion correlator");
    assert_contains(page, "<figcaption>Residual of the longest solve");
    assert_contains(run_shell("$nearside solve " SMALL)->out, "n = 0 is the source's slice");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cl2qcds_inverter_test_ref4),
        cmocka_unit_test(a_gauge_transformation_changes_no_correlator),
        cmocka_unit_test(equivalent_requests_agree),
        cmocka_unit_test(a_twist_of_pi_changes_the_boundarys_sign),
        cmocka_unit_test(the_effective_mass_suits_the_boundary),
        cmocka_unit_test(an_open_boundary_counts_only_along_its_own_axis),
        cmocka_unit_test(a_saved_propagator_gives_the_printed_correlator),
        cmocka_unit_test(a_bad_configuration_costs_only_its_own_result),
        cmocka_unit_test(an_unconverged_solve_is_no_success),
        cmocka_unit_test(wrong_requests_are_refused_before_any_work),
        cmocka_unit_test(replacing_another_propagator_is_announced),
        cmocka_unit_test(a_failure_to_save_keeps_the_correlator),
        cmocka_unit_test(ignored_values_and_a_made_up_field_are_announced),
        cmocka_unit_test(a_long_history_is_thinned_and_plotted),
    };
    if (chdir(scratch_path("").chars) != 0)
        return EXIT_FAILURE;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
