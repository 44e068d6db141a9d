/* Measuring: regions, the power limit, and traces. None of it costs anything until it is begun.
 *
 * The library's running totals are also PAPI software-defined events, such as
 * sde:::nearside::launches, from the start of any program that links it. */
#ifndef NEARSIDE_MEASURE_H
#define NEARSIDE_MEASURE_H

#include <nearside/device.h>

NSD_BEGIN_DECLS

/* A stretch of the program, on one device and its partitions. Regions may nest and overlap. */
typedef struct nsd_region nsd_region;

/* A figure is measured and has a source, or is NaN and has a reason. The other is NULL. */
typedef struct {
    const char *name;
    double value;
    const char *source;
    const char *reason;
} nsd_figure;

typedef struct {
    size_t size;
    /* Up to 16 names with commas between: PAPI events, the library's totals ("launches"), or the
     * default, which is "cycles,instructions,cache_misses". A wrong one is NSD_BAD_ARGUMENT. */
    const char *counters;
    bool skip_device_time; /* spares an OpenCL event for each command */
    bool skip_counters;    /* and cpu_seconds; spares attaching to each thread */
    bool skip_energy;      /* spares waiting up to 0.15 s, at each end, for a GPU's meter to step */
} nsd_region_options;

#define NSD_REGION_OPTIONS_INIT NSD_DEFAULTS(nsd_region_options)

/* Waits for the device's queue, and begins. What cannot be measured is no failure. */
nsd_status nsd_region_begin(nsd_device *device, const nsd_region_options *options,
                            nsd_region **region);

/* Waits for the work that was enqueued within the region, and takes the figures. */
nsd_status nsd_region_end(nsd_region *region);

/* The figures, by position or name; NULL where there is none, as for those that were skipped.
 *
 *   seconds         wall time
 *   device_seconds  time in which a launch, copy or fill made through the library was running
 *   joules          of the whole GPU, or of all CPU packages; needs a region of a second or more
 *   cpu_seconds     of all the process's threads, which include a CPU device's workers
 *   then each counter under the name it was asked for, over all those threads too */
const nsd_figure *nsd_region_figure(const nsd_region *region, size_t index);
const nsd_figure *nsd_region_find(const nsd_region *region, const char *name);

/* A region need not have ended. */
void nsd_region_destroy(nsd_region *region);

/* The limit in force on the GPU, or on all CPU packages together. NSD_UNSUPPORTED if unknown. */
nsd_status nsd_device_power_limit(const nsd_device *device, double *watts);

/* Records the library's launches, copies and host services, for the whole process: the first
 * 250,000 of them, in 20 MB. There is one trace at a time. */
nsd_status nsd_trace_begin(void);

/* Waits for the recorded commands, and writes Chrome trace JSON to `path` unless that is NULL. */
nsd_status nsd_trace_end(const char *path);

NSD_END_DECLS

#endif
