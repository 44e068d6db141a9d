#include "host/runtime/traits.h"

#include <string.h>

enum {
    NVIDIA = 0x10de
};

#define AMD_PLATFORM "AMD Accelerated Parallel Processing"
#define INTEL_PLATFORM "Intel(R) OpenCL"

#define UNIT(width, groups, items, lanes)                                                          \
    .simd_width = (width), .resident_groups = (groups), .resident_items = (items),                 \
    .lanes_per_unit = (lanes)
#define CPU .on_host = true, UNIT(1, 1, 1 << 16, 1)
#define ACCELERATOR .copy_engine = true, .specialize_kernels = true
#define GPU ACCELERATOR, .bandwidth_bound = true
#define WATCHED .max_launch_seconds = NSD_WATCHED_LAUNCH_SECONDS
#define AMD_GPU GPU, .separate_boundary = true
/* i915 ends a request after 20 s. */
#define INTEL_GPU GPU, WATCHED, .ignores_argument_sizes = true
/* Mesa runs Clang at -O0, and its own passes leave by-value structs in scratch memory. A stencil
 * then takes minutes to compile. */
#define MESA .loses_struct_stores = true, .lattice_options = "-O2 -DNO_LOOP_HINTS"

/* The first row that matches counts. Each type ends with a row for any device. */
static const struct row {
    nsd_device_type type;
    cl_uint vendor;
    const char *platform, *name; /* a part of each */
    bool integrated;             /* only a device that shares the host's memory */
    nsd_traits traits;
} rows[] = {
    {NSD_DEVICE_CPU, .platform = "Portable Computing Language",
     .traits = {CPU, .extras = NSD_EXTRAS_CPU_BUILTINS, .compiles_on_disk = true}},
    {NSD_DEVICE_CPU, .platform = "rusticl", .traits = {CPU, MESA}},
    {NSD_DEVICE_CPU, .traits = {CPU, .extras = NSD_EXTRAS_CPU_BUILTINS}},
    /* Mesa reports the card's vendor, but has none of that vendor's extras. It counts few lanes, so
     * that the vendor's own driver for the same card ranks higher. */
    {NSD_DEVICE_GPU, .platform = "rusticl", .traits = {GPU, UNIT(32, 16, 1024, 32), MESA, WATCHED}},
    /* NVIDIA's driver says whether there is a watchdog. */
    {NSD_DEVICE_GPU, .vendor = NVIDIA,
     .traits = {GPU, UNIT(32, 32, 2048, 128), .svm_maps_by_dma = true, .switches_profiling = true,
                .extras = NSD_EXTRAS_PTX}},
    /* RDNA, gfx10 and later. A unit is a pair of CUs, with 64 waves of 32. */
    {NSD_DEVICE_GPU, .platform = AMD_PLATFORM, .name = "gfx1",
     .traits = {AMD_GPU, UNIT(32, 32, 2048, 128), .double_stencil_serial = true, WATCHED}},
    /* CDNA and GCN. A unit has 32 waves of 64 or more. An Instinct card drives no display. */
    {NSD_DEVICE_GPU, .platform = AMD_PLATFORM, .name = "Instinct",
     .traits = {AMD_GPU, UNIT(64, 16, 2048, 64)}},
    {NSD_DEVICE_GPU, .platform = AMD_PLATFORM,
     .traits = {AMD_GPU, UNIT(64, 16, 2048, 64), WATCHED}},
    /* Intel's unit is one EU, with 7 or 8 threads. */
    {NSD_DEVICE_GPU, .platform = INTEL_PLATFORM, .name = "GPU Max",
     .traits = {INTEL_GPU, UNIT(32, 8, 256, 16),
                .double_stencil_options = "-cl-intel-256-GRF-per-thread", .stencil_sub_group = 16,
                .double_stencil_serial = true}},
    {NSD_DEVICE_GPU, .platform = INTEL_PLATFORM, .integrated = true,
     .traits = {INTEL_GPU, UNIT(16, 4, 112, 8)}},
    {NSD_DEVICE_GPU, .platform = INTEL_PLATFORM, .traits = {INTEL_GPU, UNIT(16, 4, 128, 8)}},
    {NSD_DEVICE_GPU, .traits = {GPU, UNIT(32, 32, 2048, 32), WATCHED}},
    {NSD_DEVICE_OTHER, .traits = {ACCELERATOR, UNIT(32, 32, 2048, 1)}},
};

static bool matches(const struct row *row, const nsd_device_info *info, cl_uint vendor)
{
    return row->type == info->type && (!row->vendor || row->vendor == vendor) &&
           (!row->platform || strstr(info->platform, row->platform)) &&
           (!row->name || strstr(info->name, row->name)) &&
           (!row->integrated || info->shares_host_memory);
}

nsd_traits nsd_traits_for(const nsd_device_info *info, cl_uint vendor)
{
    const struct row *row = rows;
    while (!matches(row, info, vendor))
        row++;
    nsd_traits traits = row->traits;
    /* A simulator has no native vectors, and may not know the builtins. */
    if (traits.on_host && info->float_lanes <= 1)
        traits.extras = NSD_EXTRAS_NONE;
    return traits;
}
