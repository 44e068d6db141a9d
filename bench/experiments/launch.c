#include "bench/experiments/launch.h"

#include "host/runtime/commands.h"
#include "host/runtime/device.h"

#include <stdlib.h>

typedef struct {
    nsd_device *device;
    bool direct, waits;
    cl_command_queue plain_queue; /* if there is one, it takes the place of the device's */
    cl_kernel kernel;
    nsd_buffer *count;
    cl_uint launches;
} launcher;

static nsd_status finish(const launcher *l)
{
    return l->plain_queue ? nsd_opencl(clFinish(l->plain_queue), "wait for a queue")
                          : nsd_device_finish(l->device);
}

static nsd_status launch_once(const launcher *l)
{
    const size_t one = 1;
    if (!l->direct)
        return nsd_kernel_launch(l->device, l->kernel, one, one);
    cl_command_queue queue = l->plain_queue ? l->plain_queue : nsd_device_queue(l->device);
    return nsd_opencl(clEnqueueNDRangeKernel(queue, l->kernel, 1, NULL, &one, &one, 0, NULL, NULL),
                      "launch a kernel");
}

static nsd_status run_launches(void *context, size_t iterations)
{
    launcher *l = context;
    for (size_t i = 0; i < iterations; i++, l->launches++) {
        NSD_TRY(launch_once(l));
        if (l->waits)
            NSD_TRY(finish(l));
    }
    return finish(l);
}

static nsd_status check_launches(void *context)
{
    const launcher *l = context;
    cl_uint ran;
    NSD_TRY(nsd_buffer_read(l->count, 0, sizeof ran, &ran));
    NSD_REQUIRE(ran == l->launches, NSD_BAD_DATA, "%u of %u launches ran", ran, l->launches);
    return NSD_OK;
}

static void destroy_launcher(void *context)
{
    launcher *l = context;
    if (l->plain_queue)
        clReleaseCommandQueue(l->plain_queue);
    nsd_release_kernel(l->kernel);
    nsd_buffer_destroy(l->count);
    free(l);
}

static nsd_status set_up(nsd_device *device, bool direct, bool waits, void **context)
{
    launcher *l = *context = malloc(sizeof *l);
    NSD_REQUIRE_MEMORY(l);
    *l = (launcher){.device = device, .direct = direct, .waits = waits};
    NSD_TRY(nsd_kernel_build(device, "#include <nearside/bench/launch.cl>", NULL, "count_launch",
                             &l->kernel));
    NSD_TRY(nsd_buffer_create(device, sizeof l->launches, &l->count));
    cl_mem count = nsd_buffer_mem(l->count);
    return NSD_SET_ARGS(l->kernel, NSD_ARG(count));
}

nsd_status bench_launch_subject(const bench_session *session, bool direct, bool waits,
                                bench_subject *subject)
{
    *subject = (bench_subject){
        .run = run_launches, .check = check_launches, .destroy = destroy_launcher, .work = 1};
    snprintf(subject->name, sizeof subject->name, "%s", direct ? "OpenCL directly" : "nearside");
    return bench_admit(session, subject,
                       set_up(session->run->device, direct, waits, &subject->context));
}

/* The counter is cleared in the device's own queue. */
static nsd_status add_plain_queue(launcher *l)
{
    cl_int code;
    NSD_TRY(nsd_device_finish(l->device));
    l->plain_queue = clCreateCommandQueue(l->device->context, l->device->id, 0, &code);
    return nsd_opencl(code, "create a queue");
}

nsd_status bench_plain_launch_subject(const bench_session *session, bool waits,
                                      bench_subject *subject)
{
    NSD_TRY(bench_launch_subject(session, true, waits, subject));
    return subject->skipped ? NSD_OK
                            : bench_admit(session, subject, add_plain_queue(subject->context));
}
