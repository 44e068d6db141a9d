/* `nearside solve` on other codes' configurations, against their results. */
#include "tests/solve/correlators.h"

static const json_t *solved(const char *launcher, const char *sample, const char *options)
{
    const json_t *result = result_of(run_shell("%s $nearside solve --json --gauge '%s' %s",
                                               launcher, sample_path(sample).chars, options),
                                     0);
    assert_below(number_at(result, "true_residual"), 1.000001e-12);
    return result;
}

static void assert_on_one_rank_and_two(const char *sample, const char *options, double factor,
                                       correlator expected)
{
    assert_reproduces("one rank", correlator_in(solved("", sample, options)), factor, expected);
    if (NSD_HAVE_MPI)
        assert_reproduces("two ranks", correlator_in(solved("$mpiexec -n 2", sample, options)),
                          factor, expected);
}

static void cl2qcds_inverter_test_ref5(void **state)
{
    (void)state;
    assert_on_one_rank_and_two("gauge/cl2qcd_conf.00200.ildg",
                               "--kappa 0.15 --boundary periodic --axis z", 0.3 * 0.3 / 64,
                               (correlator){4,
                                            {2.23946028664745e-02, 2.05485346957700e-03,
                                             6.96566865496375e-04, 2.17148162775779e-03}});
}

static void a_sparse_matrix_solvers_clover_result(void **state)
{
    (void)state;
    assert_on_one_rank_and_two(
        "gauge/milc_l4448.milc", "--kappa 0.125 --csw 1.2", 1,
        (correlator){8,
                     {1.61096954668869e+01, 1.12195530221659e+00, 1.94460680288449e-01,
                      4.58174589691980e-02, 1.99023769674856e-02, 3.61210983058532e-02,
                      1.60620026586441e-01, 1.01975788728106e+00}});
}

/* Nothing crosses the open boundary, so the correlator falls all the way to it on both sides. */
static void clover_converges_with_an_open_boundary(void **state)
{
    (void)state;
    const json_t *result =
        solved("", "gauge/hirep_ob_L8T8.openqcd", "--kappa 0.1 --csw 1.1329 --source 0,0,0,1");
    const correlator found = correlator_in(result);
    for (unsigned n = 0; n < 6; n++)
        assert_below(found.at[n + 1], found.at[n]);
    assert_below(found.at[7], found.at[0]);
    assert_string_equal(text_at(result, "effective_mass_form"), "log");
}

int main(void)
{
    require_samples();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cl2qcds_inverter_test_ref5),
        cmocka_unit_test(a_sparse_matrix_solvers_clover_result),
        cmocka_unit_test(clover_converges_with_an_open_boundary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
