/* From latencies to sides. */
#ifndef NSD_PARTITION_CLASSIFY_H
#define NSD_PARTITION_CLASSIFY_H

#include <nearside/sides.h>

enum {
    NSD_PROBED_PAIRS = 64,
    NSD_PROBED_CHUNKS = 2 * NSD_PROBED_PAIRS
};

/* `cycles[unit]` holds that unit's latency to each chunk, or zeros if it was not reached. Fills all
 * of `info` but the time and, where sides are found, `side_of_unit`. Unit 0 is on side 0. */
void nsd_classify_sides(const uint32_t (*cycles)[NSD_PROBED_CHUNKS], unsigned units,
                        uint8_t *side_of_unit, nsd_sides_info *info);

#endif
