#include "host/runtime/traits.h"

enum {
    ANY_VENDOR = 0,
    NVIDIA = 0x10de
};

#define ACCELERATOR                                                                                \
    .copy_engine = true, .specialize_kernels = true, .simd_width = 32, .resident_groups = 32

/* The first row that matches counts. Each type ends with a row for any vendor. */
static const struct {
    nsd_device_type type;
    cl_uint vendor;
    nsd_traits traits;
} rows[] = {
    {NSD_DEVICE_CPU,
     ANY_VENDOR,
     {.on_host = true, .simd_width = 1, .resident_groups = 1, .extras = NSD_EXTRAS_CPU_BUILTINS}},
    {NSD_DEVICE_GPU, NVIDIA, {ACCELERATOR, .bandwidth_bound = true, .extras = NSD_EXTRAS_PTX}},
    {NSD_DEVICE_GPU, ANY_VENDOR, {ACCELERATOR, .bandwidth_bound = true}},
    {NSD_DEVICE_OTHER, ANY_VENDOR, {ACCELERATOR}},
};

nsd_traits nsd_traits_for(const nsd_device_info *info, cl_uint vendor)
{
    size_t row = 0;
    while (rows[row].type != info->type ||
           (rows[row].vendor != ANY_VENDOR && rows[row].vendor != vendor))
        row++;
    nsd_traits traits = rows[row].traits;
    /* OpenCL has no query for this. Most GPUs hold two groups of the largest size on a unit. */
    if (!traits.resident_items)
        traits.resident_items = 2 * info->max_group_size;
    /* A simulator has no native vectors, and may not know the builtins. */
    if (traits.on_host && info->float_lanes <= 1)
        traits.extras = NSD_EXTRAS_NONE;
    return traits;
}
