#include "tests/measure/mock_nvml.h"

#include <string.h>

enum {
    GPU_COUNT = 2,
    NOT_FOUND = 6
};

static mock_gpu gpus[GPU_COUNT] = {
    {"GPU-11111111-2222-3333-4444-555555555555", "0000:3b:00.0", .limit_milliwatts = 700000},
    {"GPU-aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee", "0000:5e:00.0", .limit_milliwatts = 400000},
};

mock_gpu *mock_nvml_gpu(unsigned index)
{
    return &gpus[index];
}

int nvmlInit_v2(void)
{
    return 0;
}

const char *nvmlErrorString(int code)
{
    return code == NOT_FOUND ? "Not Found" : "Not Supported";
}

int nvmlDeviceGetHandleByUUID(const char *uuid, mock_gpu **gpu)
{
    for (*gpu = gpus; *gpu < gpus + GPU_COUNT; ++*gpu)
        if (strcmp((*gpu)->uuid, uuid) == 0)
            return 0;
    return NOT_FOUND;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, mock_gpu **gpu)
{
    for (*gpu = gpus; *gpu < gpus + GPU_COUNT; ++*gpu)
        if (strcmp((*gpu)->pci_address, address) == 0)
            return 0;
    return NOT_FOUND;
}

int nvmlDeviceGetTotalEnergyConsumption(mock_gpu *gpu, unsigned long long *millijoules)
{
    if (gpu->shown != gpu->millijoules && ++gpu->readings % 2 == 0)
        gpu->shown = gpu->millijoules;
    *millijoules = gpu->shown;
    return gpu->failure;
}

int nvmlDeviceGetEnforcedPowerLimit(mock_gpu *gpu, unsigned *milliwatts)
{
    *milliwatts = gpu->limit_milliwatts;
    return gpu->failure;
}
