/* `nearside solve` with its defaults, on a field that has a near-zero mode at this kappa. */
#include "tests/solve/correlators.h"

#include <string.h>

/* By a sparse-matrix solver written apart from this one. */
static const correlator expected = {
    16,
    {3.645116934e+02, 4.165996784e+02, 4.223677886e+02, 3.817060686e+02, 4.122947498e+02,
     4.583598693e+02, 5.352251304e+02, 5.221751957e+02, 3.697586167e+02, 2.377233406e+02,
     2.213926475e+02, 2.476868404e+02, 2.423647985e+02, 2.620994088e+02, 3.222962518e+02,
     3.342190320e+02}};

static void an_exceptional_field_holds_no_source_back(void **state)
{
    (void)state;
    const json_t *result =
        result_of(run_shell("$nearside solve --json '%s' --kappa 0.1425 --csw 1.57",
                            sample_path("light/b57_exceptional.nersc").chars),
                  0);
    assert_below(number_at(result, "true_residual"), 1.000001e-12);
    assert_below(disagreement(correlator_in(result), 1, expected), 1e-7);
    /* Refinement finds the low mode anew for each correction. That adds about 2,400 iterations to
     * the 4,300 of single precision, and to the 6,900 of half. */
    const char *precision = text_at(result, "iteration_precision");
    const bool refines_in_half = !has_fp64() && strcmp(precision, "half") == 0;
    assert_below(number_at(result, "iterations"), refines_in_half ? 10001 : 7001);

    const json_t *counts = json_object_get(result, "iterations_per_solve");
    size_t alike = 0;
    for (size_t j = 0; j < json_array_size(counts); j++)
        alike += json_equal(json_array_get(counts, j), json_array_get(counts, 0)) != 0;
    assert_in_range(alike, 1, 11);
}

int main(void)
{
    require_samples();
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_exceptional_field_holds_no_source_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
