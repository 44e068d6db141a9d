/* Everything on the host that goes beyond plain OpenCL. Its device half is runtime/vendor.clh. */
#ifndef NSD_RUNTIME_VENDOR_H
#define NSD_RUNTIME_VENDOR_H

#include <nearside/device.h>

/* Adds the board's name, the PCI address and the UUID where the driver tells them. */
void nsd_vendor_query_identity(cl_device_id id, nsd_device_info *info);

/* Whether the driver says that it limits a kernel's time, as NVIDIA's does on a display GPU. */
bool nsd_vendor_reports_watchdog(cl_device_id id);

/* Runs the self-test and switches on, in the device's info and defines, the extras that pass. */
void nsd_vendor_enable_extras(nsd_device *device);

/* The compiler option for the sharing functions of vendor.clh, or NULL where there are none. The
 * caller tests them, and the buffer below, before it relies on either. */
const char *nsd_vendor_sharing_option(const nsd_device *device);

/* A buffer that stays in host memory, where a running kernel reaches it while it is mapped. */
nsd_status nsd_vendor_create_host_resident(const nsd_device *device, size_t bytes, cl_mem *memory);

#endif
