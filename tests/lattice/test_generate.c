/* `nearside generate`, as a user runs it. */
#include "tests/support/program.h"

#include <unistd.h>

#define GENERATE "$nearside generate --lattice 4x6x2x4 --beta 5.7 --thermalize 2 --separation 1 "

/* The NERSC payload, without the header and its dates. */
#define SAME(a, b) "tail -c 110592 " a " >1.raw && tail -c 110592 " b " >2.raw && cmp 1.raw 2.raw"

static void each_result_describes_its_file(void **state)
{
    (void)state;
    const program_run *run = run_shell(GENERATE "--count 2 --output 'a b.{index}' --json");
    const json_t *second = result_of(run, 1);
    const double plaquette = number_at(second, "plaquette");
    assert_string_equal(text_at(second, "file"), "a b.1");
    assert_true(number_at(second, "step") == 3);
    assert_int_equal(json_array_size(json_object_get(result_of(run, 0), "history_plaquettes")), 2);
    const json_t *read = result_of(run_shell("$nearside gauge 'a b.1' --json"), 0);
    assert_string_equal(text_at(read, "checksum"), "ok");
    assert_near(number_at(read, "plaquette"), plaquette, 1e-15);
    run = run_shell(GENERATE "--count 2 --output 'a b.{index}' --resume");
    assert_contains(run->out, "kept      a b.1");
}

static void a_resumed_chain_is_the_same(void **state)
{
    (void)state;
    const program_run *run =
        run_shell(GENERATE "--count 4 --output 'all{index}.nersc' >/dev/null && "
                           "cp all0.nersc some0.nersc && cp all2.nersc some2.nersc && " GENERATE
                           "--count 4 --output 'some{index}.nersc' --resume --json");
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(json_is_true(json_object_get(result_of(run, i), "resumed")), i % 2 == 0);
    assert_int_equal(run_shell(SAME("all1.nersc", "some1.nersc"))->status, 0);
    assert_int_equal(run_shell(SAME("all3.nersc", "some3.nersc"))->status, 0);
    assert_int_equal(run_shell(SAME("all2.nersc", "some3.nersc"))->status, 1);

    static const char *const others[] = {"--seed 2", "--beta 5.71", "--overrelax 3", "--start hot"};
    for (size_t i = 0; i < NSD_COUNT_OF(others); i++) {
        run = run_shell(GENERATE "%s --output all0.nersc --resume", others[i]);
        assert_int_equal(run->status, 2);
        assert_contains(run->err, "all0.nersc was not made with these options");
    }
    assert_refused(
        run_shell("printf xxxx | dd of=all0.nersc bs=1 seek=5000 conv=notrunc status=none;" GENERATE
                  "--output all0.nersc --resume"),
        1, "checksum mismatch");
    assert_contains(run_shell(GENERATE "--seed 2 --output all1.nersc")->err, "will replace");
}

/* The grids cut each axis, leave odd and single slices, and have corners. */
static void every_grid_gives_the_same_field(void **state)
{
    (void)state;
    static const char *const grids[] = {"2x2x1x1", "1x1x2x2"};
    skip_unless(NSD_HAVE_MPI, "this build has no MPI");
    assert_int_equal(run_shell(GENERATE "--start hot --output one.nersc")->status, 0);
    for (size_t i = 0; i < NSD_COUNT_OF(grids); i++) {
        const program_run *run = run_shell(
            "$mpiexec -n 4 " GENERATE
            "--start hot --grid %s --output four.nersc && " SAME("one.nersc", "four.nersc"),
            grids[i]);
        assert_that(run->status == 0, "%s: %s%s", grids[i], run->out, run->err);
    }
}

static void wrong_usage_is_refused_before_any_work(void **state)
{
    (void)state;
    static const struct {
        const char *options, *words;
    } cases[] = {{"--lattice 4^4 --output x", "needs --beta"},
                 {"--lattice 4^4 --beta -1 --output x", "above 0"},
                 {"--lattice 3^4 --beta 6 --output x", "even"},
                 {"--lattice 4^4 --beta 6 --output x --count 2", "put {index} in it"},
                 {"--lattice 4^4 --beta 6 --output 'x{step}'", "unknown placeholder {step}"},
                 {"--lattice 4^4 --beta 6 --output x --separation 0", "--separation"},
                 {"--lattice 4^4 --beta 6 --output 'notes{index}' --count 2", "would overwrite"}};
    run_shell("echo mine >notes1");
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++)
        assert_refused(run_shell("$nearside generate %s", cases[i].options), 2, cases[i].words);
    assert_refused(run_shell(GENERATE "--output nowhere/x"), 1, "nowhere/x");
    assert_true(access("x", F_OK) != 0 && access("notes0", F_OK) != 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_result_describes_its_file),
        cmocka_unit_test(a_resumed_chain_is_the_same),
        cmocka_unit_test(every_grid_gives_the_same_field),
        cmocka_unit_test(wrong_usage_is_refused_before_any_work),
    };
    assert_int_equal(chdir(scratch_path("").chars), 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
