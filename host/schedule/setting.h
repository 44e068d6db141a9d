/* Turns a schedule into the kernel's compiler options and the launch's shape. */
#ifndef NSD_SCHEDULE_SETTING_H
#define NSD_SCHEDULE_SETTING_H

#include "host/runtime/text.h"
#include "host/tune/tuner.h"

#include <nearside/schedule.h>

/* Checks a caller's schedule and fills in `slots` and `active`. NULL is the plain launch. */
nsd_status nsd_take_schedule(const nsd_schedule *given, nsd_schedule *schedule);

/* The rest take a schedule from nsd_take_schedule(). */

/* "plain", "gto-8@16", "two-level-2of8" */
nsd_label nsd_schedule_label(const nsd_schedule *schedule);

/* The compiler options. Schedules that cannot differ on a kernel get the same ones. */
nsd_label nsd_schedule_options(const nsd_device *device, const nsd_schedule *schedule, bool stalls);

size_t nsd_default_group_size(const nsd_device *device, const nsd_schedule *schedule);

/* 0 for no limit. */
size_t nsd_groups_per_unit(const nsd_schedule *schedule, size_t group_size);

/* Tasks that a work-item gets with each draw, in a launch of `tasks`. */
size_t nsd_batch_size(const nsd_device *device, const nsd_schedule *schedule, bool stalls,
                      size_t group_size, size_t tasks);

#endif
