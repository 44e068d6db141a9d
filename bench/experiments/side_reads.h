/* Read bandwidth from a unit's own side, from both, and from the other. */

#include "bench/experiments/harness.h"

/* Adds the rows locality/read/near, mixed and far. */
nsd_status bench_side_reads(bench_session *session);

#endif
