/* Partitions: parts of a device that are themselves devices, each with its own queue and memory
 * budget. They are closed with nsd_device_close(), in any order. */
#ifndef NEARSIDE_PARTITION_H
#define NEARSIDE_PARTITION_H

#include <nearside/kernel.h>
#include <nearside/ranks.h>

NSD_BEGIN_DECLS

typedef enum {
    NSD_WHOLE_DEVICE = 0,
    NSD_SUB_DEVICE = 1,    /* the driver keeps every kernel to the partition's units */
    NSD_OWN_UNITS = 2,     /* in software: task and confined kernels work only on its units */
    NSD_LIMITED_GROUPS = 3 /* in software: those kernels get a share of the resident groups */
} nsd_isolation;

typedef struct {
    nsd_isolation isolation;
    int side;              /* the NUMA side that all its units are on, or -1 */
    const char *guarantee; /* what is and is not isolated, in a sentence */
} nsd_partition_info;

const nsd_partition_info *nsd_partition_get_info(const nsd_device *device);

/* Splits `device` into `count` equal parts that run concurrently. Units left over stay unused.
 * Each part's memory budget is the device's, times its share of the units. */
nsd_status nsd_partition_equally(nsd_device *device, unsigned count, nsd_device **parts);

/* The same, with `units[i]` compute units in part i. */
nsd_status nsd_partition_by_counts(nsd_device *device, unsigned count, const unsigned *units,
                                   nsd_device **parts);

/* One part for each of the driver's affinity domains, or else for each NUMA side that
 * nsd_sides_find() sees; `parts` has room for `capacity`. With neither, NSD_UNSUPPORTED. */
nsd_status nsd_partition_by_affinity(nsd_device *device, unsigned capacity, nsd_device **parts,
                                     unsigned *count);

/* Sets the bytes that a partition's buffers may take. Its parent's budget still holds. */
nsd_status nsd_partition_set_budget(nsd_device *part, uint64_t bytes);

/* Collective. Opens the device that falls to this rank among those that nsd_device_open() would
 * choose from. Ranks of a node take different devices, the nearest to their cores first. Ranks that
 * share a device get a sub-device each where it has them, and otherwise take turns on it. */
nsd_status nsd_device_open_for_rank(const nsd_comm *comm, const char *choice, nsd_device **device);

/* Runs tasks 0 to `count` - 1 of a kernel that is written with <nearside/partition/tasks.clh> and
 * built for `device`, each on one work-group of `group_size`, and returns at once. Sets the
 * kernel's last parameters, NSD_TASKS. `count` is below 2^31. */
nsd_status nsd_tasks_launch(nsd_device *device, cl_kernel kernel, size_t count, size_t group_size);

/* The same for a kernel that defines NSD_TASKS_BY_SIDE: the first `on_side_0` tasks are for the
 * units of side 0 and the rest for side 1. A side that runs out takes the other's. */
nsd_status nsd_tasks_launch_by_side(nsd_device *device, cl_kernel kernel, size_t count,
                                    size_t on_side_0, size_t group_size);

/* An ordinary kernel, whose launches keep to a partition. One thread may use it at a time. */
typedef struct nsd_confined nsd_confined;

/* `kernel` is of a program in the context of `device`, and is retained. Set its arguments with the
 * two calls below, since it may run in a rewritten form. */
nsd_status nsd_confined_create(nsd_device *device, cl_kernel kernel, nsd_confined **confined);
void nsd_confined_destroy(nsd_confined *confined);

/* As clSetKernelArg() and clSetKernelArgSVMPointer(). */
nsd_status nsd_confined_set_arg(nsd_confined *confined, unsigned index, size_t bytes,
                                const void *value);
nsd_status nsd_confined_set_svm_arg(nsd_confined *confined, unsigned index, const void *pointer);

/* As clEnqueueNDRangeKernel() in the device's queue: `offset` and `group` may be NULL. A kernel
 * that cannot be kept to the partition does not run, and NSD_UNSUPPORTED says why. */
nsd_status nsd_confined_launch(nsd_confined *confined, unsigned dimensions, const size_t *offset,
                               const size_t *items, const size_t *group);

NSD_END_DECLS

#endif
