/* Read bandwidth from a unit's own side, from both, and from the other. */
#ifndef NSD_EXPERIMENTS_SIDE_READS_H
#define NSD_EXPERIMENTS_SIDE_READS_H

#include "bench/experiments/harness.h"

/* Adds the rows locality/read/near, mixed and far. */
nsd_status bench_side_reads(bench_session *session);

#endif
