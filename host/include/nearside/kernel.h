/* Building and launching kernels. */
#ifndef NEARSIDE_KERNEL_H
#define NEARSIDE_KERNEL_H

#include <nearside/device.h>

NSD_BEGIN_DECLS

/* Builds `source` with the OpenCL compiler `options` (may be NULL) and returns its kernel `name`,
 * which the caller releases with clReleaseKernel(). The source may include the library's device
 * headers, as in `#include <nearside/partition/tasks.clh>`, with no include path.
 *
 * Programs are kept for the life of the device, and on disk in NEARSIDE_CACHE (default
 * $XDG_CACHE_HOME/nearside or ~/.cache/nearside; "off" for none). A source that includes files of
 * its own is never kept, since they may change. */
nsd_status nsd_kernel_build(nsd_device *device, const char *source, const char *options,
                            const char *name, cl_kernel *kernel);

/* The largest work-group that this kernel can run on this device. */
nsd_status nsd_kernel_max_group_size(const nsd_device *device, cl_kernel kernel, size_t *size);

/* Enqueues `groups` work-groups of `group_size` work-items, in one dimension, and returns at once.
 * Unlike a direct OpenCL call, the launch appears in counters, regions and traces. */
nsd_status nsd_kernel_launch(nsd_device *device, cl_kernel kernel, size_t groups,
                             size_t group_size);

NSD_END_DECLS

#endif
