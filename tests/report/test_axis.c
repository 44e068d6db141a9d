/* Axes end on round numbers, and no value breaks one. */
#include "bench/report/axis.h"
#include "tests/support/support.h"

#include <float.h>
#include <math.h>

static plot_axis fitted(double a, double b, bool logarithmic)
{
    plot_axis axis = {0};
    axis_include(&axis, a);
    axis_include(&axis, b);
    axis_fit(&axis, logarithmic);
    return axis;
}

static phrase labels_of(plot_axis axis)
{
    phrase labels = {0};
    for (size_t i = 0; i < axis.tick_count; i++)
        labels = phrase_of("%s%s%s", labels.chars, i ? " " : "", tick_text(&axis, i).chars);
    return labels;
}

static void ticks_are_round(void **state)
{
    (void)state;
    assert_string_equal(labels_of(fitted(0, 3027, false)).chars, "0 1,000 2,000 3,000 4,000");
    assert_string_equal(labels_of(fitted(0, 13500, false)).chars, "0 5k 10k 15k");
    assert_string_equal(labels_of(fitted(-0.3, 0.1, false)).chars, "−0.3 −0.2 −0.1 0 0.1");
    assert_string_equal(labels_of(fitted(3, 40, true)).chars, "2 5 10 20 50");
    assert_string_equal(labels_of(fitted(30, 3027, true)).chars, "10 100 1k 10k");
    assert_string_equal(labels_of(fitted(2e-12, 1, true)).chars, "1e−12 1e−9 1e−6 0.001 1");
}

static void a_sweep_over_sizes_has_binary_labels(void **state)
{
    (void)state;
    const plot_axis sizes = {
        .low = 512, .high = 0x1p49, .ticks = {512, 4096, 3 << 20, 128e6, 0x1p49}, .tick_count = 5};
    assert_string_equal(labels_of(sizes).chars, "512 4Ki 3Mi 128M 512Ti");
}

static void places_are_proportional(void **state)
{
    (void)state;
    const plot_axis linear = fitted(0, 40, false), logarithmic = fitted(1, 10000, true);
    assert_near(axis_percent(&linear, 10), 25, 1e-9);
    assert_near(axis_percent(&logarithmic, 1000), 75, 1e-9);
    assert_true(axis_shows(&linear, 0) && !axis_shows(&logarithmic, 0));
}

static void check_axis(double a, double b, bool logarithmic)
{
    const plot_axis axis = fitted(a, b, logarithmic);
    assert_that(axis.tick_count >= 2 && axis.tick_count <= MAX_TICKS, "%zu ticks for %g and %g",
                axis.tick_count, a, b);
    for (size_t i = 1; i < axis.tick_count; i++) {
        assert_true(isfinite(axis.ticks[i]) && axis.ticks[i] > axis.ticks[i - 1]);
        assert_string_not_equal(tick_text(&axis, i).chars, tick_text(&axis, i - 1).chars);
    }
    assert_below(fabs(axis_percent(&axis, a) - 50), 50.001);
}

static void any_values_make_an_axis(void **state)
{
    (void)state;
    static const double values[] = {0,    1,       1 + 1e-12, -1,       -7e5,     1e-20, 999.99999,
                                    1e15, DBL_MAX, -DBL_MAX,  4.9e-324, INFINITY, NAN};
    for (size_t i = 0; i < NSD_COUNT_OF(values); i++)
        for (size_t j = 0; j < NSD_COUNT_OF(values); j++) {
            check_axis(values[i], values[j], false);
            check_axis(values[i], values[j], true);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ticks_are_round),
        cmocka_unit_test(a_sweep_over_sizes_has_binary_labels),
        cmocka_unit_test(places_are_proportional),
        cmocka_unit_test(any_values_make_an_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
