/* The mistakes of a first kernel must get messages that name them. */
#include "host/runtime/commands.h"
#include "tests/support/support.h"

#include <nearside/cache.h>
#include <nearside/partition.h>

#include <stdio.h>

static nsd_status create_job(nsd_cache *cache, const char *parameters, const char *ending,
                             nsd_job **job)
{
    char source[1024];
    snprintf(source, sizeof source,
             "#include <nearside/paging/array.clh>\n"
             "typedef nsd_array task_context;\n"
             "typedef ulong task_state;\n"
             "void task_begin(const nsd_array *a, ulong *at, ulong task) { *at = task; }\n"
             "nsd_step task_step(const nsd_array *a, ulong *at) { return NSD_DONE; }\n"
             "#include <nearside/schedule/run.clh>\n"
             "__kernel void first(nsd_array_id id, %s) {\n"
             "    const nsd_array a = NSD_ARRAY(id); %s }\n",
             parameters, ending);
    return nsd_cache_create_job(cache, source, "first", NULL, job);
}

static void in_a_job(void **state)
{
    static const char both[] = "NSD_PAGING, NSD_SCHEDULE", run[] = "NSD_RUN_TASKS(&a);";
    const nsd_cache_options small = {.size = sizeof small, .bytes = 1 << 20};
    const nsd_array_options fresh = {.size = sizeof fresh, .access = NSD_CREATE, .bytes = 4};
    nsd_cache *cache;
    nsd_array *array;
    nsd_job *job;
    assert_ok(nsd_cache_create(*state, &small, &cache));
    assert_fails(create_job(cache, "NSD_SCHEDULE", run, &job), NSD_DEVICE_ERROR, "need_NSD_PAGING");
    assert_fails(create_job(cache, "NSD_PAGING", run, &job), NSD_DEVICE_ERROR, "with_NSD_SCHEDULE");
    assert_fails(create_job(cache, both, "", &job), NSD_BAD_ARGUMENT, "NSD_RUN_TASKS");

    assert_ok(create_job(cache, both, run, &job));
    assert_fails(nsd_cache_run(cache, job, 1, NULL), NSD_BAD_ARGUMENT, "argument 0 of 'first'");
    nsd_job_destroy(job);

    assert_ok(create_job(cache, both, run, &job));
    assert_ok(nsd_array_open(cache, scratch_path("mistakes.bin").chars, &fresh, &array));
    assert_ok(nsd_job_set_array(job, 0, array));
    assert_fails(nsd_job_run_as(job, 1, NULL), NSD_BAD_ARGUMENT, "nsd_cache_run()");
    nsd_job_destroy(job);
    nsd_cache_destroy(cache);
}

#define TASK_KERNEL(parameters)                                                                    \
    "#include <nearside/partition/tasks.clh>\n"                                                    \
    "__kernel void fill(__global float *x, float value" parameters ") {\n"                         \
    "    NSD_FOR_EACH_TASK (task) x[task] = value; }\n"

static void in_a_task_kernel(void **state)
{
    cl_kernel kernel;
    const double wide = 1;
    assert_fails(nsd_kernel_build(*state, TASK_KERNEL(""), NULL, "fill", &kernel), NSD_DEVICE_ERROR,
                 "must_end_with_NSD_TASKS");
    assert_ok(nsd_kernel_build(*state, TASK_KERNEL(", NSD_TASKS"), NULL, "fill", &kernel));
    assert_fails(nsd_tasks_launch(*state, kernel, 1, 1), NSD_BAD_ARGUMENT,
                 "an argument of 'fill' is not set");
    assert_fails(nsd_set_args(kernel, 1, &NSD_ARG(wide), 1), NSD_BAD_ARGUMENT,
                 "argument 1 of 'fill' does not take a value of 8 bytes");
    assert_fails(nsd_set_args(kernel, 9, &NSD_ARG(wide), 1), NSD_BAD_ARGUMENT, "no argument 9");
    clReleaseKernel(kernel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(in_a_job),
                                       cmocka_unit_test(in_a_task_kernel)};
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
