/* The profiling window, and the features that it yields. */
#ifndef NSD_SCHEDULE_PROFILE_H
#define NSD_SCHEDULE_PROFILE_H

#include "host/schedule/job.h"

enum {
    NSD_FEATURES = NSD_STEP_MISSES + 1
};

typedef struct {
    uint64_t tasks;
    double seconds;
    bool filled; /* the launch lasted the whole window */
    double features[NSD_FEATURES];
} nsd_window;

/* "reuse", "sharing", ... */
const char *nsd_feature_name(nsd_feature feature);

/* The tasks that the device holds at once in a plain launch. */
uint64_t nsd_wave_of(const nsd_device *device);

/* Runs the first tasks of a job that has just begun, in plain launches whose work counts. They
 * record into `*record`, which is created if it is NULL. */
nsd_status nsd_profile_window(nsd_job *job, nsd_buffer **record, nsd_window *window);

#endif
