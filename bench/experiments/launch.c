#include "bench/experiments/launch.h"

#include "host/runtime/commands.h"

#include <stdlib.h>

typedef struct {
    nsd_device *device;
    bool direct, waits;
    cl_kernel kernel;
    nsd_buffer *count;
    cl_uint launches;
} launcher;

static nsd_status launch_once(const launcher *l)
{
    const size_t one = 1;
    if (!l->direct)
        return nsd_kernel_launch(l->device, l->kernel, one, one);
    return nsd_opencl(clEnqueueNDRangeKernel(nsd_device_queue(l->device), l->kernel, 1, NULL, &one,
                                             &one, 0, NULL, NULL),
                      "launch a kernel");
}

static nsd_status run_launches(void *context, size_t iterations)
{
    launcher *l = context;
    for (size_t i = 0; i < iterations; i++, l->launches++) {
        NSD_TRY(launch_once(l));
        if (l->waits)
            NSD_TRY(nsd_device_finish(l->device));
    }
    return nsd_device_finish(l->device);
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
