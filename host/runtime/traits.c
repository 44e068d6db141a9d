#include "host/runtime/traits.h"

#include <string.h>

enum {
    NVIDIA = 0x10de
};

#define CPU                                                                                        \
    .on_host = true, .simd_width = 1, .resident_groups = 1, .extras = NSD_EXTRAS_CPU_BUILTINS
#define ACCELERATOR                                                                                \
    .copy_engine = true, .specialize_kernels = true, .simd_width = 32, .resident_groups = 32
#define GPU ACCELERATOR, .bandwidth_bound = true

/* The first row that matches counts. Each type ends with a row for any vendor and platform. */
static const struct row {
    nsd_device_type type;
    cl_uint vendor;
    const char *platform;
    nsd_traits traits;
} rows[] = {
    {NSD_DEVICE_CPU, .platform = "Portable Computing Language", {CPU, .compiles_on_disk = true}},
    {NSD_DEVICE_CPU, .traits = {CPU}},
    {NSD_DEVICE_GPU, .vendor = NVIDIA, .traits = {GPU, .extras = NSD_EXTRAS_PTX}},
    {NSD_DEVICE_GPU, .traits = {GPU}},
    {NSD_DEVICE_OTHER, .traits = {ACCELERATOR}},
};

nsd_traits nsd_traits_for(const nsd_device_info *info, cl_uint vendor)
{
    const struct row *row = rows;
    while (row->type != info->type || (row->vendor && row->vendor != vendor) ||
           (row->platform && strcmp(row->platform, info->platform) != 0))
        row++;
    nsd_traits traits = row->traits;
    /* OpenCL has no query for this. Most GPUs hold two groups of the largest size on a unit. */
    if (!traits.resident_items)
        traits.resident_items = 2 * info->max_group_size;
    /* A simulator has no native vectors, and may not know the builtins. */
    if (traits.on_host && info->float_lanes <= 1)
        traits.extras = NSD_EXTRAS_NONE;
    return traits;
}
