/* No option replaces a non-empty file of another kind than it writes. */
#include "tests/support/program.h"

#include <string.h>
#include <unistd.h>

#define SOLVE "$nearside solve --lattice 2^4 --kappa 0.1 "

/* Each is followed by the file to write, and its kind is a file name too. */
static const struct {
    const char *kind, *command;
} writers[] = {
    {"gauge", "$nearside gauge unit --lattice 2^4 --write"},
    {"nersc", "$nearside gauge unit --lattice 2^4 --format nersc --write"},
    {"propagator", SOLVE "unit --save"},
    {"trace", "$nearside gauge unit --lattice 2^4 --trace"},
    {"html", "$nearside report results --output"},
    {"csv", "$nearside report results --csv"},
};

static int write_one_of_each(void **state)
{
    (void)state;
    assert_int_equal(chdir(scratch_path(".").chars), 0);
    assert_int_equal(
        run_shell("echo notes >text; $nearside gauge unit --lattice 2^4 --json >results")->status,
        0);
    for (size_t i = 0; i < NSD_COUNT_OF(writers); i++)
        assert_int_equal(run_shell("%s %s", writers[i].command, writers[i].kind)->status, 0);
    return 0;
}

static void assert_kept(const char *launcher, const char *command, const char *kind)
{
    const program_run *run = run_shell("cp %s target; %s %s target", kind, launcher, command);
    assert_refused(run, 2, "would overwrite target, which is not");
    assert_string_equal(run->out, "");
    assert_int_equal(run_shell("cat target* | cmp - %s", kind)->status, 0);
}

static void each_option_replaces_only_its_own_kind(void **state)
{
    (void)state;
    for (size_t i = 0; i < NSD_COUNT_OF(writers); i++) {
        const char *command = writers[i].command;
        for (size_t other = 0; other < NSD_COUNT_OF(writers); other++)
            if (other != i)
                assert_kept("", command, writers[other].kind);
        assert_kept("", command, "results");
        assert_kept(NSD_HAVE_MPI ? "$mpiexec -n 2" : "", command, "text");
        assert_int_equal(
            run_shell(": >target; %s target && test -s target && %s target", command, command)
                ->status,
            0);
    }
}

/* No device is named "none", so these show that nothing was opened first. */
static void every_name_is_checked_before_any_work(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--trace conf.*", "conf.1, which is not a trace"},
        {"--save conf.*", "conf.1, which is not a propagator"},
        {"unit random --save conf.{index}", "conf.1, which is not a propagator"},
        {"unit --save link", "link, which is not a propagator"},
        {"unit --save new --trace ./new", "--trace and --save both name"},
        {"unit --trace --json", "needs the name of a file"},
        {"unit --json --trace printed >printed", "where the command prints"},
    };
    assert_int_equal(run_shell("cp gauge conf.1; cp gauge conf.2; ln -s conf.2 link")->status, 0);
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++)
        assert_refused(run_shell(SOLVE "--device none %s", cases[i][0]), 2, cases[i][1]);
    assert_string_equal(run_shell("cmp gauge conf.1 && cmp gauge conf.2 && ls conf*")->out,
                        "conf.1\nconf.2\n");
    assert_refused(run_shell("$nearside gauge absent --write no/folder"), 1, "no/folder");
}

static void a_gauge_file_keeps_its_format_and_another_field_is_announced(void **state)
{
    (void)state;
    assert_refused(run_shell("cp nersc own; $nearside gauge own --write own --precision single"), 2,
                   "the input with another format");
    assert_int_equal(run_shell("cmp nersc own")->status, 0);
    static const char *const cases[][2] = {
        {"unit --lattice 2^4", NULL},
        {"own --precision single", NULL},
        {"unit --lattice 2^3x4", "replace own, which holds another gauge field"},
        {"random --lattice 2^3x4", "holds another gauge field"},
        {"random --lattice 2^3x4 --precision single", NULL},
    };
    for (size_t i = 0; i < 2 * NSD_COUNT_OF(cases); i++) {
        const char *const *each = cases[i % NSD_COUNT_OF(cases)];
        const char *format = i < NSD_COUNT_OF(cases) ? "nersc" : "ildg";
        const program_run *run =
            run_shell("%s $nearside gauge %s --format %s --write own",
                      i == NSD_COUNT_OF(cases) ? "cp gauge own;" : "", each[0], format);
        assert_int_equal(run->status, 0);
        if (each[1])
            assert_contains(run->err, each[1]);
        else
            assert_string_equal(run->err, "");
    }
}

static void a_trace_is_no_part_of_an_imported_graph(void **state)
{
    (void)state;
    static const char *const parts[] = {"col", "dst", "ids"};
    for (size_t i = 0; i < NSD_COUNT_OF(parts); i++)
        assert_refused(run_shell("$nearside graph import kronecker:2 %s --trace ./%s.bel.%s",
                                 parts[i], parts[i], parts[i]),
                       2, "the command itself writes");
}

static void a_link_to_no_file_is_kept(void **state)
{
    (void)state;
    assert_int_equal(symlink("absent", "dangling"), 0);
    for (size_t i = 0; i < NSD_COUNT_OF(writers); i++)
        assert_refused(run_shell("%s dangling", writers[i].command), 1, "leads to no file");
    assert_string_equal(run_shell("readlink dangling")->out, "absent\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_option_replaces_only_its_own_kind),
        cmocka_unit_test(every_name_is_checked_before_any_work),
        cmocka_unit_test(a_gauge_file_keeps_its_format_and_another_field_is_announced),
        cmocka_unit_test(a_trace_is_no_part_of_an_imported_graph),
        cmocka_unit_test(a_link_to_no_file_is_kept),
    };
    return cmocka_run_group_tests(tests, write_one_of_each, NULL);
}
