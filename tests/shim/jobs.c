#include "tests/shim/jobs.h"

#include <stdio.h>
#include <stdlib.h>

nsd_status run_on_fresh_device(device_job job)
{
    nsd_device *device;
    NSD_TRY(nsd_device_open("cpu", &device));
    const nsd_status status = job(device);
    nsd_device_close(device);
    return status;
}

static nsd_status count_units(nsd_device *device)
{
    return nsd_device_get_info(device)->compute_units >= 2 ? NSD_OK : NSD_UNSUPPORTED;
}

void require_cpu_device(void)
{
    if (run_on_fresh_device(count_units) == NSD_OK)
        return;
    puts("skipped: this needs a CPU device with two compute units");
    exit(EXIT_SKIPPED);
}
