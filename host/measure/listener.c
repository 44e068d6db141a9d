#include "host/measure/listener.h"

#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* A command that has not been delivered. It retains the device, because its event holds the queue,
 * which must not outlive a sub-device. */
typedef struct pending {
    nsd_timed_command command;
    cl_event event;
    struct pending *next;
} pending;

struct nsd_listener {
    const nsd_device *device;
    nsd_command_handler handle;
    void *context;
    pending *oldest, **tail;
    unsigned received;
    nsd_listener *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static nsd_listener *listeners;

static bool covers(const nsd_listener *listener, const nsd_device *device)
{
    while (device && device != listener->device)
        device = device->parent;
    return device == listener->device;
}

static bool read_time(cl_event event, cl_profiling_info which, int64_t *time)
{
    return clGetEventProfilingInfo(event, which, sizeof *time, time, NULL) == CL_SUCCESS;
}

static bool has_ended(cl_event event)
{
    cl_int state = CL_COMPLETE;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state <= CL_COMPLETE;
}

static void deliver_oldest(nsd_listener *listener)
{
    pending *oldest = listener->oldest;
    nsd_timed_command *command = &oldest->command;
    command->timed = clWaitForEvents(1, &oldest->event) == CL_SUCCESS &&
                     read_time(oldest->event, CL_PROFILING_COMMAND_QUEUED, &command->queued) &&
                     read_time(oldest->event, CL_PROFILING_COMMAND_START, &command->start) &&
                     read_time(oldest->event, CL_PROFILING_COMMAND_END, &command->end) &&
                     command->end >= command->start;
    /* Mesa gives times of 0, and no error, for a queue without profiling. */
    command->timed &= command->device->timed || command->end > 0;
    listener->handle(listener->context, command);
    listener->oldest = oldest->next;
    if (!listener->oldest)
        listener->tail = &listener->oldest;
    clReleaseEvent(oldest->event);
    nsd_device_close(command->device);
    free(oldest);
}

static void add_pending(nsd_listener *listener, const nsd_timed_command *command, cl_event event)
{
    /* Querying events is slow, so it is done once for a batch of commands. */
    const unsigned batch = 64;
    if (++listener->received % batch == 0)
        while (listener->oldest && has_ended(listener->oldest->event))
            deliver_oldest(listener);

    pending *newest = malloc(sizeof *newest);
    if (!newest) {
        listener->handle(listener->context, command);
        return;
    }
    *newest = (pending){.command = *command, .event = event};
    clRetainEvent(event);
    nsd_device_retain(command->device);
    *listener->tail = newest;
    listener->tail = &newest->next;
}

static void name_command(const nsd_command *command, char name[NSD_SPAN_NAME_BYTES])
{
    char function[256] = "kernel";
    if (command->kernel)
        clGetKernelInfo(command->kernel, CL_KERNEL_FUNCTION_NAME, sizeof function, function, NULL);
    snprintf(name, NSD_SPAN_NAME_BYTES, "%.*s", NSD_SPAN_NAME_BYTES - 1,
             command->kernel ? function : command->name);
}

static void watch(const nsd_command *command)
{
    nsd_timed_command received = {.device = command->device,
                                  .queue = command->queue,
                                  .bytes = command->bytes,
                                  .is_work = command->is_work,
                                  .seen = (int64_t)(1e9 * nsd_now())};
    name_command(command, received.name);
    pthread_mutex_lock(&lock);
    for (nsd_listener *listener = listeners; listener; listener = listener->next)
        if (covers(listener, command->device))
            add_pending(listener, &received, command->event);
    pthread_mutex_unlock(&lock);
}

nsd_status nsd_listener_start(const nsd_device *device, nsd_command_handler handle, void *context,
                              nsd_listener **listener)
{
    nsd_listener *fresh = *listener = malloc(sizeof *fresh);
    NSD_REQUIRE_MEMORY(fresh);
    *fresh = (nsd_listener){
        .device = device, .handle = handle, .context = context, .tail = &fresh->oldest};
    pthread_mutex_lock(&lock);
    fresh->next = listeners;
    listeners = fresh;
    nsd_watch_commands(watch);
    pthread_mutex_unlock(&lock);
    return NSD_OK;
}

void nsd_listener_stop(nsd_listener *listener)
{
    if (!listener)
        return;
    pthread_mutex_lock(&lock);
    nsd_listener **link = &listeners;
    while (*link != listener)
        link = &(*link)->next;
    *link = listener->next;
    if (!listeners)
        nsd_watch_commands(NULL);
    pthread_mutex_unlock(&lock);

    while (listener->oldest)
        deliver_oldest(listener);
    free(listener);
}
