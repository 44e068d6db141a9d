/* A signal, a full disk or an unusable cache folder leaves no half-written file. */
#include "tests/support/program.h"

#include <nearside/version.h>

#include <signal.h>
#include <string.h>
#include <unistd.h>

static int enter_scratch_folder(void **state)
{
    (void)state;
    return chdir(scratch_path(".").chars);
}

static void assert_out_holds(const char *names)
{
    assert_string_equal(run_shell("ls -A out; rm -r out")->out, names);
}

/* Sends the signal once a draft that passes find's `test` is in out/. A shell starts a background
 * command with SIGINT ignored, which env undoes. */
static const program_run *interrupt(const char *command, const char *test, int number)
{
    return run_shell("mkdir out; ulimit -c 0; env --default-signal %s & "
                     "until find out -name '*.part' %s 2>/dev/null | grep -q .; do "
                     "kill -0 $! || exit; sleep 0.05; done; kill -%d $!; wait $!",
                     command, test, number);
}

static void assert_ends_tidily(const char *command, const char *test, int number)
{
    const program_run *run = interrupt(command, test, number);
    assert_refused(run, 128 + number, "interrupted");
    assert_out_holds("");
}

/* Reading a pipe that nobody writes to takes for ever. */
static void a_signal_removes_drafts_and_scratch_folders(void **state)
{
    (void)state;
    static const int signals[] = {SIGINT,  SIGTERM, SIGHUP,  SIGUSR1,
                                  SIGUSR2, SIGALRM, SIGQUIT, SIGXCPU};
    assert_int_equal(run_shell("mkfifo pipe")->status, 0);
    for (size_t i = 0; i < NSD_COUNT_OF(signals); i++)
        assert_ends_tidily("$nearside graph import pipe out/a", "-name '*.col.*'", signals[i]);
    assert_ends_tidily("TMPDIR=out $nearside graph bfs pipe", "-name '*.col.*'", SIGINT);
}

/* Opening the pipe waits until the program reads it. */
static void nohup_still_protects(void **state)
{
    (void)state;
    const program_run *run = run_shell("mkdir out; mkfifo slow; nohup $nearside graph import slow "
                                       "out/a & { kill -HUP $!; echo 0 1; } >slow; wait $!");
    assert_int_equal(run->status, 0);
    assert_out_holds("a.bel.col\na.bel.dst\na.bel.ids\n");
}

/* A quark so light that it takes minutes: Open MPI passes a signal on only after a second. */
#define LONG_SOLVE "$nearside solve random --lattice 16^4 --kappa 0.249 --device cpu --save out/a"

static void an_interrupted_solve_saves_nothing(void **state)
{
    (void)state;
    assert_ends_tidily(LONG_SOLVE, "-size +0", SIGINT);
    if (!NSD_HAVE_MPI)
        return;
    interrupt("$mpiexec -n 2 " LONG_SOLVE, "-size +0", SIGINT);
    assert_out_holds("");
}

static void assert_interrupted_without_results(const program_run *run)
{
    const json_t *results = json_object_get(run->document, "results");
    assert_that(json_is_array(results) && json_array_size(results) == 0, "printed: %s", run->out);
    assert_true(
        json_is_true(json_object_get(json_object_get(run->document, "context"), "interrupted")));
    assert_out_holds("");
}

static void a_signal_before_the_first_result_leaves_a_document(void **state)
{
    (void)state;
    assert_interrupted_without_results(interrupt(LONG_SOLVE " --json", "-size +0", SIGTERM));
    assert_interrupted_without_results(interrupt(LONG_SOLVE " --json", "-size +0", SIGUSR1));
    if (!NSD_HAVE_MPI)
        return;
    /* The launcher prints its own lines too. */
    interrupt("$mpiexec -n 2 sh -c 'exec \"$0\" \"$@\" >>document' " LONG_SOLVE " --json",
              "-size +0", SIGTERM);
    assert_interrupted_without_results(run_shell("cat document"));
}

/* The pipe holds less than the document, so the signal comes while that is being printed. */
static void a_signal_does_not_cut_the_document(void **state)
{
    (void)state;
    const program_run *run =
        run_shell("mkfifo narrow; $nearside solve --json --lattice 2^4 --kappa 0.1 $(yes unit | "
                  "head -60) >narrow & "
                  "{ dd bs=1 count=1 2>/dev/null; kill $!; cat; } <narrow; wait $!");
    assert_true(strlen(run->out) > 1 << 16);
    assert_int_equal(json_array_size(json_object_get(run->document, "results")), 60);
    assert_int_equal(run->status, 128 + SIGTERM);
}

/* On the unit field with a periodic boundary the quark is light, and on a random one heavy. */
static void an_interrupted_ensemble_keeps_its_results(void **state)
{
    (void)state;
    const program_run *run =
        interrupt("$nearside solve random unit --lattice 16^4 --kappa 0.125 --tolerance 1e-3 "
                  "--boundary periodic --device cpu --json --save out/{name}",
                  "-name '*unit*' -size +0", SIGTERM);
    assert_int_equal(run->status, 128 + SIGTERM);
    const json_t *results = json_object_get(run->document, "results");
    assert_int_equal(json_array_size(results), 1);
    assert_int_equal(json_array_size(json_object_get(json_array_get(results, 0), "correlator")),
                     16);
    assert_true(
        json_is_true(json_object_get(json_object_get(run->document, "context"), "interrupted")));
    assert_out_holds("random\n");
}

/* A limit on a file's size fails a write just as a full disk does. */
static void assert_keeps_old(const char *command)
{
    assert_int_equal(run_shell("mkdir out && %s && ls -i out >before", command)->status, 0);
    assert_refused(run_shell("cp -r out old && ulimit -f 2 && %s", command), 1, "cannot write");
    assert_int_equal(
        run_shell("diff -r out old && ls -i out | cmp - before && rm -r out old")->status, 0);
}

static void a_full_disk_leaves_the_old_file(void **state)
{
    (void)state;
    assert_keeps_old("$nearside graph import kronecker:8 out/a");
    assert_int_equal(run_shell("$nearside gauge unit --lattice 2^4 --json >a.json")->status, 0);
    assert_keeps_old("$nearside report a.json --output out/a");
}

static void an_unusable_cache_folder_gets_one_line(void **state)
{
    (void)state;
    static const char *const folders[] = {"/proc/self", "/dev/null/cache"};
    /* Root may write anywhere, as far as asking can tell. */
    for (size_t i = geteuid() == 0; i < NSD_COUNT_OF(folders); i++) {
        const program_run *run =
            run_shell("NEARSIDE_CACHE=%s $nearside graph components kronecker:4", folders[i]);
        assert_refused(run, 0, folders[i]);
        assert_contains(run->out, "components");
    }
}

/* Its device is simply missing then. */
static void pocl_without_a_cache_folder_is_explained(void **state)
{
    (void)state;
    const program_run *all = run_shell("$nearside devices --json");
    skip_unless(strstr(all->out, "Portable Computing Language") &&
                    json_array_size(json_object_get(all->document, "results")) == 1,
                "PoCL's is not the only device");
    assert_refused(run_shell("POCL_CACHE_DIR=/dev/null/cache $nearside devices"), 1,
                   "POCL_CACHE_DIR");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_removes_drafts_and_scratch_folders),
        cmocka_unit_test(nohup_still_protects),
        cmocka_unit_test(an_interrupted_solve_saves_nothing),
        cmocka_unit_test(a_signal_before_the_first_result_leaves_a_document),
        cmocka_unit_test(a_signal_does_not_cut_the_document),
        cmocka_unit_test(an_interrupted_ensemble_keeps_its_results),
        cmocka_unit_test(a_full_disk_leaves_the_old_file),
        cmocka_unit_test(an_unusable_cache_folder_gets_one_line),
        cmocka_unit_test(pocl_without_a_cache_folder_is_explained),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
