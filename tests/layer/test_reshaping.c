/* The layer tries other groups on kernels that cannot tell, and never on those that can. */
#include "tests/layer/probes.h"
#include "tests/layer/undivided.h"

#include <stdio.h>

enum {
    LAUNCHES = 40
};

static cl_context context;
static cl_command_queue queue;

static int set_up(void **state)
{
    (void)state;
    cl_device_id device = device_under_layer();
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    return !queue;
}

static int tear_down(void **state)
{
    (void)state;
    return clReleaseCommandQueue(queue) || clReleaseContext(context);
}

static void every_item_runs_once_under_every_setting(void **state)
{
    (void)state;
    static const nsd_ndrange ranges[] = {{1, {17}, {4096, 1, 1}, {64, 1, 1}},
                                         {2, {0}, {1024, 512, 1}, {32, 8, 1}},
                                         {2, {3, 5}, {96, 40, 1}, {0}},
                                         {3, {0}, {32, 24, 6}, {8, 4, 2}}};
    cl_program program = build_probes(context);
    for (size_t i = 0; i < 2 * NSD_COUNT_OF(ranges); i++) {
        const nsd_ndrange *range = &ranges[i / 2];
        const probe_kind kind = i % 2 ? PROBE_GROUP_IDS : PROBE_GLOBAL_IDS;
        if (kind == PROBE_GROUP_IDS && !range->group[0])
            continue;
        cl_kernel kernel = clCreateKernel(program, probe_names[kind], NULL);
        probe own;
        probe_begin(context, kind, range, &own);
        bool reshaped = false;
        for (int launch = 0; launch < LAUNCHES; launch++) {
            assert_cl(probe_enqueue(&own, queue, kernel, NULL, NULL) | clFinish(queue));
            reshaped |= undivided_latest.group_x != range->group[0];
        }
        probe_end(&own, queue, LAUNCHES, NULL);
        assert_int_equal(reshaped, kind == PROBE_GLOBAL_IDS);
        clReleaseKernel(kernel);
    }
    clReleaseProgram(program);
}

static bool is_ever_reshaped(const char *before, const char *statement, const char *options)
{
    char text[1024];
    snprintf(text, sizeof text,
             "%s\n__kernel void k(__global int *x) { const size_t i = get_global_id(0); %s; }",
             before, statement);
    const char *source = text;
    const size_t items = 1024, group = 64;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    assert_cl(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem x = clCreateBuffer(context, 0, items * sizeof(cl_int), NULL, NULL);
    assert_cl(clSetKernelArg(kernel, 0, sizeof x, &x));
    bool reshaped = false;
    for (int launch = 0; launch < 10; launch++) {
        assert_cl(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
        assert_cl(clFinish(queue));
        reshaped |= undivided_latest.group_x != group;
    }
    assert_cl(clReleaseMemObject(x) | clReleaseKernel(kernel) | clReleaseProgram(program));
    return reshaped;
}

static void a_kernel_that_might_tell_keeps_its_group(void **state)
{
    (void)state;
    assert_true(is_ever_reshaped("/* barrier */", "x[i] = get_global_size(0)", ""));
    assert_false(is_ever_reshaped("int f(void) { return get_local_size(0); }", "x[i] = f()", ""));
    assert_false(is_ever_reshaped("", "x[i] = ID(0)", "-I /tmp//none -DID=get_group_id"));
    assert_false(is_ever_reshaped(
        "#define NAMED(f) f(void)\nint NAMED(f) { return get_local_id(0); }", "x[i] = f()", ""));
    assert_false(
        is_ever_reshaped("int NAME(void) { return get_local_id(0); }", "x[i] = f()", "-D NAME=f"));
    assert_false(is_ever_reshaped("#define GET(a, b) a##b(0)", "x[i] = GET(get_lo, cal_id)", ""));
    assert_false(is_ever_reshaped("", "x[i] = get_lo\\\ncal_id(0)", ""));
    assert_false(
        is_ever_reshaped("__attribute__((reqd_work_group_size(64, 1, 1)))", "x[i] = 1", ""));
    assert_false(is_ever_reshaped("", "x[i] = ((volatile __global int *)x)[i ^ 1]", ""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_item_runs_once_under_every_setting),
        cmocka_unit_test(a_kernel_that_might_tell_keeps_its_group),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
