/* Checks of a device and its driver: each runs one subsystem on a tiny case, against the host.
 *
 * The library checks a family of kernels by itself the first time that it builds one for a driver,
 * and remembers a pass in the cache folder. After a wrong result, the call that needed the family
 * fails with an NSD_DEVICE_ERROR that names the driver. These calls are for running checks again.
 */
#ifndef NEARSIDE_CHECK_H
#define NEARSIDE_CHECK_H

#include <nearside/device.h>

NSD_BEGIN_DECLS

/* The name of check `index`, such as "scheduler", or NULL past the last one. Names are stable, and
 * their order and number are not. */
const char *nsd_check_name(unsigned index);

/* Runs a check, whatever is remembered, and remembers its verdict. A device that lacks what the
 * check needs is NSD_UNSUPPORTED. A NULL `name` runs all that the device supports, until one fails.
 * Not collective. */
nsd_status nsd_device_check(nsd_device *device, const char *name);

NSD_END_DECLS

#endif
