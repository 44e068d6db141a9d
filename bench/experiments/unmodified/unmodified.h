/* What `nearside run` does to kernels that were not written for this library. */
#ifndef NSD_EXPERIMENTS_UNMODIFIED_H
#define NSD_EXPERIMENTS_UNMODIFIED_H

#include "bench/experiments/harness.h"

/* scheduled.c. Measures the rows schedule/run/. */
nsd_status bench_scheduled_kernels(bench_session *session);

/* confined.c */

/* Measures the rows partition/confined/. */
nsd_status bench_confined_kernels(bench_session *session);

/* A compute-bound ordinary kernel that keeps to `part`. Pass the result to bench_admit(). */
nsd_status bench_confined_subject(const bench_session *session, nsd_device *part,
                                  bench_subject *subject);

/* layer_cost.c. Measures the rows schedule/layer/. */
nsd_status bench_layer_cost(bench_session *session);

/* no_cache.c. Calls `work` with NEARSIDE_CACHE off, so that it and its child processes neither read
 * nor write the user's file of choices. The device must be idle. */
nsd_status bench_without_cache(nsd_status (*work)(void *context), void *context);

#endif
