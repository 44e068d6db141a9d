#include "host/schedule/setting.h"

#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <stdio.h>

enum {
    DEFAULT_SLOTS = 8,
    DEFAULT_ACTIVE = 2,
    MAX_SLOTS = 64,
    MAX_BATCH = 1 << 16,
    MAX_GROUP_SIZE = 1 << 14
};

const char *nsd_policy_name(nsd_policy policy)
{
    static const char *const names[] = {"plain", "lrr", "gto", "two-level"};
    return (size_t)policy < NSD_COUNT_OF(names) ? names[policy] : "unknown";
}

nsd_status nsd_take_schedule(const nsd_schedule *given, nsd_schedule *schedule)
{
    NSD_TRY(nsd_take_options(schedule, sizeof *schedule, given));
    schedule->size = sizeof *schedule;
    NSD_REQUIRE((unsigned)schedule->policy <= NSD_TWO_LEVEL, NSD_BAD_ARGUMENT,
                "there is no policy %d", (int)schedule->policy);
    if (schedule->policy == NSD_PLAIN)
        *schedule = (nsd_schedule){.size = sizeof(nsd_schedule),
                                   .slots = 1,
                                   .batch = 1,
                                   .group_size = schedule->group_size};
    if (!schedule->slots)
        schedule->slots = DEFAULT_SLOTS;
    if (schedule->policy != NSD_TWO_LEVEL)
        schedule->active = schedule->policy == NSD_LRR ? schedule->slots : 1;
    else if (!schedule->active)
        schedule->active = DEFAULT_ACTIVE;
    NSD_REQUIRE(schedule->slots <= MAX_SLOTS, NSD_BAD_ARGUMENT,
                "a work-item holds up to %d tasks, not %u", MAX_SLOTS, schedule->slots);
    NSD_REQUIRE(schedule->slots % schedule->active == 0, NSD_BAD_ARGUMENT,
                "%u slots do not make teams of %u", schedule->slots, schedule->active);
    NSD_REQUIRE(schedule->batch <= MAX_BATCH && schedule->group_size <= MAX_GROUP_SIZE,
                NSD_BAD_ARGUMENT, "a batch is at most %d tasks, and a group %d work-items",
                MAX_BATCH, MAX_GROUP_SIZE);
    return NSD_OK;
}

nsd_label nsd_schedule_label(const nsd_schedule *schedule)
{
    char slots[32] = "", warps[16] = "";
    if (schedule->policy == NSD_TWO_LEVEL)
        snprintf(slots, sizeof slots, "-%uof%u", schedule->active, schedule->slots);
    else if (schedule->policy != NSD_PLAIN)
        snprintf(slots, sizeof slots, "-%u", schedule->slots);
    else if (schedule->group_size)
        snprintf(slots, sizeof slots, "-%u", schedule->group_size);
    if (schedule->warps)
        snprintf(warps, sizeof warps, "@%u", schedule->warps);
    nsd_label label;
    snprintf(label.chars, sizeof label.chars, "%s%s%s", nsd_policy_name(schedule->policy), slots,
             warps);
    return label;
}

/* Without stalls, the slots beyond the active ones are never used. */
static unsigned slots_used(const nsd_schedule *schedule, bool stalls)
{
    return stalls ? schedule->slots : schedule->active;
}

nsd_label nsd_schedule_options(const nsd_device *device, const nsd_schedule *schedule, bool stalls)
{
    /* A unit that runs one group at a time gains nothing from resident groups that draw tasks. */
    const bool draws = device->traits.resident_groups > 1 || schedule->warps;
    const char *resident = draws ? " -DNSD_TASKS_RESIDENT" : "";
    const unsigned slots = slots_used(schedule, stalls);
    nsd_label options = {""};
    if (schedule->policy == NSD_PLAIN)
        return options;
    if (schedule->policy == NSD_GTO || slots == 1)
        snprintf(options.chars, sizeof options.chars, "-DNSD_SLOTS=%u%s", slots, resident);
    else
        snprintf(options.chars, sizeof options.chars, "-DNSD_SLOTS=%u -DNSD_ACTIVE=%u%s", slots,
                 schedule->active, resident);
    return options;
}

size_t nsd_default_group_size(const nsd_device *device, const nsd_schedule *schedule)
{
    const bool scalar = device->traits.simd_width == 1;
    if (schedule->policy == NSD_PLAIN)
        return scalar ? 16 : 256;
    if (scalar)
        return 1;
    unsigned warps = 4;
    while (schedule->warps % warps != 0)
        warps /= 2;
    return warps * NSD_WARP_ITEMS;
}

size_t nsd_groups_per_unit(const nsd_schedule *schedule, size_t group_size)
{
    return nsd_divide_up((size_t)schedule->warps * NSD_WARP_ITEMS, group_size);
}

/* A draw should cost little beside its batch, and yet leave enough draws to even out the units. */
size_t nsd_batch_size(const nsd_device *device, const nsd_schedule *schedule, bool stalls,
                      size_t group_size, size_t tasks)
{
    enum {
        DRAWS_EACH = 32,
        MAX_ROUNDS_ON_GPU = 4
    };
    if (schedule->batch)
        return schedule->batch;
    const bool serial = device->traits.resident_groups == 1;
    const size_t slots = slots_used(schedule, stalls);
    if (!serial && !schedule->warps)
        return slots;
    const size_t items_per_unit =
        serial ? group_size
               : nsd_min((size_t)schedule->warps * NSD_WARP_ITEMS, device->traits.resident_items);
    const size_t fills = tasks / (device->info.compute_units * items_per_unit * slots * DRAWS_EACH);
    return slots * nsd_max(1, nsd_min(fills, serial ? MAX_BATCH / slots : MAX_ROUNDS_ON_GPU));
}
