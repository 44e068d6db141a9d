/* What the library can tell of a built program. */
#ifndef NSD_RUNTIME_PROGRAM_H
#define NSD_RUNTIME_PROGRAM_H

#include <nearside/kernel.h>

/* The kernel's whole name, which the caller frees even on failure. */
nsd_status nsd_kernel_name(cl_kernel kernel, char **name);

/* The source and compiler options of a kernel's program, which the caller frees even on failure.
 * The source is empty if the caller made the program from a binary. */
nsd_status nsd_kernel_origin(const nsd_device *device, cl_kernel kernel, char **source,
                             char **options);

#endif
