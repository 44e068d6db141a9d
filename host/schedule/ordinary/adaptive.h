/* Chooses the setting of each launch of an ordinary kernel: by a prediction at first, and then by
 * the times of launches, in this process and in earlier ones. It never waits for the device. Any
 * thread may call. */
#ifndef NSD_SCHEDULE_ORDINARY_ADAPTIVE_H
#define NSD_SCHEDULE_ORDINARY_ADAPTIVE_H

#include "host/schedule/ordinary/contest.h"

/* A launch whose time is wanted, if it has a role. */
typedef struct {
    nsd_role role;
    nsd_contest *contest;
    double items;
} nsd_trial;

nsd_trial nsd_adaptive_choose(const nsd_ordinary_launch *launch, nsd_launch_setting *setting);

/* Ends a trial; `seconds` is as for nsd_contest_record(). */
void nsd_adaptive_record(const nsd_trial *trial, double seconds);

bool nsd_adaptive_awaits_times(void);

/* Saves all that has been learned. */
void nsd_adaptive_save(void);

#endif
