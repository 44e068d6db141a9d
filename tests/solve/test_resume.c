/* `nearside solve` over several kappas and configurations, and again with --resume. */
#include "tests/solve/correlators.h"

#include <string.h>
#include <unistd.h>

#define SOLVE "$nearside solve --json "
#define RANKS (NSD_HAVE_MPI ? "$mpiexec -n 2" : "")

static int write_configurations(void **state)
{
    (void)state;
    return chdir(scratch_path("").chars) ||
           run_shell("mkdir kept props && for n in 1 2; do "
                     "$nearside gauge random:$n --lattice 4^3x8 --write conf.$n; done && "
                     "$nearside gauge conf.2 --write rough.2 --precision single")
               ->status;
}

/* One letter a result: r if it was resumed, s if it was solved, and f if it failed. */
static void assert_fates(const program_run *run, const char *expected)
{
    const json_t *results = json_object_get(run->document, "results");
    char fates[16] = "";
    for (size_t i = 0; i < json_array_size(results) && i + 1 < sizeof fates; i++) {
        const json_t *result = json_array_get(results, i);
        fates[i] = "fsrr"[json_is_true(json_object_get(result, "converged")) +
                          2 * json_is_true(json_object_get(result, "resumed"))];
    }
    assert_that(strcmp(fates, expected) == 0, "%s, not %s: %s", fates, expected, run->err);
}

/* The third field needs more reals a link, so the solver cannot be kept for it. */
static void a_list_gives_what_separate_runs_give(void **state)
{
    (void)state;
    const correlator alone =
        correlator_in(result_of(run_shell(SOLVE "conf.2 --csw 1.2 --kappa 0.11"), 0));
    const program_run *run = run_shell(SOLVE "conf.1 conf.2 rough.2 --csw 1.2 --kappa 0.12,0.11");
    assert_fates(run, "ssssss");
    for (size_t i = 0; i < 6; i++) {
        const json_t *result = result_of(run, i);
        const double difference = disagreement(correlator_in(result), 1, alone);
        assert_true(number_at(result, "kappa") == (i % 2 ? 0.11 : 0.12));
        assert_true(i == 3 ? difference < 1e-9 : i == 5 ? difference < 1e-5 : difference > 1e-3);
    }
    assert_string_equal(text_at(result_of(run, 3), "label"), "conf.2, kappa 0.11");
}

static void only_what_is_missing_is_solved(void **state)
{
    (void)state;
    const program_run *run = run_shell(SOLVE "conf.1 --kappa 0.1");
    const correlator first = correlator_in(result_of(run, 0));
    run = run_shell(SOLVE "./conf.1 conf.2 --kappa 0.09,0.1 --max-iterations 2 --resume");
    assert_fates(run, "frff");
    assert_contains(run->err, "conf.2, kappa 0.09: ");
    run = run_shell("%s " SOLVE "./conf.1 conf.2 --kappa 0.09,0.1 --resume", RANKS);
    assert_fates(run, "srss");
    assert_true(disagreement(correlator_in(result_of(run, 1)), 1, first) == 0);
    assert_string_equal(text_at(result_of(run, 1), "gauge"), "./conf.1");
    assert_fates(run_shell(SOLVE "conf.1 conf.2 --kappa 0.1"), "ss");
    run = run_shell("$nearside solve conf.1 --kappa 0.1 --resume");
    assert_contains(run->out, "an earlier run solved this");
    assert_contains(run->out, "pion correlator");
}

static void another_problem_is_never_taken_for_done(void **state)
{
    (void)state;
    static const char *const changes[] = {"--csw 1.3", "--source 0,0,0,1", "--axis x",
                                          "--tolerance 1e-6", "--boundary periodic"};
    static const char line[] = "%s " SOLVE "conf --kappa 0.12 --results kept --resume %s";
    assert_fates(run_shell(line, "cp conf.1 conf;", ""), "s");
    assert_fates(run_shell(line, "", ""), "r");
    assert_fates(run_shell(line, "truncate -s 100 kept/*;", ""), "s");
    for (size_t i = 0; i < NSD_COUNT_OF(changes); i++)
        assert_fates(run_shell(line, "", changes[i]), "s");
    assert_fates(run_shell(line, "cp conf.2 conf;", ""), "s");
    assert_contains(run_shell("$nearside report kept/* --output -")->out, "Pion correlator");
}

static void a_missing_propagator_is_solved_again(void **state)
{
    (void)state;
    static const char line[] = "%s " SOLVE "conf.1 --kappa 0.08,0.07 --resume %s";
    assert_fates(run_shell(line, "", ""), "ss");
    assert_fates(run_shell(line, "", "--save props"), "ss");
    const program_run *run = run_shell(line, "rm props/conf.1.k0.07.prop;", "--save props");
    assert_fates(run, "rs");
    assert_string_equal(text_at(result_of(run, 0), "saved"), "props/conf.1.k0.08.prop");
    assert_fates(run_shell(line, "", "--save props --save-precision single"), "ss");
}

/* It has a cache of its own, since any other test's solve would remove the aged results. */
static void the_cache_forgets_what_is_long_unused(void **state)
{
    (void)state;
    static const char line[] = "%s NEARSIDE_CACHE=$PWD/cache " SOLVE "conf.1 --resume --kappa %s";
    static const char aged[] = "touch -d '31 days ago' kept/* cache/solve-*;";
    assert_fates(run_shell(line, "", "0.05,0.06"), "ss");
    assert_fates(run_shell(line, "", "0.05 --results kept"), "s");
    assert_fates(run_shell(line, aged, "0.06 --results kept"), "s");
    assert_fates(run_shell(line, "", "0.05"), "r");
    assert_fates(run_shell(line, "", "0.05,0.06"), "rs");
    assert_fates(run_shell(line, "", "0.05 --results kept"), "r");
}

static void wrong_requests_are_refused_before_any_work(void **state)
{
    (void)state;
    static const struct {
        const char *options;
        int status;
        const char *words;
    } cases[] = {{"--kappa 0.1,", 2, "2 numbers"},
                 {"--kappa 0.1,1/10", 2, "twice"},
                 {"--kappa $(seq -s, 33)", 2, "at most 32"},
                 {"--kappa 0.1,0.11 --save one.prop", 2, "put {kappa} in it"},
                 {"--kappa 0.1 --results absent", 1, "absent"},
                 {"--kappa 0.1 --resume", 2, "give --results FOLDER"}};
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++)
        assert_refused(
            run_shell("NEARSIDE_CACHE=off " SOLVE "conf.1 --device none %s", cases[i].options),
            cases[i].status, cases[i].words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_gives_what_separate_runs_give),
        cmocka_unit_test(only_what_is_missing_is_solved),
        cmocka_unit_test(another_problem_is_never_taken_for_done),
        cmocka_unit_test(a_missing_propagator_is_solved_again),
        cmocka_unit_test(the_cache_forgets_what_is_long_unused),
        cmocka_unit_test(wrong_requests_are_refused_before_any_work),
    };
    return cmocka_run_group_tests(tests, write_configurations, NULL);
}
