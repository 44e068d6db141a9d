/* Unmodified kernels cover each item once, and keep what they depend on or are refused. */
#include "host/runtime/commands.h"
#include "host/runtime/files.h"
#include "host/runtime/system.h"
#include "host/tune/inspect.h"
#include "tests/support/support.h"

#include <nearside/schedule.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ITEMS = 300007,
    BEYOND = 2048,
    LAUNCHES = 80
};

static const char source[] =
    "__kernel void unguarded(__global uint *visits, uint items) { visits[get_global_id(0)]++; }\n"
    "__kernel void striding(__global uint *visits, uint items) {\n"
    "    for (size_t i = get_global_id(0); i < items; i += get_global_size(0)) visits[i]++;\n"
    "}\n";

static void assert_covers(nsd_device *device, const char *name, bool strides)
{
    static cl_uint visits[ITEMS + BEYOND];
    const nsd_tuned_options options = {sizeof options, .strides = strides, .retune = true};
    const cl_uint items = ITEMS;
    nsd_tuned *tuned;
    nsd_buffer *buffer;
    assert_ok(nsd_tuned_create(device, source, name, &options, &tuned));
    assert_ok(nsd_buffer_create(device, sizeof visits, &buffer));
    cl_mem memory = nsd_buffer_mem(buffer);
    assert_ok(NSD_SET_ARGS(nsd_tuned_kernel(tuned), NSD_ARG(memory), NSD_ARG(items)));
    assert_ok(nsd_tuned_launch(tuned, 0));
    cl_uint launches = 0;
    for (; !nsd_tuned_choice(tuned) && launches < LAUNCHES; launches++)
        assert_ok(nsd_tuned_launch(tuned, ITEMS));
    assert_in_range(launches, 5, LAUNCHES - 1);
    assert_ok(nsd_buffer_read(buffer, 0, sizeof visits, visits));
    for (size_t i = 0; i < NSD_COUNT_OF(visits); i++)
        assert_int_equal(visits[i], i < ITEMS ? launches : 0);
    nsd_tuned_destroy(tuned);
    nsd_buffer_destroy(buffer);
}

static void a_kernel_with_an_item_each_needs_no_guard(void **state)
{
    assert_covers(*state, "unguarded", false);
}

static void a_striding_kernel_covers_its_items(void **state)
{
    assert_covers(*state, "striding", true);
}

/* One program, so that each kernel has neighbours that use what it does not. */
static const char mixed[] =
    "#define ROW get_global_id(1)\n"
    "#define I get_global_id(0)\n"
    "#define L get_local_id(0)\n"
    "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n"
    "uint mirror(__local uint *tile) { tile[L] = I; SYNC; return tile[63 - L]; }\n"
    "__kernel void simple(__global uint *out) { /* no barrier(), no __local */ out[I] = I; }\n"
    "__kernel void table(__global uint *out) { out[ROW * 24 + I] = 100 * ROW + I; }\n"
    "__kernel void tiled(__global uint *out) { __local uint tile[64]; out[I] = mirror(tile); }\n"
    "__kernel void lent(__global uint *out, __local uint *tile) { out[I] = mirror(tile); }\n"
    "__kernel __attribute__((reqd_work_group_size(64, 1, 1))) void required(__global uint *out)\n"
    "{ __local uint tile[64]; out[I] = mirror(tile); }\n"
    "__kernel void by_group(__global uint *out) { out[get_group_id(0) * 64 + L] = I; }\n"
    "__kernel void sized(__global uint *out) { out[get_global_size(0) - 1 - I] = I; }\n"
    "__kernel void guarded(__global uint *out)\n"
    "{ __local uint tile[64]; const uint x = mirror(tile); if (L < get_local_size(0)) out[I] = x; "
    "}\n"
    "__kernel void unshared(__global uint *out) { out[I] = I - L + (63 - L); }\n";

enum {
    CELLS = 24 * 16,
    ODD_CELLS = CELLS - 4,
    REPEATS = 8
};

typedef struct {
    nsd_tuned *tuned;
    nsd_buffer *buffer;
    cl_uint out[CELLS];
} trial;

static void give_buffer(nsd_device *device, trial *own)
{
    assert_ok(nsd_buffer_create(device, sizeof own->out, &own->buffer));
    cl_mem memory = nsd_buffer_mem(own->buffer);
    assert_ok(NSD_SET_ARGS(nsd_tuned_kernel(own->tuned), NSD_ARG(memory)));
}

static trial begin(nsd_device *device, const char *name)
{
    const nsd_tuned_options options = {sizeof options, .retune = true};
    trial own;
    assert_ok(nsd_tuned_create(device, mixed, name, &options, &own.tuned));
    give_buffer(device, &own);
    if (strcmp(name, "lent") == 0)
        assert_ok(nsd_set_args(nsd_tuned_kernel(own.tuned), 1, &(nsd_arg){256, NULL}, 1));
    return own;
}

static void end(trial *own)
{
    assert_ok(nsd_buffer_read(own->buffer, 0, sizeof own->out, own->out));
    nsd_tuned_destroy(own->tuned);
    nsd_buffer_destroy(own->buffer);
}

static trial run_repeatedly(nsd_device *device, const char *name, size_t items)
{
    trial own = begin(device, name);
    for (int i = 0; i < REPEATS; i++)
        assert_ok(nsd_tuned_launch(own.tuned, items));
    end(&own);
    return own;
}

static void a_kernel_of_two_dimensions_needs_its_range(void **state)
{
    trial own = begin(*state, "table");
    assert_fails(nsd_tuned_launch(own.tuned, CELLS), NSD_BAD_ARGUMENT, "more than one dimension");
    for (int i = 0; i < REPEATS; i++)
        assert_ok(nsd_tuned_launch_range(own.tuned, 2, (size_t[]){24, 16}, NULL));
    end(&own);
    for (unsigned i = 0; i < CELLS; i++)
        assert_int_equal(own.out[i], i / 24 * 100 + i % 24);
}

static void a_kernel_that_assumes_a_group_size_needs_it_stated(void **state)
{
    static const char *const names[] = {"by_group", "tiled", "lent", "guarded", "unshared"};
    for (size_t k = 0; k < NSD_COUNT_OF(names); k++) {
        trial own = begin(*state, names[k]);
        assert_fails(nsd_tuned_launch(own.tuned, CELLS), NSD_BAD_ARGUMENT, "work-group size");
        assert_ok(nsd_tuned_launch_range(own.tuned, 1, (size_t[]){CELLS}, (size_t[]){64}));
        assert_string_equal(nsd_tuned_choice(own.tuned), "64");
        end(&own);
        for (unsigned i = 0; i < CELLS; i++)
            assert_int_equal(own.out[i], k > 0 ? i ^ 63 : i);
    }
}

static void a_required_group_size_is_kept(void **state)
{
    trial own = run_repeatedly(*state, "required", CELLS);
    for (unsigned i = 0; i < CELLS; i++)
        assert_int_equal(own.out[i], i ^ 63);
    own = begin(*state, "required");
    assert_fails(nsd_tuned_launch(own.tuned, ODD_CELLS), NSD_BAD_ARGUMENT, "whole work-groups");
    end(&own);
}

static void the_global_size_is_kept(void **state)
{
    const trial sized = run_repeatedly(*state, "sized", ODD_CELLS);
    for (unsigned i = 0; i < CELLS; i++)
        assert_int_equal(sized.out[i], i < ODD_CELLS ? ODD_CELLS - 1 - i : 0);
}

static void an_existing_kernel_is_tuned_and_remembered_by_key(void **state)
{
    const char *text = mixed;
    cl_program program =
        clCreateProgramWithSource(nsd_device_context(*state), 1, &text, NULL, NULL);
    assert_int_equal(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_SUCCESS);
    cl_kernel kernel = clCreateKernel(program, "simple", NULL);
    const char *const keys[] = {"first", "first", "second"};
    for (size_t k = 0; k < NSD_COUNT_OF(keys); k++) {
        trial own;
        assert_ok(nsd_tuned_wrap(*state, kernel, keys[k], NULL, &own.tuned));
        give_buffer(*state, &own);
        unsigned launches = 0;
        for (; !nsd_tuned_choice(own.tuned) && launches < LAUNCHES; launches++)
            assert_ok(nsd_tuned_launch(own.tuned, CELLS));
        assert_in_range(launches, k == 1 ? 1 : 5, k == 1 ? 1 : LAUNCHES - 1);
        end(&own);
        assert_int_equal(own.out[CELLS - 1], CELLS - 1);
    }
    clReleaseKernel(kernel);
    clReleaseProgram(program);
}

/* The second device gets the program from the cache folder, as a binary. */
static void only_the_librarys_binaries_have_a_known_source(void **state)
{
    cl_kernel kernel;
    nsd_device *again;
    assert_ok(nsd_kernel_build(*state, mixed, NULL, "simple", &kernel));
    clReleaseKernel(kernel);
    assert_ok(nsd_device_open(NULL, &again));
    assert_ok(nsd_kernel_build(again, mixed, NULL, "simple", &kernel));
    trial own;
    assert_ok(nsd_tuned_wrap(again, kernel, "cached", NULL, &own.tuned));
    give_buffer(again, &own);
    assert_ok(nsd_tuned_launch(own.tuned, CELLS));
    end(&own);
    assert_int_equal(own.out[CELLS - 1], CELLS - 1);

    cl_program program;
    size_t bytes;
    clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL);
    const unsigned char *binary = malloc(bytes);
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    clReleaseKernel(kernel);
    cl_device_id id = nsd_device_id(again);
    program =
        clCreateProgramWithBinary(nsd_device_context(again), 1, &id, &bytes, &binary, NULL, NULL);
    free((void *)binary);
    assert_int_equal(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_SUCCESS);
    kernel = clCreateKernel(program, "simple", NULL);
    assert_ok(nsd_tuned_wrap(again, kernel, "binary", NULL, &own.tuned));
    give_buffer(again, &own);
    assert_fails(nsd_tuned_launch(own.tuned, CELLS), NSD_BAD_ARGUMENT, "no source");
    assert_ok(nsd_tuned_launch_range(own.tuned, 1, (size_t[]){CELLS}, (size_t[]){64}));
    end(&own);
    assert_int_equal(own.out[CELLS - 1], CELLS - 1);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    nsd_device_close(again);
}

static unsigned uses_of(nsd_device *device, const char *text, const char *options)
{
    unsigned uses;
    assert_ok(nsd_inspect_kernel(device, text, options, "k", &uses));
    return uses;
}

static void the_preprocessor_hides_nothing_and_adds_nothing(void **state)
{
    static const char by_macro[] = "__kernel void k(__global int *a) { *a = get_global_id(D); }";
    assert_int_equal(uses_of(*state, by_macro, "-DD=0"), 0);
    assert_int_equal(uses_of(*state, by_macro, "-DD=1"), NSD_USES_DIMENSIONS);
    static const char by_branch[] = "__kernel void k(__global int *a) {\n"
                                    "#ifdef A\n *a = get_local_id(0);\n#endif\n}";
    assert_int_equal(uses_of(*state, by_branch, ""), 0);
    assert_int_equal(uses_of(*state, by_branch, "-DA"), NSD_USES_GROUP);

    static const char by_file[] = "#include \"row.h\"\n"
                                  "__kernel void other(__global int *a) { *a = get_local_id(1); }\n"
                                  "__kernel void k(__global int *a) { *a = row(); }";
    static const char header[] = "int row(void) { return get_global_id(D); }";
    assert_ok(nsd_write_file(scratch_path("row.h").chars, header, strlen(header)));
    for (unsigned d = 0; d < 2; d++) {
        char options[PATH_MAX + 16];
        snprintf(options, sizeof options, "-DD=%u -I %s", d, scratch_path("").chars);
        assert_int_equal(uses_of(*state, by_file, options),
                         NSD_USES_FILES | NSD_USES_ORDER | (d ? NSD_USES_DIMENSIONS : 0));
    }
}

/* Each helper may call one with a lower number, and one of them has a barrier. */
static void only_what_the_kernel_reaches_counts(void **state)
{
    enum {
        HELPERS = 8
    };
    for (uint64_t seed = 0; seed < 200; seed++) {
        char text[2048], *at = text;
        bool syncs[HELPERS];
        for (unsigned i = 0; i < HELPERS; i++) {
            const uint64_t draw = nsd_mix(seed * HELPERS + i);
            const unsigned callee = i ? (unsigned)(draw % i) : 0;
            const bool own = i == seed % HELPERS;
            syncs[i] = own || (i > 0 && syncs[callee]);
            at += sprintf(at, draw >> 63 ? "#define f%u() \\\n {" : "void f%u(void) { // }\n", i);
            at += i ? sprintf(at, " f%u();", callee) : 0;
            at += sprintf(at, " %s; }\n", own ? "barrier(0)" : "(void)\"barrier(\\\"}\"");
        }
        sprintf(at, "__kernel void k(void) { f%u(); }", HELPERS - 1);
        assert_that(uses_of(*state, text, "") == (syncs[HELPERS - 1] ? NSD_USES_GROUP : 0U), "%s",
                    text);
    }
}

int main(void)
{
    setenv("NEARSIDE_CACHE", scratch_path("cache").chars, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_with_an_item_each_needs_no_guard),
        cmocka_unit_test(a_striding_kernel_covers_its_items),
        cmocka_unit_test(a_kernel_of_two_dimensions_needs_its_range),
        cmocka_unit_test(a_kernel_that_assumes_a_group_size_needs_it_stated),
        cmocka_unit_test(a_required_group_size_is_kept),
        cmocka_unit_test(the_global_size_is_kept),
        cmocka_unit_test(an_existing_kernel_is_tuned_and_remembered_by_key),
        cmocka_unit_test(only_the_librarys_binaries_have_a_known_source),
        cmocka_unit_test(the_preprocessor_hides_nothing_and_adds_nothing),
        cmocka_unit_test(only_what_the_kernel_reaches_counts),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
