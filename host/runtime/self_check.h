/* Self-checks: the first time that a family of kernels is built for a driver, it runs a tiny case
 * whose result the host knows.
 *
 * A pass holds for one device name, driver, family and `code`, which is kernel source with its
 * defines. The library's headers that it includes count too, and so do the device's own defines.
 * `family` completes "the self-check of ...", as "the Dslash" does. Passes are kept with the
 * device and in the cache folder. A failure is never kept, so its check runs again.
 *
 * Nothing here is collective, and ranks may differ in what they remember. */
#ifndef NSD_RUNTIME_SELF_CHECK_H
#define NSD_RUNTIME_SELF_CHECK_H

#include <nearside/device.h>

/* Runs `check` and records its verdict, unless a pass is remembered. While it runs, its family
 * counts as passed on the calling thread, so it may use calls that would start it again. */
nsd_status nsd_self_check(nsd_device *device, const char *family, const char *code,
                          nsd_status (*check)(void *context), void *context);

/* The parts of nsd_self_check(), for a check that ranks must decide on together. */
bool nsd_self_check_passed(nsd_device *device, const char *family, const char *code);
nsd_status nsd_self_check_run(nsd_device *device, const char *family, const char *code,
                              nsd_status (*check)(void *context), void *context);

/* Records and returns what a check returned. NSD_BAD_DATA, with a message that says what was
 * wrong, erases an earlier pass and becomes an NSD_DEVICE_ERROR that names the driver. Any other
 * failure is no verdict and keeps its status; an NSD_DEVICE_ERROR gets the driver's name too. */
nsd_status nsd_self_check_record(nsd_device *device, const char *family, const char *code,
                                 nsd_status verdict);

/* While this is set, no pass is remembered for the calling thread. */
void nsd_self_check_ignore_passes(bool ignore);

#endif
