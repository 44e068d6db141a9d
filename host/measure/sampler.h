/* Integrates a power over time, on a thread of its own, for meters that keep no total. */
#ifndef NSD_MEASURE_SAMPLER_H
#define NSD_MEASURE_SAMPLER_H

#include <nearside/status.h>

#include <stdint.h>

typedef struct nsd_sampler nsd_sampler;

/* `path` is a file that holds microwatts. */
nsd_status nsd_sampler_start(const char *path, nsd_sampler **sampler);

/* The energy since the start. Fails if any sample could not be read. */
nsd_status nsd_sampler_microjoules(nsd_sampler *sampler, uint64_t *microjoules);

/* Accepts NULL. */
void nsd_sampler_destroy(nsd_sampler *sampler);

#endif
