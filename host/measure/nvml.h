/* NVIDIA's management library, opened at run time and only ever read. Failures are
 * NSD_UNSUPPORTED. */
#ifndef NSD_MEASURE_NVML_H
#define NSD_MEASURE_NVML_H

#include <nearside/device.h>

typedef struct nsd_nvml_gpu nsd_nvml_gpu;

/* By UUID, else by PCI address; never by index, since NVML and OpenCL count differently. */
nsd_status nsd_nvml_find(const nsd_device_info *info, nsd_nvml_gpu **gpu);

nsd_status nsd_nvml_microjoules(nsd_nvml_gpu *gpu, uint64_t *microjoules);
nsd_status nsd_nvml_power_limit(nsd_nvml_gpu *gpu, double *watts);

#endif
