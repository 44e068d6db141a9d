/* Makes the default device pose as a GPU that is absent. Buffers and copies are real, but a program
 * is only written to a file, and its kernels do nothing. */
#ifndef NSD_TESTS_OFFLINE_RECORDER_H
#define NSD_TESTS_OFFLINE_RECORDER_H

#include <nearside/device.h>

typedef struct {
    const char *target; /* what .ci/offline calls it */
    const char *platform, *name;
    const char *board; /* AMD's second name, or NULL */
    cl_uint vendor, units;
    size_t max_group_size;
    bool fp64;
} absent_gpu;

/* Call before the device is opened. */
void pose_as(const absent_gpu *gpu);

/* Each later program goes to PREFIX-FILE-N.cl in the current folder, where FILE is the kernel
 * source that it includes, and N counts from 1. Its first line is a comment with its options. */
void record_as(const char *prefix);

/* Whether any program so far was built from `file`, such as "lattice/stencil.cl". */
bool was_recorded(const char *file);

#endif
