/* Work to measure, and ways to look at the figures. */
#ifndef NSD_TESTS_MEASURE_LOAD_H
#define NSD_TESTS_MEASURE_LOAD_H

#include "tests/support/support.h"

#include <nearside/kernel.h>
#include <nearside/measure.h>

/* The kernel "spin", compiled and run once, which does `steps` of arithmetic a work-item. */
typedef struct {
    cl_kernel kernel;
    nsd_buffer *output;
} load;

load load_create(nsd_device *device, cl_uint steps);
void load_destroy(load *work);

/* An ended region in which the device was kept busy for 0.3 s, and the CPU time that the kernel
 * of the operating system charged the process, and the calling thread, meanwhile. */
typedef struct {
    nsd_region *region;
    double process_seconds, caller_seconds, launches;
} loaded_region;

loaded_region measure_load(nsd_device *device, const char *counters);

/* Fail unless the figure was measured, or was not, with `words` in its source or reason. */
double measured(const nsd_region *region, const char *name, const char *words);
void assert_withheld(const nsd_region *region, const char *name, const char *words);

#endif
