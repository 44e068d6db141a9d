#include "tests/managed/gated.h"

#include "host/runtime/system.h"

#include <sched.h>
#include <unistd.h>

static cl_int enqueue_behind_gate(cl_command_queue queue, cl_kernel kernel, void *context)
{
    gated_launch *launch = context;
    const size_t group = TEST_GROUP, items = nsd_divide_up(launch->count, group) * group;
    const cl_int code = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 1,
                                               &launch->gate, &launch->kernel_done);
    launch->enqueued = true;
    return code;
}

static void *launch_behind_gate(void *context)
{
    gated_launch *launch = context;
    cl_kernel kernel = adding_kernel(launch->device, launch->words, launch->count, 1);
    assert_ok(nsd_managed_enqueue(launch->device, kernel, NULL, 0, enqueue_behind_gate, launch));
    clReleaseKernel(kernel);
    return NULL;
}

void begin_gated_launch(gated_launch *launch)
{
    launch->gate = clCreateUserEvent(nsd_device_context(launch->device), NULL);
    assert_int_equal(pthread_create(&launch->launcher, NULL, launch_behind_gate, launch), 0);
    while (!launch->enqueued)
        sched_yield();
}

void open_gate(gated_launch *launch)
{
    clSetUserEventStatus(launch->gate, CL_COMPLETE);
    pthread_join(launch->launcher, NULL);
}

void release_gated_launch(gated_launch *launch)
{
    clReleaseEvent(launch->kernel_done);
    clReleaseEvent(launch->gate);
}

static void *open_gate_later(void *launch)
{
    usleep(50000);
    open_gate(launch);
    return NULL;
}

void assert_free_waits_for_launch(nsd_device *device, void *words, size_t count)
{
    gated_launch launch = {device, words, .count = count};
    pthread_t opener;
    begin_gated_launch(&launch);
    assert_int_equal(pthread_create(&opener, NULL, open_gate_later, &launch), 0);
    assert_ok(nsd_managed_free(words));
    cl_int progress = CL_QUEUED;
    clGetEventInfo(launch.kernel_done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress,
                   &progress, NULL);
    pthread_join(opener, NULL);
    assert_int_equal(progress, CL_COMPLETE);
    release_gated_launch(&launch);
}
