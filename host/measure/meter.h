/* A device's energy meter: NVML or hwmon for a GPU, RAPL for a CPU. Meters are only ever read.
 * Failures are NSD_UNSUPPORTED, and their message is the reason for a missing figure. */
#ifndef NSD_MEASURE_METER_H
#define NSD_MEASURE_METER_H

#include "host/measure/nvml.h"
#include "host/measure/sampler.h"

enum {
    NSD_MAX_ZONES = 16
};

/* Meters step slowly and lag, so a shorter window would mislead. */
#define NSD_MIN_ENERGY_SECONDS 1.0

/* Holds nothing to release unless it was started. */
typedef struct {
    char source[96]; /* equal for two devices of a node only if they share the meter */
    nsd_nvml_gpu *gpu;
    bool rapl;
    unsigned zones; /* the GPU, or each CPU package */
    char folders[NSD_MAX_ZONES][256];
    const char *power; /* the attribute to sample where there is no total, or NULL */
    nsd_sampler *sampler;
} nsd_meter;

typedef struct {
    uint64_t microjoules[NSD_MAX_ZONES];
} nsd_meter_reading;

nsd_status nsd_meter_find(const nsd_device_info *info, nsd_meter *meter);

/* A meter that is sampled advances only between these. Stopping any meter, or twice, is harmless.
 */
nsd_status nsd_meter_start(nsd_meter *meter);
void nsd_meter_stop(nsd_meter *meter);

nsd_status nsd_meter_read(const nsd_meter *meter, nsd_meter_reading *reading);

/* NVML's total steps every 20 to 100 ms. This waits for a step, so that the reading is current. */
nsd_status nsd_meter_read_current(const nsd_meter *meter, nsd_meter_reading *reading);

/* The energy since `before`, which was `seconds` ago. */
nsd_status nsd_meter_joules_since(const nsd_meter *meter, const nsd_meter_reading *before,
                                  double seconds, double *joules);

#endif
