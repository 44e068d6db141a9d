/* `nearside dslash` and the lattice experiments, as a user runs them. */
#include "tests/support/program.h"

#include <string.h>

#define DSLASH "$nearside dslash --quick --json "

static const json_t *checked(const program_run *run, double limit)
{
    const json_t *result = result_of(run, 0);
    assert_below(number_at(result, "error"), limit);
    return result;
}

static void a_file_gives_every_figure(void **state)
{
    (void)state;
    const test_path file = scratch_path("field.ildg");
    const program_run *run = run_shell(
        "$nearside gauge random:5 --lattice 6x4x10x2 --write '%s' >&2 && " DSLASH "--gauge '%s'",
        file.chars, file.chars);
    const json_t *result = checked(run, 1e-5);
    const double seconds = number_at(result, "seconds"), norm2 = number_at(result, "norm2");
    assert_near(number_at(result, "gflops") * seconds, 1320e-9 * 240, 1e-12);
    const double floor_seconds = 240 * number_at(result, "bytes_per_site") /
                                 (1e9 * number_at(result, "copy_gigabytes_per_second"));
    assert_near(number_at(result, "roofline") * seconds / floor_seconds, 1, 1e-9);
    assert_string_equal(text_at(result, "precision"), "single");
    assert_true(*text_at(result, "joules_per_site_reason"));

    result = checked(run_shell(DSLASH "--gauge random:5 --lattice 6,4,10,2"), 1e-5);
    assert_true(number_at(result, "norm2") == norm2);
    assert_contains(run_shell("$nearside dslash --quick --lattice 2^4")->out, "GFLOP/s");
}

static void device_memory_is_close_to_the_fields(void **state)
{
    (void)state;
    const json_t *result = checked(run_shell(DSLASH "--lattice 18^3x26 --links 12"), 1e-5);
    const double fields = 18 * 18 * 18 * 26 * (4 * 12 + 24) * 4.0;
    assert_below(number_at(result, "device_bytes"), 1.2 * fields);
}

static double norm2_of(const char *launcher, const char *options)
{
    const program_run *run = run_shell("%s " DSLASH "--lattice 12x6x6x6 --precision %s %s",
                                       launcher, has_fp64() ? "double" : "single", options);
    return number_at(checked(run, has_fp64() ? 1e-13 : 1e-5), "norm2");
}

static void norm2_is_the_same_however_it_is_placed(void **state)
{
    (void)state;
    static const char *const halves[] = {"2x1x1x1", "1x2x1x1", "1x1x2x1", "1x1x1x2"};
    static const char *const quarters[] = {"--grid 2x2x1x1", "--grid 1x1x2x2", "--placement sides"};
    const double expected = norm2_of("", "--placement off"), limit = has_fp64() ? 1e-12 : 1e-7;
    assert_near(norm2_of("", "--placement sides") / expected, 1, limit);
    for (size_t i = 0; i < NSD_COUNT_OF(halves); i++) {
        char options[64];
        snprintf(options, sizeof options, "--placement partitions --grid %s", halves[i]);
        assert_near(norm2_of("", options) / expected, 1, limit);
        if (NSD_HAVE_MPI)
            assert_near(norm2_of("$mpiexec -n 2", strstr(options, "--grid")) / expected, 1, limit);
    }
    for (size_t i = 0; NSD_HAVE_MPI && i < NSD_COUNT_OF(quarters); i++)
        assert_near(norm2_of("$mpiexec -n 4", quarters[i]) / expected, 1, limit);
    if (NSD_HAVE_MPI)
        assert_near(norm2_of("", "--self-exchange zt") / expected, 1, limit);
}

static void wrong_requests_name_the_way_out(void **state)
{
    (void)state;
    assert_refused(run_shell(DSLASH "--lattice 4x4x4x5"), 2, "even");
    assert_refused(run_shell(DSLASH "--precision quad"), 2, "double|single");
    assert_refused(run_shell(DSLASH "--self-exchange w"), 2, "letters of 'xyzt'");
    assert_refused(run_shell(DSLASH "--partitions 2 --placement sides"), 2, "--partitions");
    assert_refused(run_shell(DSLASH "--lattice 6^4 --partitions 2 --grid 2x1x1x1"), 2, "1x2x1x1");
    assert_refused(run_shell(DSLASH "--lattice 512^4"), 1, "memory");
    assert_refused(run_shell(DSLASH "--gauge /no/such/file"), 1, "/no/such/file");
    if (!NSD_HAVE_MPI)
        return;
    assert_refused(run_shell("$mpiexec -n 2 " DSLASH "--lattice 6^4 --grid 2x1x1x1"), 2,
                   "valid grids: 1x1x1x2 1x1x2x1 1x2x1x1");
    assert_refused(
        run_shell("$mpiexec -n 1 " DSLASH "--lattice 6^4 : -n 1 " DSLASH "--device none"), 1,
        "rank 1: no OpenCL device");
}

/* Every row was checked, or says why it has no value. */
static void assert_rows_are_honest(const program_run *run)
{
    for (size_t i = 0; i < json_array_size(json_object_get(run->document, "results")); i++) {
        const json_t *row = result_of(run, i);
        if (json_is_null(json_object_get(row, "value")))
            assert_true(*text_at(row, "reason"));
        else
            assert_that(json_is_true(json_object_get(row, "verified")), "%s", text_at(row, "name"));
    }
}

static void the_experiments_run(void **state)
{
    (void)state;
    const program_run *run = run_shell("$nearside bench dslash --quick --json --only single-12/");
    assert_rows_are_honest(run);
    assert_true(number_at(result_named(run, "dslash/form/single-12/8x8x8x16"), "ratio") > 0);

    run = run_shell("$nearside bench solve --quick --json --only solve/cg");
    assert_rows_are_honest(run);
    assert_true(number_at(result_named(run, "solve/cg-iteration"), "cost") > 0);
    run = run_shell("$nearside bench solve --quick --json --only bicgstab");
    assert_rows_are_honest(run);
    if (has_fp64())
        assert_below(number_at(result_named(run, "solve/bicgstab-vs-cg"), "true_residual"), 1e-10);

    run = run_shell("$nearside bench locality --quick --json");
    assert_rows_are_honest(run);
    result_named(run, "locality/sides");
    const json_t *cut = result_named(run, "locality/dslash/8x8x8x16/partitions");
    assert_true(number_at(cut, "halo_ratio") == 2.0 / 8 &&
                number_at(cut, "surface_ratio") == 2.0 / 8);

    run = run_shell("$nearside bench partition --quick --json");
    assert_rows_are_honest(run);
    assert_true(number_at(result_named(run, "partition/isolation"), "value") > 0);
    if (!NSD_HAVE_MPI)
        return;
    assert_true(number_at(result_named(run, "partition/halo/latency"), "value") > 0);
    assert_true(number_at(result_named(run, "partition/self-exchange"), "halo_bytes") == 512 * 48);
    run = run_shell("$mpiexec -n 2 $nearside bench partition --quick --json");
    assert_rows_are_honest(run);
    assert_true(number_at(result_named(run, "partition/scaling/weak"), "communication_seconds") >
                0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_gives_every_figure),
        cmocka_unit_test(device_memory_is_close_to_the_fields),
        cmocka_unit_test(norm2_is_the_same_however_it_is_placed),
        cmocka_unit_test(wrong_requests_name_the_way_out),
        cmocka_unit_test(the_experiments_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
