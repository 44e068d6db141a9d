#include "host/runtime/commands.h"
#include "host/runtime/counters.h"
#include "host/runtime/files.h"
#include "host/runtime/source.h"
#include "tests/support/program.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* Runs a kernel on a freshly opened device, and returns how many programs that compiled. */
static uint64_t compilations_to_get(int answer, const char *options)
{
    const uint64_t before = nsd_count_total(NSD_COUNT_PROGRAMS_COMPILED);
    nsd_device *device;
    nsd_buffer *buffer;
    cl_kernel kernel;
    int got = 0;
    assert_ok(nsd_device_open(NULL, &device));
    assert_ok(nsd_buffer_create(device, sizeof got, &buffer));
    assert_ok(nsd_kernel_build(device, "__kernel void k(__global int *a) { *a = ANSWER; }", options,
                               "k", &kernel));
    cl_mem memory = nsd_buffer_mem(buffer);
    assert_ok(NSD_SET_ARGS(kernel, NSD_ARG(memory)));
    assert_ok(nsd_kernel_launch(device, kernel, 1, 1));
    assert_ok(nsd_buffer_read(buffer, 0, sizeof got, &got));
    assert_int_equal(got, answer);
    clReleaseKernel(kernel);
    nsd_buffer_destroy(buffer);
    nsd_device_close(device);
    return nsd_count_total(NSD_COUNT_PROGRAMS_COMPILED) - before;
}

static void a_program_is_compiled_once_for_its_options(void **state)
{
    (void)state;
    setenv("NEARSIDE_CACHE", scratch_path("new/folder").chars, 1);
    assert_int_equal(compilations_to_get(1, "-DANSWER=1"), 1);
    assert_int_equal(compilations_to_get(2, "-DANSWER=2"), 1);
    assert_int_equal(compilations_to_get(1, "-DANSWER=1"), 0);
}

/* A program that includes other files is never kept. */
static void embedded_files_never_prevent_keeping(void **state)
{
    (void)state;
    for (const nsd_embedded_file *file = nsd_embedded_files; file->name; file++) {
        for (int own = 0; own < 2; own++) {
            nsd_text source = {0}, expanded = {0};
            bool includes_others;
            nsd_text_printf(&source, "%s#include <nearside/%s>\n", own ? "#include <own.h>\n" : "",
                            file->name);
            assert_ok(nsd_expand_source(source.chars, &expanded, &includes_others));
            assert_that(includes_others == own, "wrong for %s", source.chars);
            free(source.chars);
            free(expanded.chars);
        }
    }
}

static void the_benchmarks_kernels_are_in_the_program_only(void **state)
{
    (void)state;
    for (const nsd_embedded_file *file = nsd_embedded_files; file->name; file++)
        assert_null(strstr(file->name, "bench/"));
    nsd_text expanded = {0};
    bool includes_others;
    assert_ok(
        nsd_expand_source("#include <nearside/bench/launch.cl>", &expanded, &includes_others));
    assert_contains(expanded.chars, "count_launch");
    free(expanded.chars);
}

static void damaged_entries_are_replaced(void **state)
{
    (void)state;
    setenv("NEARSIDE_CACHE", scratch_path("damaged").chars, 1);
    assert_int_equal(compilations_to_get(1, "-DANSWER=1"), 1);
    glob_t found;
    assert_int_equal(glob(scratch_path("damaged/*.program").chars, 0, NULL, &found), 0);
    char *entry;
    size_t bytes;
    assert_ok(nsd_read_file(found.gl_pathv[0], 1 << 26, &entry, &bytes));

    const size_t lengths[] = {0, 20, bytes / 2, bytes - 1};
    for (size_t i = 0; i < NSD_COUNT_OF(lengths); i++) {
        assert_ok(nsd_write_file(found.gl_pathv[0], entry, lengths[i]));
        assert_int_equal(compilations_to_get(1, "-DANSWER=1"), 1);
    }
    const size_t flips[] = {7, 40, bytes - 9};
    for (size_t i = 0; i < NSD_COUNT_OF(flips); i++) {
        entry[flips[i]] ^= 1;
        assert_ok(nsd_write_file(found.gl_pathv[0], entry, bytes));
        assert_int_equal(compilations_to_get(1, "-DANSWER=1"), 1);
        entry[flips[i]] ^= 1;
    }
    assert_int_equal(compilations_to_get(1, "-DANSWER=1"), 0);
    free(entry);
    globfree(&found);
}

static void an_unusable_folder_costs_only_time(void **state)
{
    (void)state;
    setenv("NEARSIDE_CACHE", "/dev/null/cache", 1);
    assert_int_equal(compilations_to_get(1, "-DANSWER=1"), 1);
    assert_int_equal(compilations_to_get(1, "-DANSWER=1"), 1);
}

static void processes_can_share_an_empty_cache(void **state)
{
    (void)state;
    const program_run *run =
        run_shell("export NEARSIDE_PORTABLE=0 NEARSIDE_CACHE='%s' POCL_CACHE_DIR='%s';"
                  "for i in 1 2 3 4 5 6; do ($nearside devices || echo FAILED >&2) & done; wait;"
                  "ls \"$NEARSIDE_CACHE\" | grep -c part",
                  scratch_path("shared").chars, scratch_path("shared-pocl").chars);
    assert_string_equal(run->err, "");
    assert_contains(run->out, "\n0\n");
}

int main(void)
{
    /* So that no self-test counts as a compilation. */
    setenv("NEARSIDE_PORTABLE", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_is_compiled_once_for_its_options),
        cmocka_unit_test(embedded_files_never_prevent_keeping),
        cmocka_unit_test(the_benchmarks_kernels_are_in_the_program_only),
        cmocka_unit_test(damaged_entries_are_replaced),
        cmocka_unit_test(an_unusable_folder_costs_only_time),
        cmocka_unit_test(processes_can_share_an_empty_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
