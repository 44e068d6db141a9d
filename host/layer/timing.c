#include "host/layer/timing.h"

#include "host/layer/totals.h"
#include "host/measure/listener.h"
#include "host/runtime/device.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static _Atomic(nsd_listener *) listener;
static pid_t measured_process;

static void take_times(void *context, const nsd_timed_command *command)
{
    (void)context;
    const int64_t nanoseconds = command->end - command->start;
    nsd_launch_tag *launch = command->is_launch ? command->tag : NULL;
    nsd_ledger_row *row = launch ? launch->row : command->tag;
    if (!row && command->is_work && command->bytes) {
        char name[2 * NSD_SPAN_NAME_BYTES];
        snprintf(name, sizeof name, "%s, by the layer", command->name);
        row = nsd_ledger_row_for(name, false);
    }
    if (row)
        nsd_ledger_add(row, command->timed, nanoseconds, command->bytes);
    if (launch)
        nsd_adaptive_record(&launch->trial, command->timed ? 1e-9 * (double)nanoseconds : NAN);
    free(launch);
}

/* Other threads may still be enqueuing, so the listener stays. */
static void end_timing(void)
{
    if (getpid() != measured_process)
        return;
    nsd_listeners_stop_waiting();
    nsd_listener_drain(listener);
    nsd_adaptive_save();
    nsd_layer_totals_end();
}

/* The driver has started by now, so the exit handler runs before the driver's own. */
static void begin_timing(cl_device_id id)
{
    static nsd_device *device;
    nsd_listener *started;
    if ((!device && nsd_device_describe(id, &device) != NSD_OK) ||
        nsd_listener_start(NULL, take_times, NULL, &started) != NSD_OK)
        return;
    listener = started;
    measured_process = getpid();
    nsd_layer_totals_begin(device);
    atexit(end_timing);
}

bool nsd_timing_begin(cl_device_id id)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!listener)
        begin_timing(id);
    pthread_mutex_unlock(&lock);
    return listener != NULL;
}

void nsd_timing_poll(void)
{
    if (listener)
        nsd_listener_poll(listener);
}
