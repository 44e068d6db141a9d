#include "tests/measure/load.h"

#include "host/runtime/commands.h"
#include "host/runtime/system.h"

#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

static const char source[] = "__kernel void spin(__global uint *out, uint steps) {"
                             "    uint x = get_global_id(0);"
                             "    for (uint i = 0; i < steps; i++) x = x * x + i;"
                             "    out[get_global_id(0) % 64] = x;"
                             "}";

load load_create(nsd_device *device, cl_uint steps)
{
    load work;
    assert_ok(nsd_kernel_build(device, source, NULL, "spin", &work.kernel));
    assert_ok(nsd_buffer_create(device, 64 * sizeof(cl_uint), &work.output));
    cl_mem output = nsd_buffer_mem(work.output);
    assert_ok(NSD_SET_ARGS(work.kernel, NSD_ARG(output), NSD_ARG(steps)));
    assert_ok(nsd_kernel_launch(device, work.kernel, 1, 1));
    assert_ok(nsd_device_finish(device));
    return work;
}

void load_destroy(load *work)
{
    nsd_release_kernel(work->kernel);
    nsd_buffer_destroy(work->output);
}

static double charged_seconds(int who)
{
    struct rusage usage;
    assert_int_equal(getrusage(who, &usage), 0);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

/* Intel's CPU runtime would run the kernel on a thread that waits in the driver. */
static void sleep_until_idle(nsd_device *device)
{
    cl_event marker;
    assert_int_equal(clEnqueueMarkerWithWaitList(nsd_device_queue(device), 0, NULL, &marker), 0);
    assert_int_equal(clFlush(nsd_device_queue(device)), 0);
    for (cl_int state = CL_QUEUED; state > CL_COMPLETE; usleep(1000))
        assert_int_equal(
            clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL),
            0);
    clReleaseEvent(marker);
}

loaded_region measure_load(nsd_device *device, const char *counters)
{
    load work = load_create(device, 1000000);
    nsd_region_options options = NSD_REGION_OPTIONS_INIT;
    options.counters = counters;
    loaded_region result = {0};
    assert_ok(nsd_region_begin(device, &options, &result.region));
    const double process = charged_seconds(RUSAGE_SELF), caller = charged_seconds(RUSAGE_THREAD);
    /* On a busy machine a CPU device needs longer to outweigh the region's own cost. */
    const double deadline = nsd_now() + 0.3;
    const double enough = nsd_device_get_info(device)->type == NSD_DEVICE_CPU ? process + 0.3 : 0;
    for (; nsd_now() < deadline || charged_seconds(RUSAGE_SELF) < enough; result.launches++) {
        assert_ok(nsd_kernel_launch(device, work.kernel, 64, 1));
        sleep_until_idle(device);
        assert_ok(nsd_device_finish(device));
    }
    result.process_seconds = charged_seconds(RUSAGE_SELF) - process;
    result.caller_seconds = charged_seconds(RUSAGE_THREAD) - caller;
    assert_ok(nsd_region_end(result.region));
    load_destroy(&work);
    return result;
}

double measured(const nsd_region *region, const char *name, const char *words)
{
    const nsd_figure *figure = nsd_region_find(region, name);
    assert_that(figure, "no figure '%s'", name);
    assert_that(!figure->reason && isfinite(figure->value), "%s: %s", name, figure->reason);
    assert_contains(figure->source, words);
    return figure->value;
}

void assert_withheld(const nsd_region *region, const char *name, const char *words)
{
    const nsd_figure *figure = nsd_region_find(region, name);
    assert_that(figure, "no figure '%s'", name);
    assert_that(isnan(figure->value) && !figure->source, "%s is %g", name, figure->value);
    assert_contains(figure->reason, words);
}
