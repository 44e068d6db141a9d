/* Jobs that square the numbers below COUNT. */
#include "host/runtime/commands.h"
#include "tests/shim/jobs.h"

#include <nearside/measure.h>
#include <nearside/partition.h>
#include <nearside/schedule.h>

enum {
    COUNT = 4096,
    GROUP_SIZE = 4,
    TUNED_LAUNCHES = 20
};

static const char plain_source[] = "__kernel void square(__global uint *out) {"
                                   "    const uint i = get_global_id(0);"
                                   "    out[i] = i * i;"
                                   "}";

static const char task_source[] =
    "#include <nearside/partition/tasks.clh>\n"
    "__kernel void square(__global uint *out, NSD_TASKS) {"
    "    NSD_FOR_EACH_TASK (task) {"
    "        const uint i = task * get_local_size(0) + get_local_id(0);"
    "        out[i] = i * i;"
    "    }"
    "}";

static const char step_source[] =
    "#include <nearside/schedule/step.clh>\n"
    "typedef struct { __global uint *out; } task_context;"
    "typedef uint task_state;"
    "void task_begin(const task_context *c, uint *i, uint task) { *i = task; }"
    "nsd_step task_step(const task_context *c, uint *i) {"
    "    c->out[*i] = *i * *i;"
    "    return NSD_DONE;"
    "}\n"
    "#include <nearside/schedule/run.clh>\n"
    "__kernel void square(__global uint *out, NSD_SCHEDULE) {"
    "    const task_context context = {out};"
    "    NSD_RUN_TASKS(&context);"
    "}";

typedef struct {
    nsd_device *device;
    nsd_buffer *out;
    cl_kernel kernel;
    nsd_region *region;
    nsd_job *job;
    nsd_tuned *tuned;
} squaring;

static nsd_status check_squares(const nsd_buffer *out)
{
    cl_uint squares[COUNT];
    NSD_TRY(nsd_buffer_read(out, 0, sizeof squares, squares));
    for (cl_uint i = 0; i < COUNT; i++)
        assert_that(squares[i] == i * i, "%u squared is given as %u", i, squares[i]);
    return NSD_OK;
}

static nsd_status square_by(nsd_status (*method)(squaring *), nsd_device *device)
{
    squaring work = {.device = device};
    nsd_status status = nsd_buffer_create(device, COUNT * sizeof(cl_uint), &work.out);
    if (status == NSD_OK)
        status = method(&work);
    if (status == NSD_OK)
        status = check_squares(work.out);
    nsd_region_destroy(work.region);
    nsd_tuned_destroy(work.tuned);
    nsd_job_destroy(work.job);
    nsd_release_kernel(work.kernel);
    nsd_buffer_destroy(work.out);
    return status;
}

static nsd_status build(squaring *work, const char *source)
{
    cl_mem out = nsd_buffer_mem(work->out);
    NSD_TRY(nsd_kernel_build(work->device, source, NULL, "square", &work->kernel));
    return NSD_SET_ARGS(work->kernel, NSD_ARG(out));
}

static nsd_status launch_in_region(squaring *work)
{
    NSD_TRY(build(work, plain_source));
    NSD_TRY(nsd_region_begin(work->device, NULL, &work->region));
    NSD_TRY(nsd_kernel_launch(work->device, work->kernel, COUNT / GROUP_SIZE, GROUP_SIZE));
    return nsd_region_end(work->region);
}

nsd_status measure_a_kernel(nsd_device *device)
{
    return square_by(launch_in_region, device);
}

static nsd_status launch_tasks(squaring *work)
{
    NSD_TRY(build(work, task_source));
    return nsd_tasks_launch(work->device, work->kernel, COUNT / GROUP_SIZE, GROUP_SIZE);
}

nsd_status run_tasks_on_partitions(nsd_device *device)
{
    nsd_device *parts[2];
    nsd_status status = NSD_OK;
    NSD_TRY(nsd_partition_equally(device, 2, parts));
    for (size_t i = 0; i < 2; i++) {
        if (status == NSD_OK)
            status = square_by(launch_tasks, parts[i]);
        nsd_device_close(parts[i]);
    }
    return status;
}

static nsd_status run_selector(squaring *work)
{
    NSD_TRY(nsd_job_create(work->device, step_source, "square", NULL, &work->job));
    NSD_TRY(nsd_job_set_buffer(work->job, 0, work->out));
    nsd_job_retune(work->job);
    for (int i = 0; i < TUNED_LAUNCHES; i++)
        NSD_TRY(nsd_job_run(work->job, COUNT));
    return NSD_OK;
}

nsd_status schedule_steps(nsd_device *device)
{
    return square_by(run_selector, device);
}

static nsd_status run_tuned(squaring *work)
{
    const nsd_tuned_options options = {.size = sizeof options, .retune = true};
    cl_mem out = nsd_buffer_mem(work->out);
    NSD_TRY(nsd_tuned_create(work->device, plain_source, "square", &options, &work->tuned));
    NSD_TRY(NSD_SET_ARGS(nsd_tuned_kernel(work->tuned), NSD_ARG(out)));
    for (int i = 0; i < TUNED_LAUNCHES; i++)
        NSD_TRY(nsd_tuned_launch(work->tuned, COUNT));
    return NSD_OK;
}

nsd_status tune_a_kernel(nsd_device *device)
{
    return square_by(run_tuned, device);
}
