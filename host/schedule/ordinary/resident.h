/* Launches a kernel's resident form, which keeps to the device's units and obeys a setting. */
#ifndef NSD_SCHEDULE_ORDINARY_RESIDENT_H
#define NSD_SCHEDULE_ORDINARY_RESIDENT_H

#include "host/schedule/ordinary/launch.h"

nsd_status nsd_launch_resident(nsd_ordinary_launch *launch, const nsd_ndrange *range,
                               const nsd_launch_setting *setting);

#endif
