/* Takes the times of announced commands to the ledger, and those of trials to the scheduler. */
#ifndef NSD_LAYER_TIMING_H
#define NSD_LAYER_TIMING_H

#include "host/layer/ledger.h"
#include "host/schedule/ordinary/adaptive.h"

/* The tag of a launch, which is freed on delivery. That of a transfer is its row. */
typedef struct {
    nsd_ledger_row *row;
    nsd_trial trial;
} nsd_launch_tag;

/* Starts measuring, unless that was done, with `id` as the device whose energy is read. */
bool nsd_timing_begin(cl_device_id id);

/* Takes the times of the commands that have ended. */
void nsd_timing_poll(void);

#endif
