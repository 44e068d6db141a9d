/* The self-check of the scheduler's policies. */
#ifndef NSD_SCHEDULE_CHECK_H
#define NSD_SCHEDULE_CHECK_H

#include <nearside/device.h>

nsd_status nsd_check_scheduler(nsd_device *device);

#endif
