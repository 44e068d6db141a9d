/* How busy other programs keep the host while experiments run. */
#ifndef NSD_EXPERIMENTS_LOAD_H
#define NSD_EXPERIMENTS_LOAD_H

#include "host/cli/command.h"

typedef struct {
    double average;                 /* the system's one-minute load average */
    double all_ticks, others_ticks; /* of all cores since boot, and those spent on other work */
} bench_load;

bench_load bench_read_load(const cli_run *run);

/* Collective. Sets `load_average`, `other_load` and `host_cores` in the document's context, for the
 * time since `start`. Each is the largest over the ranks. */
nsd_status bench_record_load(const cli_run *run, const bench_load *start);

#endif
