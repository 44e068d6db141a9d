/* Small programs that alternate between the host and the device. */
#ifndef NSD_EXPERIMENTS_MANAGED_WORKLOADS_H
#define NSD_EXPERIMENTS_MANAGED_WORKLOADS_H

#include "bench/experiments/managed/workspace.h"

typedef struct {
    const char *name;
    unsigned quick_log, cpu_log, log; /* of its number of words */
    /* Starts afresh from `seed`, and sums up what the host saw in `*digest`. */
    nsd_status (*run)(const workspace *space, uint32_t seed, uint64_t *digest);
    /* The same digest, by the host alone. */
    nsd_status (*expect)(size_t count, uint32_t seed, uint64_t *digest);
} workload;

enum {
    WORKLOADS = 4
};

extern const workload managed_workloads[WORKLOADS];

#endif
