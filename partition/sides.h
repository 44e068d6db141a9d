/* What the probe knows of a device's sides and of a buffer's chunks. */
#ifndef NSD_PARTITION_SIDES_H
#define NSD_PARTITION_SIDES_H

#include "partition/split.h"

#include <nearside/sides.h>

/* Drivers align a buffer of whole pages of this size, so that its pairs of chunks are true pairs.
 */
#define NSD_PAGE_BYTES ((size_t)2 << 20)

typedef struct nsd_sides nsd_sides;

/* Sets `choice[p]` to the chunk, 0 or 1, of pair p of `memory` that is on side 0. */
typedef nsd_status (*nsd_pair_sorter)(nsd_device *device, const nsd_sides *sides, cl_mem memory,
                                      size_t pairs, uint8_t *choice);

struct nsd_sides {
    nsd_sides_info info;
    uint8_t side_of_unit[NSD_MAX_UNITS];
    nsd_pair_sorter sort_pairs;
};

/* The sides of the whole device, probed on the first call. */
nsd_status nsd_sides_of(nsd_device *device, const nsd_sides **sides);

/* Sets the device's sides without probing, for tests. */
nsd_status nsd_sides_assume(nsd_device *device, const nsd_sides *sides);

/* Runs the device's sorter. Without sides, every choice is 0. */
nsd_status nsd_sides_sort_pairs(nsd_device *device, cl_mem memory, size_t pairs, uint8_t *choice);

/* The memory of a sided buffer, and where byte `offset` of the array on `side` is in it. */
nsd_buffer *nsd_sided_buffer_memory(const nsd_sided_buffer *buffer);
size_t nsd_sided_buffer_locate(const nsd_sided_buffer *buffer, unsigned side, size_t offset);

#endif
