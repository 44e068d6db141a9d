/* The selector's state for one job. adapt.c creates and advances it. */
#ifndef NSD_SCHEDULE_ADAPTATION_H
#define NSD_SCHEDULE_ADAPTATION_H

#include "host/schedule/predict.h"

typedef struct nsd_adaptation {
    const nsd_candidate_list *candidates;
    nsd_label labels[NSD_MAX_CANDIDATES];
    const char *names[NSD_MAX_CANDIDATES];
    nsd_tuner tuner;
    nsd_buffer *record;
    nsd_window window;
    nsd_job_tuning shown;
} nsd_adaptation;

#endif
