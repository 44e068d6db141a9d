/* The self-check of the task queue, for callers' kernels. The library's own check themselves. */
#ifndef NSD_PARTITION_CHECK_H
#define NSD_PARTITION_CHECK_H

#include <nearside/device.h>

nsd_status nsd_check_tasks(nsd_device *device, bool by_side);

#endif
