/* Which compute units a partition has. */
#ifndef NSD_PARTITION_SPLIT_H
#define NSD_PARTITION_SPLIT_H

#include <nearside/partition.h>

/* Tables by unit have this many entries; a device with more is treated as one without unit ids. */
enum {
    NSD_MAX_UNITS = 1024
};

/* `unit` is an id on the whole device. Only NSD_OWN_UNITS partitions ever say no. */
bool nsd_partition_owns_unit(const nsd_device *device, unsigned unit);

/* Whether tables by unit can be used on the device. */
bool nsd_has_unit_tables(const nsd_device *device);

void nsd_close_parts(nsd_device **parts, unsigned count);

#endif
