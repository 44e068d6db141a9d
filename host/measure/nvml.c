#include "host/measure/nvml.h"

#include "host/runtime/error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* NVML's functions, which return 0 for success. */
static struct {
    int (*start)(void);
    const char *(*explain)(int code);
    int (*by_uuid)(const char *uuid, nsd_nvml_gpu **gpu);
    int (*by_pci_address)(const char *address, nsd_nvml_gpu **gpu);
    int (*millijoules)(nsd_nvml_gpu *gpu, unsigned long long *total);
    int (*limit_milliwatts)(nsd_nvml_gpu *gpu, unsigned *limit);
    char failure[128];
} nvml;

static bool look_up(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    if (!address)
        snprintf(nvml.failure, sizeof nvml.failure, "this NVML has no %s", name);
    return address != NULL;
}

static void load(void)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        strcpy(nvml.failure, "NVML (libnvidia-ml.so.1) is not installed");
        return;
    }
    const bool whole = look_up(library, "nvmlInit_v2", &nvml.start) &&
                       look_up(library, "nvmlErrorString", &nvml.explain) &&
                       look_up(library, "nvmlDeviceGetHandleByUUID", &nvml.by_uuid) &&
                       look_up(library, "nvmlDeviceGetHandleByPciBusId_v2", &nvml.by_pci_address) &&
                       look_up(library, "nvmlDeviceGetTotalEnergyConsumption", &nvml.millijoules) &&
                       look_up(library, "nvmlDeviceGetEnforcedPowerLimit", &nvml.limit_milliwatts);
    const int code = whole ? nvml.start() : 0;
    if (code != 0)
        snprintf(nvml.failure, sizeof nvml.failure, "NVML does not start: %s", nvml.explain(code));
}

nsd_status nsd_nvml_find(const nsd_device_info *info, nsd_nvml_gpu **gpu)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    NSD_REQUIRE(!*nvml.failure, NSD_UNSUPPORTED, "%s", nvml.failure);
    char uuid[sizeof info->uuid + 4];
    snprintf(uuid, sizeof uuid, "GPU-%s", info->uuid);
    if (*info->uuid && nvml.by_uuid(uuid, gpu) == 0)
        return NSD_OK;
    if (*info->pci_address && nvml.by_pci_address(info->pci_address, gpu) == 0)
        return NSD_OK;
    *gpu = NULL;
    return NSD_FAIL(NSD_UNSUPPORTED, "NVML has no GPU with this device's UUID or PCI address");
}

nsd_status nsd_nvml_microjoules(nsd_nvml_gpu *gpu, uint64_t *microjoules)
{
    unsigned long long total = 0;
    const int code = nvml.millijoules(gpu, &total);
    NSD_REQUIRE(code == 0, NSD_UNSUPPORTED, "NVML cannot read the energy: %s", nvml.explain(code));
    *microjoules = 1000 * total;
    return NSD_OK;
}

nsd_status nsd_nvml_power_limit(nsd_nvml_gpu *gpu, double *watts)
{
    unsigned limit = 0;
    const int code = nvml.limit_milliwatts(gpu, &limit);
    NSD_REQUIRE(code == 0, NSD_UNSUPPORTED, "NVML cannot read the power limit: %s",
                nvml.explain(code));
    *watts = limit / 1e3;
    return NSD_OK;
}
