/* Checks of the paging engine's two stores, through the public calls. No other call runs these. */
#ifndef NSD_CHECK_STORES_H
#define NSD_CHECK_STORES_H

#include <nearside/device.h>

nsd_status nsd_check_file_cache(nsd_device *device);
nsd_status nsd_check_managed_cache(nsd_device *device);

#endif
