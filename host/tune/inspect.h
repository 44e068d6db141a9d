/* Finds which properties of a launch a kernel can observe. Where in doubt, it reports a use. */
#ifndef NSD_TUNE_INSPECT_H
#define NSD_TUNE_INSPECT_H

#include <nearside/device.h>

enum {
    NSD_USES_DIMENSIONS = 1,  /* an id of a dimension other than 0 */
    NSD_USES_GLOBAL_SIZE = 2, /* or the offset: both change if a launch is cut into pieces */
    NSD_USES_GROUP = 4, /* local memory, barriers, or any function of a work-group or sub-group */
    NSD_USES_GROUP_ID = 8,
    NSD_USES_GROUP_COUNT = 16,
    NSD_USES_ORDER = 32,    /* it may wait for other work-items, or print */
    NSD_USES_ASSEMBLY = 64, /* or a compiler's intrinsics, which can read any of the above */
    NSD_USES_FILES = 128    /* its source includes others */
};

/* Sets `*uses` for kernel `name` of `source`, built with `options`. The library's headers must be
 * expanded. Where only the preprocessor can tell, it compiles a variant of the source, unless
 * `device` is NULL. */
nsd_status nsd_inspect_kernel(nsd_device *device, const char *source, const char *options,
                              const char *name, unsigned *uses);

#endif
