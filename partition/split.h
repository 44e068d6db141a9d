/* Which compute units a partition has. */
#ifndef NSD_PARTITION_SPLIT_H
#define NSD_PARTITION_SPLIT_H

#include "cl/partition/protocol.clh"

#include <nearside/partition.h>

/* `unit` is an id on the whole device. The result is false only for NSD_OWN_UNITS partitions. */
bool nsd_partition_owns_unit(const nsd_device *device, unsigned unit);

/* Whether tables by unit can be used on the device. */
static inline bool nsd_has_unit_tables(const nsd_device *device)
{
    const nsd_device_info *info = nsd_device_get_info(device);
    return info->unit_ids && info->compute_units <= NSD_MAX_UNITS;
}

void nsd_close_parts(nsd_device **parts, unsigned count);

/* The device's NUMA nodes, as under MIG, where it has `count` of them; otherwise equal parts. */
nsd_status nsd_split_by_locality(nsd_device *device, unsigned count, nsd_device **parts);

#endif
