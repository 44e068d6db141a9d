/* Means over configurations: the library's, and the report's. */
#include "host/runtime/system.h"
#include "tests/report/fixtures.h"

#include <nearside/correlator.h>

#include <math.h>

/* Each configuration has the same shape and its own amplitude, which cancels in the mass. The
 * jackknife error of a mean is its usual standard error. */
static void a_common_factor_leaves_the_mass_exact(void **state)
{
    (void)state;
    enum {
        COUNT = 7,
        SLICES = 8
    };
    double correlators[COUNT][SLICES], sum = 0, squares = 0;
    nsd_slice_average averages[SLICES];
    for (int i = 0; i < COUNT; i++) {
        const double amplitude = 2 + nsd_random_at(1, (uint64_t)i);
        sum += amplitude;
        squares += amplitude * amplitude;
        for (int n = 0; n < SLICES; n++)
            correlators[i][n] = amplitude * cosh(0.4 * (n - 4));
    }
    assert_ok(nsd_average_correlators(*correlators, COUNT, SLICES, 0, averages));
    assert_near(averages[4].correlator, sum / COUNT, 1e-14);
    assert_near(averages[4].correlator_error,
                sqrt((squares - sum * sum / COUNT) / (COUNT - 1) / COUNT), 1e-14);
    assert_true(isnan(averages[0].mass));
    for (int n = 1; n < SLICES; n++) {
        assert_near(averages[n].mass, 0.4, 1e-13);
        assert_below(averages[n].mass_error, 1e-13);
    }
    assert_fails(nsd_average_correlators(*correlators, 1, SLICES, 0, averages), NSD_BAD_ARGUMENT,
                 "two configurations");
}

/* With two configurations the error is half the difference of their own masses, 1 and 3. */
static void the_jackknife_of_two(void **state)
{
    (void)state;
    const double correlators[] = {1, exp(-1), 1, exp(-3)};
    nsd_slice_average averages[2];
    assert_ok(nsd_average_correlators(correlators, 2, 2, 2, averages));
    assert_near(averages[0].mass, -log((exp(-1) + exp(-3)) / 2), 1e-14);
    assert_near(averages[0].mass_error, 1, 1e-14);
}

#define ROW(gauge, kappa, more) "{'gauge': '" gauge "', 'kappa': " kappa ", " more "}"
#define SOLVED(gauge, kappa, source, plaquette, first)                                             \
    ROW(gauge, kappa,                                                                              \
        "'lattice': [8, 8, 8, 4], 'source': [0, 0, 0, " source "], 'plaquette': " plaquette        \
        ", 'correlator': [" first ", 2, 1, 2]")

/* At kappa 0.1, a gives 10 and b, with two sources, 14. Neither the repeat of a nor d counts. */
static void configurations_are_averaged_across_files(void **state)
{
    (void)state;
    // clang-format off
    write_results("a.json", "'command': 'solve'",
                  SOLVED("a", "0.1", "0", "0.55", "10") "," SOLVED("a", "0.2", "0", "0.55", "99") ","
                  SOLVED("b", "0.1", "0", "0.56", "13") "," ROW("d", "0.1", "'correlator': null"), "");
    write_results("b.json", "'command': 'solve'",
                  SOLVED("./a", "0.1", "0", "0.55", "10") "," SOLVED("b", "0.1", "1", "0.56", "15") ","
                  SOLVED("c", "0.2", "0", "0.65", "99"), "");
    // clang-format on
    const char *page = page_of("a.json b.json");
    assert_contains(page, "<figcaption>Mean pion correlator");
    assert_contains(page, "kappa 0.1: 2 configurations");
    assert_contains(page, "0<td class=n>12 ± 2<td class=n>–");
    assert_contains(page, "1<td class=n>2 ± 0<td class=n>1.84725 ± 0.16");
    assert_contains(page, "standard error");
    assert_contains(page, "kappa 0.1: 1 more configuration gave no result");
    assert_contains(page, "kappa 0.2: the plaquettes run from 0.55 to 0.65");
    assert_int_equal(occurrences(page, "the plaquettes run") + occurrences(page, "gave no"), 2);

    write_results("c.json", "'command': 'solve'", SOLVED("a", "0.1", "0", "0.55", "10"), "");
    assert_int_equal(occurrences(page_of("c.json c.json"), "Ensemble"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_common_factor_leaves_the_mass_exact),
        cmocka_unit_test(the_jackknife_of_two),
        cmocka_unit_test(configurations_are_averaged_across_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
