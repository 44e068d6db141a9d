/* What managed memory did in a subject's timed runs, for its row. */
#ifndef NSD_EXPERIMENTS_MANAGED_COUNTS_H
#define NSD_EXPERIMENTS_MANAGED_COUNTS_H

#include "bench/experiments/harness.h"
#include "host/runtime/counters.h"

#include <nearside/managed.h>

typedef struct {
    uint64_t counts[NSD_COUNT_KINDS]; /* from the first of managed memory's up to the commands */
    uint64_t iterations;
    nsd_managed_kind kind;
} managed_counts;

/* Calls `run` once, and adds what the process's totals gain. `pointer` gives the kind of memory. */
nsd_status count_run(managed_counts *totals, const void *pointer, nsd_status (*run)(void *context),
                     void *context);

/* Gives the row each count for one iteration, and the kind of memory. */
void set_managed_counts(const managed_counts *totals, json_t *row);

#endif
