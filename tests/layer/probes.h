/* Ordinary kernels that report what each work-item sees, and the host's check of that report. */
#ifndef NSD_TESTS_LAYER_PROBES_H
#define NSD_TESTS_LAYER_PROBES_H

#include "host/runtime/commands.h"
#include "tests/support/support.h"

#define assert_cl(call) assert_int_equal(call, CL_SUCCESS)

typedef enum {
    PROBE_GLOBAL_IDS, /* cannot tell its group */
    PROBE_GROUP_IDS,
    PROBE_WHOLE_RANGE,   /* every size, count and offset, through a function that is not inlined */
    PROBE_BARRIERS,      /* local memory of both kinds, and whole groups that return early */
    PROBE_EARLY_RETURNS, /* the same, and on NVIDIA half of each group returns before the barriers
                          */
    PROBE_KINDS
} probe_kind;

extern const char *const probe_names[PROBE_KINDS];

/* A work-item's report. */
typedef struct {
    cl_uint runs, seen, unit;
} probe_report;

/* A kernel's arguments for one range. */
typedef struct {
    cl_uint4 extent, origin;
    probe_kind kind;
    unsigned argument_count;
    nsd_ndrange range;
    size_t items;
    cl_mem reports;
    nsd_arg arguments[4];
} probe;

/* A range of 1 to 3 dimensions, with or without an offset, and of about `most_groups` at most. */
nsd_ndrange random_range(uint64_t seed, size_t most_groups);

void probe_begin(cl_context context, probe_kind kind, const nsd_ndrange *range, probe *own);

/* Checks that every work-item ran `launches` times and saw what OpenCL defines. Marks the compute
 * units that they ran on, where kernels can tell, if `units` is given. */
void probe_end(probe *own, cl_command_queue queue, unsigned launches, bool *units);

/* Sets the arguments, and enqueues it as any program would. */
cl_int probe_enqueue(const probe *own, cl_command_queue queue, cl_kernel kernel, cl_event after,
                     cl_event *done);

/* The default device's handle. Ends the process as skipped if the loader has no layers. */
cl_device_id device_under_layer(void);

cl_uint units_of(cl_device_id id);
bool probes_know_units(cl_device_id id);

/* Builds the probes for all devices of `context`. */
cl_program build_probes(cl_context context);

#endif
