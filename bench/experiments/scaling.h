/* What cutting the lattice costs and gains: among partitions, and among ranks. */

#include "bench/experiments/harness.h"

/* Adds the rows partition/split, partition/scaling/... and partition/halo/... */
nsd_status bench_scaling(bench_session *session);

#endif
