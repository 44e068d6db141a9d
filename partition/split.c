#include "partition/split.h"

#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "partition/sides.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    nsd_partition_info info;
    bool owns[NSD_MAX_UNITS];
} partition;

static const char partition_key;

static const nsd_partition_info kinds[] = {
    {NSD_WHOLE_DEVICE, -1, "the whole device"},
    {NSD_SUB_DEVICE, -1,
     "the driver keeps every kernel to its own compute units; caches and memory bandwidth may be "
     "shared"},
    {NSD_OWN_UNITS, -1,
     "task kernels and confined ones work only on its own compute units; the L2 cache, memory "
     "bandwidth, power and faults are shared"},
    {NSD_LIMITED_GROUPS, -1,
     "task kernels and confined ones get a share of the resident work-groups, on any compute "
     "units; nothing is exclusive"},
};

static const partition *record_of(const nsd_device *device)
{
    return nsd_device_attached(device->borrowed ? device->parent : device, &partition_key);
}

const nsd_partition_info *nsd_partition_get_info(const nsd_device *device)
{
    const partition *part = record_of(device);
    return part ? &part->info : &kinds[NSD_WHOLE_DEVICE];
}

bool nsd_partition_owns_unit(const nsd_device *device, unsigned unit)
{
    const partition *part = record_of(device);
    return !part || part->info.isolation != NSD_OWN_UNITS || part->owns[unit];
}

void nsd_close_parts(nsd_device **parts, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        nsd_device_close(parts[i]);
        parts[i] = NULL;
    }
}

static nsd_status keep_if_ready(nsd_status status, nsd_device **parts, unsigned count)
{
    if (status != NSD_OK)
        nsd_close_parts(parts, count);
    return status;
}

/* Gives a freshly opened part its units, its share of the memory, and its record. */
static nsd_status narrow(nsd_device *part, nsd_isolation isolation, unsigned units,
                         partition **record)
{
    nsd_device_info *info = &part->info;
    info->memory_bytes = info->memory_bytes / info->compute_units * units;
    info->compute_units = units;
    info->sub_devices &= units > 1;
    info->affinity_domains = false;
    *record = calloc(1, sizeof **record);
    NSD_REQUIRE_MEMORY(*record);
    (*record)->info = kinds[isolation];
    (*record)->info.side = nsd_partition_get_info(part->parent)->side;
    return nsd_device_attach(part, &partition_key, *record, free);
}

static nsd_status open_sub_device(nsd_device *device, cl_device_id id, unsigned index,
                                  nsd_device **part)
{
    cl_uint units = 0;
    partition *record;
    NSD_TRY(nsd_opencl(clGetDeviceInfo(id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL),
                       "query a sub-device"));
    NSD_TRY(nsd_device_open_part(device, id, index, part));
    return narrow(*part, NSD_SUB_DEVICE, units, &record);
}

static nsd_status split_into_sub_devices(nsd_device *device,
                                         const cl_device_partition_property *how, unsigned capacity,
                                         nsd_device **parts, unsigned *count)
{
    cl_device_id ids[NSD_MAX_UNITS];
    NSD_TRY(nsd_opencl(clCreateSubDevices(device->id, how, 0, NULL, count), "split the device"));
    NSD_REQUIRE(*count <= capacity && *count <= NSD_MAX_UNITS, NSD_BAD_ARGUMENT,
                "the device splits into %u parts and there is room for %u", *count, capacity);
    NSD_TRY(nsd_opencl(clCreateSubDevices(device->id, how, *count, ids, NULL), "split the device"));
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < *count; i++) {
        if (status == NSD_OK)
            status = open_sub_device(device, ids[i], i, &parts[i]);
        clReleaseDevice(ids[i]);
    }
    return status;
}

static nsd_status split_by_driver(nsd_device *device, unsigned count, const unsigned *units,
                                  nsd_device **parts)
{
    /* Both the list of counts and the list of properties end with a zero. */
    cl_device_partition_property how[NSD_MAX_UNITS + 3] = {CL_DEVICE_PARTITION_BY_COUNTS};
    for (unsigned i = 0; i < count; i++)
        how[1 + i] = units[i];
    return split_into_sub_devices(device, how, count, parts, &count);
}

static nsd_status open_in_software(nsd_device *device, unsigned index, unsigned units,
                                   nsd_device **part, partition **record)
{
    NSD_TRY(nsd_device_open_part(device, device->id, index, part));
    /* A part of a software partition has inherited the option. */
    const nsd_isolation outer = nsd_partition_get_info(device)->isolation;
    char *defines = (*part)->defines;
    const size_t used = strlen(defines);
    if (outer == NSD_WHOLE_DEVICE || outer == NSD_SUB_DEVICE)
        snprintf(defines + used, sizeof(*part)->defines - used, " -DNSD_SOFTWARE_PARTITION");
    const bool exclusive = nsd_has_unit_tables(nsd_device_root(device));
    return narrow(*part, exclusive ? NSD_OWN_UNITS : NSD_LIMITED_GROUPS, units, record);
}

static nsd_status split_in_software(nsd_device *device, unsigned count, const unsigned *units,
                                    nsd_device **parts)
{
    unsigned unit = 0;
    for (unsigned i = 0; i < count; i++) {
        partition *record;
        NSD_TRY(open_in_software(device, i, units[i], &parts[i], &record));
        for (unsigned taken = 0; taken < units[i] && unit < NSD_MAX_UNITS; unit++) {
            record->owns[unit] = nsd_partition_owns_unit(device, unit);
            taken += record->owns[unit];
        }
    }
    return NSD_OK;
}

static nsd_status split_by_side(nsd_device *device, unsigned capacity, nsd_device **parts)
{
    const nsd_sides *sides;
    NSD_TRY(nsd_sides_of(device, &sides));
    NSD_REQUIRE(sides->info.found, NSD_UNSUPPORTED,
                "%s has no affinity domains and no NUMA sides: %s", device->info.name,
                sides->info.reason);
    NSD_REQUIRE(!device->parent, NSD_UNSUPPORTED, "only a whole device can be split by side");
    NSD_REQUIRE(capacity >= 2, NSD_BAD_ARGUMENT, "the device has 2 sides and there is room for %u",
                capacity);
    for (unsigned side = 0; side < 2; side++) {
        partition *record;
        NSD_TRY(open_in_software(device, side, sides->info.units[side], &parts[side], &record));
        record->info.side = (int)side;
        for (unsigned unit = 0; unit < NSD_MAX_UNITS; unit++)
            record->owns[unit] = sides->side_of_unit[unit] == side;
    }
    return NSD_OK;
}

static nsd_status require_part_count(const nsd_device *device, unsigned count)
{
    NSD_REQUIRE(count >= 1 && count <= device->info.compute_units && count <= NSD_MAX_UNITS,
                NSD_BAD_ARGUMENT, "cannot split %u compute units into %u parts",
                device->info.compute_units, count);
    return NSD_OK;
}

nsd_status nsd_partition_by_counts(nsd_device *device, unsigned count, const unsigned *units,
                                   nsd_device **parts)
{
    NSD_REQUIRE_GIVEN(device && units && parts);
    NSD_TRY(require_part_count(device, count));
    memset(parts, 0, count * sizeof *parts);
    uint64_t total = 0;
    for (unsigned i = 0; i < count; i++) {
        NSD_REQUIRE(units[i] > 0, NSD_BAD_ARGUMENT, "part %u has no compute units", i);
        total += units[i];
    }
    NSD_REQUIRE(total <= device->info.compute_units, NSD_BAD_ARGUMENT,
                "the parts need %ju compute units and the device has %u", (uintmax_t)total,
                device->info.compute_units);
    return keep_if_ready(device->info.sub_devices ? split_by_driver(device, count, units, parts)
                                                  : split_in_software(device, count, units, parts),
                         parts, count);
}

nsd_status nsd_partition_equally(nsd_device *device, unsigned count, nsd_device **parts)
{
    NSD_REQUIRE_GIVEN(device && parts);
    NSD_TRY(require_part_count(device, count));
    unsigned units[NSD_MAX_UNITS];
    for (unsigned i = 0; i < count; i++)
        units[i] = device->info.compute_units / count;
    return nsd_partition_by_counts(device, count, units, parts);
}

nsd_status nsd_partition_by_affinity(nsd_device *device, unsigned capacity, nsd_device **parts,
                                     unsigned *count)
{
    static const cl_device_partition_property next_domain[] = {
        CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE, 0};
    NSD_REQUIRE_GIVEN(device && parts && count);
    memset(parts, 0, capacity * sizeof *parts);
    unsigned made = 2;
    const nsd_status status =
        device->info.affinity_domains
            ? split_into_sub_devices(device, next_domain, capacity, parts, &made)
            : split_by_side(device, capacity, parts);
    *count = status == NSD_OK ? made : 0;
    return keep_if_ready(status, parts, capacity);
}

nsd_status nsd_split_by_locality(nsd_device *device, unsigned count, nsd_device **parts)
{
    unsigned made = 0;
    if (nsd_partition_by_affinity(device, count, parts, &made) == NSD_OK && made == count)
        return NSD_OK;
    nsd_close_parts(parts, made);
    return nsd_partition_equally(device, count, parts);
}

nsd_status nsd_partition_set_budget(nsd_device *part, uint64_t bytes)
{
    NSD_REQUIRE_GIVEN(part);
    NSD_REQUIRE(part->parent, NSD_BAD_ARGUMENT, "only a partition's budget can be set");
    NSD_REQUIRE(bytes >= nsd_device_bytes_in_use(part), NSD_BAD_ARGUMENT,
                "the partition already holds %s",
                nsd_bytes_label(nsd_device_bytes_in_use(part)).chars);
    part->info.memory_bytes = bytes;
    return NSD_OK;
}
