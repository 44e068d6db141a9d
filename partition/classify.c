#include "partition/classify.h"

#include <stdlib.h>

/* A unit belongs to a side if this share of the pairs say so. */
static const double min_agreement = 0.85;
/* Below this ratio of far to near latency, the difference is between cache slices, not sides. */
static const double min_contrast = 1.2;
static const double min_share_of_units = 0.25;

static unsigned nearer_of_pair(const uint32_t *cycles, size_t pair)
{
    return cycles[2 * pair + 1] < cycles[2 * pair];
}

static double agreement(const uint32_t *one, const uint32_t *other)
{
    unsigned same = 0;
    for (unsigned pair = 0; pair < NSD_PROBED_PAIRS; pair++)
        same += nearer_of_pair(one, pair) == nearer_of_pair(other, pair);
    return (double)same / NSD_PROBED_PAIRS;
}

static int ascending(const void *one, const void *other)
{
    const uint32_t a = *(const uint32_t *)one, b = *(const uint32_t *)other;
    return (a > b) - (a < b);
}

static unsigned median_latency(const uint32_t *cycles, bool far)
{
    uint32_t chosen[NSD_PROBED_PAIRS];
    for (size_t pair = 0; pair < NSD_PROBED_PAIRS; pair++)
        chosen[pair] = cycles[2 * pair + (nearer_of_pair(cycles, pair) ^ far)];
    qsort(chosen, NSD_PROBED_PAIRS, sizeof *chosen, ascending);
    return chosen[NSD_PROBED_PAIRS / 2];
}

/* The reason why there are no sides, or NULL. */
static const char *sort_units(const uint32_t (*cycles)[NSD_PROBED_CHUNKS], unsigned units,
                              uint8_t *side_of_unit, nsd_sides_info *info)
{
    double near = 0, far = 0;
    unsigned undecided = 0;
    for (unsigned unit = 0; unit < units; unit++) {
        if (cycles[unit][0] == 0)
            return "the probe did not reach every compute unit";
        const double like_unit_0 = agreement(cycles[unit], cycles[0]);
        undecided += like_unit_0 < min_agreement && 1 - like_unit_0 < min_agreement;
        side_of_unit[unit] = like_unit_0 < 0.5;
        info->units[side_of_unit[unit]]++;
        near += median_latency(cycles[unit], false);
        far += median_latency(cycles[unit], true);
    }
    if (far < min_contrast * near)
        return "all memory is about equally far";
    if (undecided > units / 16)
        return "the compute units do not agree on which memory is near";
    if (info->units[0] < min_share_of_units * units || info->units[1] < min_share_of_units * units)
        return "the compute units do not fall into two halves";
    info->near_cycles = (unsigned)(near / units);
    info->far_cycles = (unsigned)(far / units);
    return NULL;
}

void nsd_classify_sides(const uint32_t (*cycles)[NSD_PROBED_CHUNKS], unsigned units,
                        uint8_t *side_of_unit, nsd_sides_info *info)
{
    nsd_sides_info sorted = {.found = true};
    const char *reason = sort_units(cycles, units, side_of_unit, &sorted);
    *info = reason ? (nsd_sides_info){.reason = reason} : sorted;
}
