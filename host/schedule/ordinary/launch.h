/* Launches an ordinary kernel so that it keeps to its device, or with a setting of ours. */
#ifndef NSD_SCHEDULE_ORDINARY_LAUNCH_H
#define NSD_SCHEDULE_ORDINARY_LAUNCH_H

#include "host/schedule/ordinary/arguments.h"
#include "host/schedule/ordinary/code.h"

/* Zeros leave everything as it is given. */
typedef struct {
    size_t group[3];   /* only for a kernel that cannot tell */
    unsigned resident; /* the most groups on a compute unit */
    unsigned rows;     /* groups along y that run before x advances: a power of two */
} nsd_launch_setting;

typedef struct {
    nsd_device *device;
    nsd_code *code;
    cl_kernel kernel; /* has the arguments already */
    const nsd_arguments *arguments;
    nsd_ndrange range; /* has one item along each axis beyond its dimensions */
    bool out_of_order; /* the queue */
    bool wants_event;  /* it may get one anyway */
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event first, last; /* results, as in nsd_command. The caller releases them. */
} nsd_ordinary_launch;

/* Fills `range` from the arguments of clEnqueueNDRangeKernel(). Fails for an empty or impossible
 * range, one that is not whole groups, or a group other than the one that the kernel requires. */
nsd_status nsd_take_range(const nsd_code *code, cl_uint dimensions, const size_t *offset,
                          const size_t *items, const size_t *group, nsd_ndrange *range);

/* Stands in for the driver's choice of a group: the largest divisors that fit. */
void nsd_choose_group(const nsd_code *code, nsd_ndrange *range);

/* Whether the device's kernels have to be rewritten to keep to it. */
bool nsd_needs_confining(const nsd_device *device);

/* On failure nothing has run, unless `first` is set. */
nsd_status nsd_launch_ordinary(nsd_ordinary_launch *launch, const nsd_launch_setting *setting);

#endif
