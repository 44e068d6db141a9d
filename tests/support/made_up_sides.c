#include "tests/support/made_up_sides.h"

#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "partition/sides.h"
#include "tests/support/support.h"

static nsd_status scramble_pairs(nsd_device *device, const nsd_sides *sides, cl_mem memory,
                                 size_t pairs, uint8_t *choice)
{
    static uint64_t pairs_so_far;
    (void)device, (void)sides, (void)memory;
    for (size_t pair = 0; pair < pairs; pair++)
        choice[pair] = nsd_mix(pairs_so_far++) & 1;
    return NSD_OK;
}

nsd_device *open_device_with_made_up_sides(void)
{
    nsd_device *device;
    assert_ok(nsd_device_open(NULL, &device));
    nsd_sides sides = {.info = {.found = true}, .sort_pairs = scramble_pairs};
    for (unsigned unit = 0; unit < device->info.compute_units && unit < NSD_MAX_UNITS; unit++) {
        sides.side_of_unit[unit] = unit % 3 == 1;
        sides.info.units[sides.side_of_unit[unit]]++;
    }
    assert_ok(nsd_sides_assume(device, &sides));
    return device;
}

nsd_device *open_device_with_sides(void)
{
    nsd_device *device;
    const nsd_sides_info *sides;
    assert_ok(nsd_device_open(NULL, &device));
    assert_ok(nsd_sides_find(device, &sides));
    if (sides->found)
        return device;
    nsd_device_close(device);
    return open_device_with_made_up_sides();
}
