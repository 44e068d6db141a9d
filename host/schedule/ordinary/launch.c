#include "host/schedule/ordinary/launch.h"

#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "host/schedule/ordinary/pieces.h"
#include "host/schedule/ordinary/resident.h"

#include <nearside/partition.h>

#include <string.h>

nsd_status nsd_take_range(const nsd_code *code, cl_uint dimensions, const size_t *offset,
                          const size_t *items, const size_t *group, nsd_ndrange *range)
{
    NSD_REQUIRE(dimensions >= 1 && dimensions <= 3 && items, NSD_BAD_ARGUMENT,
                "cannot launch in %u dimensions", items ? dimensions : 0);
    *range = (nsd_ndrange){.dimensions = dimensions};
    size_t total = 1;
    for (cl_uint axis = 0; axis < 3; axis++) {
        const bool used = axis < dimensions;
        range->offset[axis] = used && offset ? offset[axis] : 0;
        range->items[axis] = used ? items[axis] : 1;
        range->group[axis] = !group ? 0 : used ? group[axis] : 1;
        NSD_REQUIRE(range->items[axis] && range->offset[axis] <= SIZE_MAX - range->items[axis] &&
                        !__builtin_mul_overflow(total, range->items[axis], &total),
                    NSD_BAD_ARGUMENT, "cannot launch %zu items along axis %u", range->items[axis],
                    axis);
        NSD_REQUIRE(!group || (range->group[axis] && range->items[axis] % range->group[axis] == 0),
                    NSD_BAD_ARGUMENT, "%zu items are not whole work-groups of %zu",
                    range->items[axis], range->group[axis]);
    }
    if (!code->required[0])
        return NSD_OK;
    if (!group)
        return nsd_take_range(code, dimensions, offset, items, code->required, range);
    NSD_REQUIRE(memcmp(range->group, code->required, sizeof range->group) == 0, NSD_BAD_ARGUMENT,
                "'%s' requires another work-group", code->name);
    return NSD_OK;
}

bool nsd_needs_confining(const nsd_device *device)
{
    const nsd_isolation isolation = nsd_partition_get_info(device)->isolation;
    return isolation == NSD_OWN_UNITS || isolation == NSD_LIMITED_GROUPS;
}

void nsd_choose_group(const nsd_code *code, nsd_ndrange *range)
{
    size_t room = nsd_min(code->max_group_size, 256);
    for (unsigned axis = 0; axis < 3; axis++) {
        /* Devices allow few work-items along the third axis. */
        size_t *size = &range->group[axis];
        for (*size = axis < 2 ? room : nsd_min(room, 16); range->items[axis] % *size != 0;)
            --*size;
        room /= *size;
    }
}

nsd_status nsd_launch_ordinary(nsd_ordinary_launch *launch, const nsd_launch_setting *setting)
{
    nsd_ndrange range = launch->range;
    if (setting->group[0])
        memcpy(range.group, setting->group, sizeof range.group);
    if (!nsd_needs_confining(launch->device) && !setting->resident && !setting->rows)
        return nsd_enqueue_part(launch, launch->kernel, &range, true);
    if (!range.group[0])
        nsd_choose_group(launch->code, &range);
    const bool limited = nsd_partition_get_info(launch->device)->isolation == NSD_LIMITED_GROUPS;
    pthread_mutex_lock(&launch->code->lock);
    const nsd_status status = limited ? nsd_launch_in_pieces(launch, &range)
                                      : nsd_launch_resident(launch, &range, setting);
    pthread_mutex_unlock(&launch->code->lock);
    return status;
}
