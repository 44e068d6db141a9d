/* Takes the times of the program's commands to the ledger, and those of trials to the scheduler. */
#ifndef NSD_LAYER_TIMING_H
#define NSD_LAYER_TIMING_H

#include "host/layer/handles.h"
#include "host/layer/ledger.h"
#include "host/schedule/ordinary/adaptive.h"

/* A row of the ledger, and what decides which of its commands are timed. */
typedef struct {
    nsd_handle_record record;
    nsd_ledger_row *row;
    _Atomic uint64_t count, largest;
    _Atomic int64_t mean_nanoseconds;
} nsd_timed_row;

typedef enum {
    NSD_TIMED,
    NSD_SAMPLED, /* timed, and stands for those that were skipped */
    NSD_SKIPPED
} nsd_timing;

/* Starts measuring, unless that was done, with `id` as the device whose energy is read. */
bool nsd_timing_begin(cl_device_id id);

/* NULL if memory ran out. */
nsd_timed_row *nsd_timed_row_for(const char *name, bool is_kernel);

/* How to treat the row's next command, which has `size` work-items or bytes. */
nsd_timing nsd_timing_plan(nsd_timed_row *row, const nsd_device *device, uint64_t size);

/* Counts a command that was enqueued. It has an event unless it is skipped. `trial` may be NULL. */
void nsd_timing_announce(nsd_timed_row *row, nsd_timing timing, const nsd_trial *trial,
                         nsd_command command);

/* Takes the times of the commands that have ended. */
void nsd_timing_poll(void);

#endif
