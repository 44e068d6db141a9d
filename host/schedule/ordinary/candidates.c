#include "host/schedule/ordinary/candidates.h"

#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "host/tune/inspect.h"
#include "partition/tasks.h"

#include <nearside/partition.h>

#include <stdio.h>
#include <string.h>

enum {
    USUAL_GROUP = 256,
    SCHEDULERS = 4, /* of a GPU's compute unit: each starts one warp's instruction in a cycle */
    BAND_ROWS = 8
};

static size_t product(const size_t values[3])
{
    return values[0] * values[1] * values[2];
}

static bool may_reorder(const nsd_code *code)
{
    return !(code->uses & (NSD_USES_ORDER | NSD_USES_ASSEMBLY));
}

static bool may_reshape(const nsd_code *code)
{
    return may_reorder(code) && !(code->uses & NSD_USES_GROUP) && !code->required[0];
}

static bool may_be_resident(const nsd_ordinary_launch *launch)
{
    return may_reorder(launch->code) && launch->device->traits.extras == NSD_EXTRAS_PTX &&
           nsd_partition_get_info(launch->device)->isolation != NSD_LIMITED_GROUPS &&
           (launch->range.group[0] || may_reshape(launch->code));
}

bool nsd_has_candidates(const nsd_ordinary_launch *launch)
{
    return may_reshape(launch->code) || may_be_resident(launch);
}

bool nsd_setting_fits(const nsd_ordinary_launch *launch, const nsd_launch_setting *setting)
{
    const nsd_ndrange *range = &launch->range;
    if ((setting->resident || setting->rows) && !may_be_resident(launch))
        return false;
    if (!setting->group[0])
        return true;
    for (unsigned axis = 0; axis < 3; axis++)
        if (!setting->group[axis] || range->items[axis] % setting->group[axis] != 0)
            return false;
    /* A CPU keeps a whole group's private memory on one stack, which a larger group may overflow.
     */
    const size_t on_stack = range->group[0] ? product(range->group) : USUAL_GROUP;
    const size_t limit =
        nsd_min(launch->code->max_group_size, launch->device->traits.on_host ? on_stack : SIZE_MAX);
    /* A launch that the driver would refuse must reach it unchanged. */
    return may_reshape(launch->code) && product(setting->group) <= limit &&
           product(range->group) <= launch->device->info.max_group_size;
}

/* The launch as `setting` makes it, with our own group where the driver would choose one. */
static nsd_ndrange range_under(const nsd_ordinary_launch *launch, const nsd_launch_setting *setting)
{
    nsd_ndrange range = launch->range;
    if (setting->group[0])
        memcpy(range.group, setting->group, sizeof range.group);
    if (!range.group[0])
        nsd_choose_group(launch->code, &range);
    return range;
}

/* Warps that the busiest scheduler runs, for a launch in one dimension. */
static size_t deepest_queue(const nsd_device *device, size_t items, size_t group)
{
    const size_t groups = nsd_divide_up(items / group, device->info.compute_units);
    return nsd_divide_up(groups * nsd_divide_up(group, device->traits.simd_width), SCHEDULERS);
}

/* Work-items that loop wait for memory. A launch of few is spread over more caches by the smallest
 * group that gives no scheduler more warps than one had before. */
static nsd_launch_setting spread_thinly(const nsd_ordinary_launch *launch)
{
    const nsd_device *device = launch->device;
    const size_t items = launch->range.items[0];
    const size_t given = range_under(launch, &(nsd_launch_setting){0}).group[0];
    const size_t depth = nsd_min(deepest_queue(device, items, given), 2);
    for (size_t size = 4; size < given; size *= 2)
        if (items % size == 0 && deepest_queue(device, items, size) <= depth)
            return (nsd_launch_setting){.group = {size, 1, 1}};
    return (nsd_launch_setting){0};
}

nsd_launch_setting nsd_predict_setting(const nsd_ordinary_launch *launch)
{
    const nsd_source_features *features = &launch->code->features;
    const nsd_ndrange *range = &launch->range;
    nsd_launch_setting predicted = {0};
    if (launch->device->traits.on_host || !features->loops)
        return predicted;
    if (range->items[0] == product(range->items))
        predicted = spread_thinly(launch);
    else if (features->walks_rows && (!range->group[0] || range->group[0] > 8))
        predicted = (nsd_launch_setting){.group = {8, 16, 1}};
    return nsd_setting_fits(launch, &predicted) ? predicted : (nsd_launch_setting){0};
}

typedef struct {
    const nsd_ordinary_launch *launch;
    nsd_launch_setting from, *list;
    unsigned count;
} neighbours;

static void add(neighbours *found, nsd_launch_setting setting)
{
    if (memcmp(setting.group, found->launch->range.group, sizeof setting.group) == 0)
        memset(setting.group, 0, sizeof setting.group);
    if (nsd_setting_fits(found->launch, &setting) &&
        memcmp(&setting, &found->from, sizeof setting) != 0)
        found->list[found->count++] = setting;
}

static void add_shape(neighbours *found, size_t x, size_t y, size_t z)
{
    if (x && y)
        add(found, (nsd_launch_setting){{x, y, z}, found->from.resident, found->from.rows});
}

static void add_shapes(neighbours *found, const nsd_ndrange *range, bool fills_device, bool bold)
{
    const size_t x = range->group[0], y = range->group[1], z = range->group[2];
    const bool is_line = range->items[0] == product(range->items);
    const bool may_shrink = bold || !fills_device || x * y * z > USUAL_GROUP;
    if (x * y * z < USUAL_GROUP / 2 && fills_device)
        add_shape(found, is_line ? USUAL_GROUP : 32, is_line ? 1 : 8, 1);
    if (is_line) {
        add_shape(found, may_shrink && x > 4 ? x / 2 : 0, 1, 1);
        add_shape(found, bold || fills_device ? 2 * x : 0, 1, 1);
        return;
    }
    add_shape(found, 2 * x, y / 2, z);
    add_shape(found, bold || x > 16 ? x / 2 : 0, 2 * y, z);
    add_shape(found, x, 2 * y, z);
    add_shape(found, x, may_shrink ? y / 2 : 0, z);
}

static void add_orders(neighbours *found, const nsd_ndrange *range, bool bold)
{
    const nsd_device *device = found->launch->device;
    const unsigned most =
        (unsigned)(nsd_resident_groups(device, product(range->group)) / device->info.compute_units);
    nsd_launch_setting setting = found->from;
    if (!setting.resident && !nsd_needs_confining(device)) {
        setting.resident = most;
        add(found, setting);
    }
    setting.resident = (found->from.resident ? found->from.resident : most) / 2;
    if (setting.resident && (bold || found->launch->code->features.walks_rows))
        add(found, setting);
    setting = found->from;
    setting.rows = setting.rows ? 4 * setting.rows : BAND_ROWS;
    if (range->items[0] > range->group[0] && range->items[1] / range->group[1] % setting.rows == 0)
        add(found, setting);
}

unsigned nsd_list_neighbours(const nsd_ordinary_launch *launch, const nsd_launch_setting *from,
                             bool bold, nsd_launch_setting list[NSD_MAX_NEIGHBOURS])
{
    neighbours found = {launch, *from, list, 0};
    const nsd_ndrange range = range_under(launch, from);
    const bool fills_device =
        product(range.items) >= nsd_resident_groups(launch->device, USUAL_GROUP) * USUAL_GROUP;
    add(&found, (nsd_launch_setting){0});
    add_shapes(&found, &range, fills_device, bold);
    if (fills_device)
        add_orders(&found, &range, bold);
    return found.count;
}

nsd_label nsd_setting_label(cl_uint dimensions, const size_t *given,
                            const nsd_launch_setting *setting)
{
    const size_t *group = setting->group[0] ? setting->group : given;
    char shape[32] = "any", resident[12] = "", rows[20] = "";
    for (unsigned axis = 0, used = 0; group && axis < dimensions && axis < 3; axis++)
        used += (unsigned)sprintf(shape + used, "%s%u", axis ? "x" : "", (uint16_t)group[axis]);
    if (setting->resident)
        sprintf(resident, "@%u", setting->resident);
    if (setting->rows)
        sprintf(rows, ", %u rows", setting->rows);
    const bool is_given = !setting->group[0] && !*resident && !*rows;
    nsd_label label;
    snprintf(label.chars, sizeof label.chars, "%s%s%s", shape, resident,
             is_given ? ", as given" : rows);
    return label;
}
