/* What a driver says of a device, without opening it. */
#ifndef NSD_RUNTIME_CAPABILITIES_H
#define NSD_RUNTIME_CAPABILITIES_H

#include "host/runtime/traits.h"

/* Fills all but the vendor extras, which need a self-test. */
nsd_status nsd_query_capabilities(cl_device_id id, nsd_device_info *info);

nsd_traits nsd_query_traits(cl_device_id id, const nsd_device_info *info);

#endif
