/* The command line's contract: help, exit statuses, one-line errors, and values as typed. */
#include "host/cli/parse.h"
#include "tests/support/program.h"

static void help_and_version_succeed(void **state)
{
    (void)state;
    const program_run *run = run_shell("$nearside --help");
    assert_int_equal(run->status, 0);
    assert_contains(run->out, "devices");
    assert_contains(run_shell("$nearside devices --help")->out, "--json");
    assert_contains(run_shell("$nearside help solve")->out, "--kappa");
    assert_contains(run_shell("$nearside --version")->out, nsd_version());
    assert_contains(run_shell("$nearside bench --help")->out, "[all|bandwidth|dslash|");
}

/* With these variables and no launcher behind them, starting MPI fails. */
static void help_needs_no_mpi(void **state)
{
    (void)state;
    assert_contains(run_shell("PMI_SIZE=2 PMI_RANK=0 $nearside solve --help")->out, "--kappa");
    const program_run *second = run_shell("PMI_SIZE=2 PMI_RANK=1 $nearside --help");
    assert_int_equal(second->status, 0);
    assert_string_equal(second->out, "");
}

static void wrong_usage_exits_with_2(void **state)
{
    (void)state;
    assert_refused(run_shell("$nearside"), 2, "no command");
    assert_refused(run_shell("$nearside frobnicate"), 2, "'frobnicate'");
    assert_refused(run_shell("$nearside devices --colour"), 2, "'--colour'");
    assert_refused(run_shell("$nearside devices -qx"), 2, "'-q'");
    assert_refused(run_shell("$nearside devices --device"), 2, "needs a value");
    assert_refused(run_shell("$nearside devices --json=1"), 2, "takes no value");
    assert_refused(run_shell("$nearside devices extra"), 2, "'extra'");
}

static void devices_are_listed_with_their_context(void **state)
{
    (void)state;
    const program_run *run = run_shell("$nearside devices --json");
    assert_true(*text_at(result_of(run, 0), "name"));
    assert_contains("cpu gpu other", text_at(result_of(run, 0), "type"));
    assert_true(number_at(run->document, "schema") == 1);
    const json_t *context = json_object_get(run->document, "context");
    assert_string_equal(text_at(context, "version"), nsd_version());
    assert_true(number_at(context, "ranks") == 1);
}

static void missing_devices_are_explained(void **state)
{
    (void)state;
    assert_refused(run_shell("$nearside devices --device no-such-thing"), 1, "'no-such-thing'");
    assert_refused(run_shell("NEARSIDE_DEVICE=63 $nearside devices"), 1, "'63'");
    assert_refused(
        run_shell("unset OCL_ICD_FILENAMES; OCL_ICD_VENDORS=/nonexistent $nearside devices"), 1,
        "no OpenCL platform");
}

static void a_full_disk_is_a_failure(void **state)
{
    (void)state;
    assert_refused(run_shell("$nearside devices --json >/dev/full"), 1, "standard output");
}

static void lattices_read_as_people_type_them(void **state)
{
    (void)state;
    static const char *const good[] = {"32x32x32x64", "32,32,32,64", "32^3x64",   "32X32X32X64",
                                       "32 32 32 64", "32.32.32.64", "32^3 x 64", "32x32^2*64"};
    static const char *const bad[] = {"",        "32",       "8x8x8",    "8x8x8x8x8",
                                      "8^5",     "8x8x8x",   "8x8x8x0",  "8x8x8x-8",
                                      "8^0x8^4", "8xx8x8x8", "8x8x8x8q", "8x8x8x4294967304"};
    const unsigned expected[4] = {32, 32, 32, 64};
    for (size_t i = 0; i < NSD_COUNT_OF(good); i++) {
        unsigned extent[4] = {0};
        assert_ok(parse_extent("lattice", good[i], extent));
        assert_memory_equal(extent, expected, sizeof expected);
    }
    for (size_t i = 0; i < NSD_COUNT_OF(bad); i++) {
        unsigned extent[4];
        assert_fails(parse_extent("lattice", bad[i], extent), NSD_BAD_ARGUMENT, "--lattice");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(help_and_version_succeed),
        cmocka_unit_test(help_needs_no_mpi),
        cmocka_unit_test(wrong_usage_exits_with_2),
        cmocka_unit_test(devices_are_listed_with_their_context),
        cmocka_unit_test(missing_devices_are_explained),
        cmocka_unit_test(a_full_disk_is_a_failure),
        cmocka_unit_test(lattices_read_as_people_type_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
