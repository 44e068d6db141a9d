#include "tests/managed/card.h"

#include "tests/shim/shim.h"

#include <stdlib.h>

bool play_card(void)
{
    nsd_device *device;
    assert_ok(nsd_device_open(NULL, &device));
    const nsd_device_info *info = nsd_device_get_info(device);
    const bool can = info->type == NSD_DEVICE_CPU && info->fine_svm;
    nsd_device_close(device);
    if (can) {
        unsetenv("NEARSIDE_DEVICE");
        shim_play((shim_limits){.card = SHIM_H100});
    }
    return can;
}
