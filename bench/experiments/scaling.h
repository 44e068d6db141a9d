/* What cutting the lattice costs and gains: among partitions, and among ranks. */
#ifndef NSD_EXPERIMENTS_SCALING_H
#define NSD_EXPERIMENTS_SCALING_H

#include "bench/experiments/harness.h"

/* Adds the rows partition/split, partition/self-exchange, partition/scaling/... and
 * partition/halo/... */
nsd_status bench_scaling(bench_session *session);

#endif
