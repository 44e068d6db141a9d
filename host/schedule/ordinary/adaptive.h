/* Chooses the setting of each launch of an ordinary kernel: by a prediction at first, and then by
 * the times of launches, in this process and in earlier ones. It never waits for the device. */
#ifndef NSD_SCHEDULE_ORDINARY_ADAPTIVE_H
#define NSD_SCHEDULE_ORDINARY_ADAPTIVE_H

#include "host/schedule/ordinary/launch.h"

/* A launch whose time is wanted, if `contest` is set. */
typedef struct {
    struct nsd_contest *contest;
    unsigned candidate;
    double items;
} nsd_trial;

typedef struct {
    nsd_launch_setting setting;
    const char *label; /* lasts as long as the process; NULL if the launch stays as given */
    nsd_trial trial;
} nsd_choice;

void nsd_adaptive_choose(const nsd_ordinary_launch *launch, nsd_choice *choice);

/* One of these two ends each trial. `seconds` is NaN if it is not known. A launch that was refused
 * rules its candidate out, if the fault was the setting's. */
void nsd_adaptive_record(const nsd_trial *trial, double seconds);
void nsd_adaptive_refused(const nsd_trial *trial, bool by_its_setting);

bool nsd_adaptive_awaits_times(void);

/* Saves what has been learned and is not yet decided. */
void nsd_adaptive_save(void);

#endif
