#include "host/layer/timing.h"

#include "host/layer/settings.h"
#include "host/layer/totals.h"
#include "host/measure/listener.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Goes with a command until it is delivered. */
typedef struct {
    nsd_timed_row *row;
    nsd_timing timing;
    nsd_trial trial;
} command_tag;

static _Atomic(nsd_listener *) listener;
static pid_t measured_process;

nsd_timed_row *nsd_timed_row_for(const char *name, bool is_kernel)
{
    static nsd_handles rows = NSD_HANDLES_INIT;
    nsd_timed_row *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return NULL;
    fresh->row = nsd_ledger_row_for(name, is_kernel);
    nsd_timed_row *row = nsd_handles_add(&rows, fresh->row, fresh);
    if (row != fresh)
        free(fresh);
    return row;
}

/* Timing a command costs a GPU's host several times what enqueuing it does. So of the short
 * commands that repeat, only one in each run of SAMPLE_PERIOD is timed, at a random place in it. */
nsd_timing nsd_timing_plan(nsd_timed_row *row, const nsd_device *device, uint64_t size)
{
    enum {
        ALWAYS_TIMED = 64,
        SAMPLE_PERIOD = 16,
        LONG_NANOSECONDS = 1000000
    };
    const uint64_t index = row->count++;
    const bool is_large = size / 2 > row->largest;
    if (is_large)
        row->largest = size;
    if (index < ALWAYS_TIMED || is_large || row->mean_nanoseconds >= LONG_NANOSECONDS ||
        device->traits.on_host || *nsd_layer_settings_get()->trace)
        return NSD_TIMED;
    return nsd_mix(index / SAMPLE_PERIOD) % SAMPLE_PERIOD == index % SAMPLE_PERIOD ? NSD_SAMPLED
                                                                                   : NSD_SKIPPED;
}

void nsd_timing_announce(nsd_timed_row *row, nsd_timing timing, const nsd_trial *trial,
                         nsd_command command)
{
    command_tag *tag = timing != NSD_SKIPPED && command.event ? malloc(sizeof *tag) : NULL;
    if (tag) {
        *tag = (command_tag){row, timing, trial ? *trial : (nsd_trial){0}};
    } else {
        nsd_ledger_skip(row->row, command.bytes);
        command.event = NULL;
    }
    command.tag = tag;
    command.is_work = true;
    nsd_announce_command(&command);
}

/* The library's copies for unified memory have no tag. */
static void take_own_times(const nsd_timed_command *command)
{
    char name[2 * NSD_SPAN_NAME_BYTES];
    snprintf(name, sizeof name, "%s, by the layer", command->name);
    if (command->is_work && command->bytes)
        nsd_ledger_add(nsd_ledger_row_for(name, false), command->timed,
                       command->end - command->start, command->bytes);
}

static void take_times(void *context, const nsd_timed_command *command)
{
    (void)context;
    command_tag *tag = command->tag;
    if (!tag) {
        take_own_times(command);
        return;
    }
    const int64_t nanoseconds = command->end - command->start;
    if (command->timed)
        tag->row->mean_nanoseconds += (nanoseconds - tag->row->mean_nanoseconds) / 4;
    if (command->timed && tag->timing == NSD_SAMPLED)
        nsd_ledger_add_sample(tag->row->row, nanoseconds, command->bytes);
    else
        nsd_ledger_add(tag->row->row, command->timed, nanoseconds, command->bytes);
    nsd_adaptive_record(&tag->trial, command->timed ? 1e-9 * (double)nanoseconds : NAN);
    free(tag);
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
