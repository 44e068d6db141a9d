/* `nearside gauge` as a user runs it, in a scratch folder and with no OpenCL platform. */
#include "tests/gauge/plain_files.h"
#include "tests/support/program.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static double plaquette_of_seed(uint64_t seed)
{
    const plain_field field = plain_random((const unsigned[4]){6, 6, 6, 6}, seed);
    const double plaquette = plain_plaquette(&field);
    free(field.links);
    return plaquette;
}

static void assert_file_is(const char *path, const char *format, const char *precision,
                           uint64_t seed)
{
    const json_t *result = result_of(run_shell("$nearside gauge %s --json", path), 0);
    assert_string_equal(text_at(result, "format"), format);
    assert_string_equal(text_at(result, "precision"), precision);
    assert_string_equal(text_at(result, "checksum"), "ok");
    assert_near(number_at(result, "plaquette"), plaquette_of_seed(seed),
                *precision == 'd' ? 1e-15 : 1e-8);
}

static void fields_are_generated_written_and_converted(void **state)
{
    (void)state;
    assert_contains(run_shell("$nearside gauge unit --lattice 2^4")->out, "plaquette        1\n");
    assert_contains(run_shell("$nearside gauge random --lattice 6^4 --write a")->out, "written");
    assert_file_is("a", "ildg", "double", 1);
    result_of(run_shell("$nearside gauge random:7 --lattice 6^4 --write b.nersc --json"), 0);
    assert_file_is("b.nersc", "nersc", "double", 7);
    result_of(run_shell("$nearside gauge a --write n --format nersc --precision single --json"), 0);
    assert_file_is("n", "nersc", "single", 1);
    result_of(run_shell("$nearside gauge a --write a --precision single --json"), 0);
    assert_file_is("a", "ildg", "single", 1);
    result_of(run_shell("$nearside gauge a --write a --format nersc --precision single --json"), 0);
    assert_file_is("a", "nersc", "single", 1);
}

static void no_verify_overrides_a_mismatch_with_a_warning(void **state)
{
    (void)state;
    const plain_field field = plain_random((const unsigned[4]){2, 4, 6, 8}, 1);
    nsd_text file = plain_file(&field, kind_named("milc 32"));
    file.chars[88] ^= 1;
    assert_refused(run_shell("$nearside gauge %s", store(&file).chars), 1, "checksum mismatch");
    const program_run *run = run_shell("$nearside gauge field --no-verify --json");
    assert_string_equal(text_at(result_of(run, 0), "checksum"), "mismatch");
    assert_contains(run->err, "warning");
    file.length--;
    assert_refused(run_shell("$nearside gauge %s --no-verify", store(&file).chars), 1, "cut short");
    free(file.chars);
    free(field.links);
}

static void a_boundary_sign_that_cannot_be_checked_is_announced(void **state)
{
    (void)state;
    const plain_field field = plain_random((const unsigned[4]){2, 2, 2, 2}, 1);
    nsd_text file = plain_file(&field, kind_named("nersc 32 two rows"));
    replace_in(&file, "BEGIN_HEADER", "BEGIN_HEADER\nBOUNDARY_4 = ANTIPERIODIC");
    assert_string_equal(run_shell("$nearside gauge %s", store(&file).chars)->err, "");
    replace_in(&file, "PLAQUETTE", "UNUSED_1");
    replace_in(&file, "LINK_TRACE", "UNUSED_2");
    const program_run *run = run_shell("$nearside gauge %s --json", store(&file).chars);
    assert_near(number_at(result_of(run, 0), "plaquette"), plain_plaquette(&field), 1e-6);
    assert_contains(run->err, "may carry a boundary sign");
    free(file.chars);
    free(field.links);
}

static void wrong_usage_exits_with_2(void **state)
{
    (void)state;
    assert_refused(run_shell("$nearside gauge"), 2, "FILE");
    assert_refused(run_shell("$nearside gauge ''"), 2, "empty");
    assert_refused(run_shell("$nearside gauge random"), 2, "--lattice");
    assert_refused(run_shell("$nearside gauge random:x --lattice 2^4"), 2, "seed");
    assert_refused(run_shell("$nearside gauge unit --lattice 3^4"), 2, "even");
    assert_refused(run_shell("$nearside gauge unit --lattice 4^4 --grid 1x1x1x2"), 2, "1x1x1x1");
    assert_refused(run_shell("$nearside gauge unit --lattice 2^4 --format ildg"), 2, "--write");
    assert_refused(run_shell("$nearside gauge unit --lattice 2^4 --write a --format milc"), 2,
                   "ildg|nersc");
}

static void a_failed_write_leaves_what_was_there(void **state)
{
    (void)state;
    assert_refused(run_shell("mkdir full && $nearside gauge unit --lattice 4^4 --write old "
                             "--precision single && cp old full/a && ulimit -f 64 && "
                             "$nearside gauge unit --lattice 4^4 --write full/a"),
                   1, "cannot write");
    assert_string_equal(run_shell("ls -A full; cmp old full/a && echo old")->out, "a\nold\n");
    assert_refused(run_shell("$nearside gauge unit --lattice 2^4 --write full"), 1, "regular file");
}

static void two_ranks_share_a_file_and_an_error(void **state)
{
    (void)state;
    skip_unless(NSD_HAVE_MPI, "the build has no MPI");
    result_of(run_shell("$mpiexec -n 2 $nearside gauge random:3 --lattice 6^4 --write c --json"),
              0);
    assert_file_is("c", "ildg", "double", 3);
    const json_t *result =
        result_of(run_shell("$mpiexec -n 2 $nearside gauge c --grid 1x2x1x1 --json"), 0);
    assert_int_equal(json_integer_value(json_array_get(json_object_get(result, "grid"), 1)), 2);
    assert_string_equal(text_at(result, "checksum"), "ok");
    assert_refused(run_shell("$mpiexec -n 2 $nearside gauge c --grid 2x1x1x1"), 2, "valid grids");
    assert_refused(run_shell("head -c 9000 c >d && $mpiexec -n 2 $nearside gauge d"), 1,
                   "cut short");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_generated_written_and_converted),
        cmocka_unit_test(no_verify_overrides_a_mismatch_with_a_warning),
        cmocka_unit_test(a_boundary_sign_that_cannot_be_checked_is_announced),
        cmocka_unit_test(wrong_usage_exits_with_2),
        cmocka_unit_test(a_failed_write_leaves_what_was_there),
        cmocka_unit_test(two_ranks_share_a_file_and_an_error),
    };
    unsetenv("OCL_ICD_FILENAMES");
    setenv("OCL_ICD_VENDORS", "/nonexistent", 1);
    assert_int_equal(chdir(scratch_path("").chars), 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
