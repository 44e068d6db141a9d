/* What differs between kinds of device. Code asks `device->traits` for the property that it depends
 * on, never for the device's type. A new quirk is a member here and a row in traits.c. */
#ifndef NSD_RUNTIME_TRAITS_H
#define NSD_RUNTIME_TRAITS_H

#include <nearside/device.h>

/* Which implementation of cl/runtime/vendor.clh a device's kernels get. */
typedef enum {
    NSD_EXTRAS_NONE,
    NSD_EXTRAS_CPU_BUILTINS,
    NSD_EXTRAS_PTX
} nsd_extras;

typedef struct {
    /* Kernels run on the host's cores, so they share its memory, atomics, counters and meters. */
    bool on_host;
    /* A copy on a second queue overlaps a running kernel. */
    bool copy_engine;
    /* Arithmetic is much cheaper than memory traffic, so trading the second for the first pays. */
    bool bandwidth_bound;
    /* Compiling a kernel for its problem's size gains more time than it costs. */
    bool specialize_kernels;
    /* The driver compiles through files in PoCL's cache folder, and may end the process if it
     * cannot. */
    bool compiles_on_disk;
    /* Mapping and unmapping SVM moves just that range, by DMA, even if the host's addresses are
     * protected. Other drivers may kill the process there, so this is never found by trying. */
    bool svm_maps_by_dma;
    /* An event costs several microseconds more in a queue with profiling, and OpenCL 1.0's
     * clSetCommandQueueProperty() still switches that. */
    bool switches_profiling;
    /* clSetKernelArg() takes a value of any size, so only its name tells a wrong parameter. */
    bool ignores_argument_sizes;
    /* Work-items that execute in lockstep and coalesce their accesses. Where it is 1, a work-item
     * should use vector types and consecutive addresses itself. */
    unsigned simd_width;
    /* The most work-groups and work-items that a compute unit runs at once. A group with more
     * work-items than that spreads over several units, as it does over Intel's EUs. */
    unsigned resident_groups;
    size_t resident_items;
    /* Single-precision operations that a compute unit starts in a cycle, for ranking devices. */
    unsigned lanes_per_unit;
    /* Where a watchdog may end a long kernel, the time that a launch should take at most; else 0.
     */
    double max_launch_seconds;
    /* The compiler loses a struct that a loop assigns to an array element. */
    bool loses_struct_stores;
    /* Compiler options that kernels on lattice fields need, or NULL. */
    const char *lattice_options;
    /* What keeps the stencil from spilling registers: a required sub-group size or 0, and in double
     * precision other compiler options or NULL, and summing one axis before the next is loaded. */
    unsigned stencil_sub_group;
    const char *double_stencil_options;
    bool double_stencil_serial;
    bool separate_boundary; /* one stencil for a partition's interior and boundary would spill */
    /* In an open device, set only if the self-test passed and NEARSIDE_PORTABLE is not 1. */
    nsd_extras extras;
} nsd_traits;

/* A quarter of the shortest common watchdog's time, which is the 2 s of a display driver. */
#define NSD_WATCHED_LAUNCH_SECONDS 0.5

/* `vendor` is CL_DEVICE_VENDOR_ID, or 0 for a generic device of the type in `info`. */
nsd_traits nsd_traits_for(const nsd_device_info *info, cl_uint vendor);

#endif
