/* The cost of a launch, as a subject. */
#ifndef NSD_EXPERIMENTS_LAUNCH_H
#define NSD_EXPERIMENTS_LAUNCH_H

#include "bench/experiments/harness.h"

/* Collective. Launches one work-item: through the library or `direct` to OpenCL, and back to back
 * or with a wait after each. */
nsd_status bench_launch_subject(const bench_session *session, bool direct, bool waits,
                                bench_subject *subject);

/* The direct launch in a queue without profiling, as most programs have. */
nsd_status bench_plain_launch_subject(const bench_session *session, bool waits,
                                      bench_subject *subject);

#endif
