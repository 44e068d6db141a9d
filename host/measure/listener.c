#include "host/measure/listener.h"

#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A command that has not been delivered. It retains the device, because its event holds the queue,
 * which must not outlive a sub-device. */
typedef struct pending {
    nsd_timed_command command;
    cl_event first, last; /* `first` is NULL for a command of one piece */
    struct pending *next;
} pending;

/* Commands that are delivered in order. */
typedef struct lane {
    cl_command_queue queue;
    pending *oldest, **tail;
    struct lane *next;
} lane;

struct nsd_listener {
    const nsd_device *device;
    nsd_command_handler handle;
    void *context;
    pthread_mutex_t delivering;
    lane *lanes;       /* none is empty for long; new ones come first */
    unsigned unpolled; /* commands since the last poll */
    nsd_listener *next;
};

/* Guards the lists. It is never held across a query, since a driver may hold an event's own lock
 * while that event's callback enqueues a command. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static nsd_listener *listeners;
static atomic_bool never_waits;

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

static cl_int state_of(cl_event event)
{
    cl_int state = CL_INVALID_EVENT;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state;
}

static bool read_times(pending *ended)
{
    nsd_timed_command *command = &ended->command;
    cl_event first = ended->first ? ended->first : ended->last;
    /* Mesa gives times of 0, and no error, for a queue without profiling. */
    return read_time(first, CL_PROFILING_COMMAND_QUEUED, &command->queued) &&
           read_time(first, CL_PROFILING_COMMAND_START, &command->start) &&
           read_time(ended->last, CL_PROFILING_COMMAND_END, &command->end) &&
           command->end >= command->start && (command->device->timed || command->end > 0);
}

static pending *oldest_of(lane *commands, bool takes_it)
{
    pthread_mutex_lock(&lock);
    pending *oldest = commands->oldest;
    if (takes_it && !(commands->oldest = oldest->next))
        commands->tail = &commands->oldest;
    pthread_mutex_unlock(&lock);
    return oldest;
}

static void deliver_lane(nsd_listener *listener, lane *commands, bool all)
{
    for (pending *oldest; (oldest = oldest_of(commands, false));) {
        const cl_int state =
            all && !never_waits ? clWaitForEvents(1, &oldest->last) : state_of(oldest->last);
        if (state > CL_COMPLETE && !all)
            break;
        oldest_of(commands, true);
        oldest->command.timed = state == CL_COMPLETE && read_times(oldest);
        listener->handle(listener->context, &oldest->command);
        nsd_release_event(&oldest->first);
        nsd_release_event(&oldest->last);
        if (state <= CL_COMPLETE)
            nsd_device_close(oldest->command.device);
        free(oldest);
    }
}

/* Frees the empty lanes, and returns the first of the others. */
static lane *prune_lanes(nsd_listener *listener)
{
    pthread_mutex_lock(&lock);
    for (lane **link = &listener->lanes, *each; (each = *link);) {
        if (each->oldest) {
            link = &each->next;
        } else {
            *link = each->next;
            free(each);
        }
    }
    lane *first = listener->lanes;
    pthread_mutex_unlock(&lock);
    return first;
}

/* Delivers all pending commands, or in each lane those before the first that has not ended. The
 * caller has locked `delivering`, and this unlocks it. */
static void deliver(nsd_listener *listener, bool all)
{
    for (lane *each = prune_lanes(listener); each; each = each->next)
        deliver_lane(listener, each, all);
    pthread_mutex_unlock(&listener->delivering);
}

void nsd_listener_poll(nsd_listener *listener)
{
    if (pthread_mutex_trylock(&listener->delivering) == 0)
        deliver(listener, false);
}

void nsd_listener_drain(nsd_listener *listener)
{
    pthread_mutex_lock(&listener->delivering);
    deliver(listener, true);
}

void nsd_listeners_stop_waiting(void)
{
    never_waits = true;
}

static lane *lane_of(nsd_listener *listener, cl_command_queue queue)
{
    lane *found = listener->lanes;
    while (found && !listener->device && found->queue != queue)
        found = found->next;
    if (!found && (found = malloc(sizeof *found))) {
        *found = (lane){queue, .tail = &found->oldest, .next = listener->lanes};
        listener->lanes = found;
    }
    return found;
}

static void add_pending(nsd_listener *listener, const pending *received)
{
    lane *commands = lane_of(listener, received->command.queue);
    pending *newest = commands ? malloc(sizeof *newest) : NULL;
    if (!newest) {
        listener->handle(listener->context, &received->command);
        return;
    }
    *newest = *received;
    if (newest->first)
        clRetainEvent(newest->first);
    clRetainEvent(newest->last);
    nsd_device_retain(newest->command.device);
    *commands->tail = newest;
    commands->tail = &newest->next;
    listener->unpolled++;
}

static void name_command(const nsd_command *command, char name[NSD_SPAN_NAME_BYTES])
{
    char function[256] = "kernel";
    if (!command->name)
        clGetKernelInfo(command->kernel, CL_KERNEL_FUNCTION_NAME, sizeof function, function, NULL);
    const char *whole = command->name ? command->name : function;
    memcpy(name, whole, strnlen(whole, NSD_SPAN_NAME_BYTES - 1));
}

static void watch(const nsd_command *command)
{
    /* Querying events is slow, so it is done once for a batch of commands. */
    const unsigned batch = 64;
    pending received = {{.device = command->device,
                         .queue = command->queue,
                         .bytes = command->bytes,
                         .is_work = command->is_work,
                         .tag = command->tag,
                         .seen = (int64_t)(1e9 * nsd_now())},
                        .first = command->first,
                        .last = command->event};
    name_command(command, received.command.name);
    nsd_listener *due = NULL;
    pthread_mutex_lock(&lock);
    for (nsd_listener *listener = listeners; listener; listener = listener->next) {
        if (covers(listener, command->device))
            add_pending(listener, &received);
        if (!due && listener->unpolled >= batch && !pthread_mutex_trylock(&listener->delivering)) {
            due = listener;
            due->unpolled = 0;
        }
    }
    pthread_mutex_unlock(&lock);
    if (due)
        deliver(due, false);
}

nsd_status nsd_listener_start(const nsd_device *device, nsd_command_handler handle, void *context,
                              nsd_listener **listener)
{
    nsd_listener *fresh = *listener = malloc(sizeof *fresh);
    NSD_REQUIRE_MEMORY(fresh);
    *fresh = (nsd_listener){.device = device,
                            .handle = handle,
                            .context = context,
                            .delivering = PTHREAD_MUTEX_INITIALIZER};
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

    nsd_listener_drain(listener);
    prune_lanes(listener);
    free(listener);
}
