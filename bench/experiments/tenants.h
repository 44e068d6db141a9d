/* Subjects for partitions. */
#ifndef NSD_EXPERIMENTS_TENANTS_H
#define NSD_EXPERIMENTS_TENANTS_H

#include "bench/experiments/harness.h"

/* A compute-bound task kernel, sized for the whole device whatever part `device` is. Its work is
 * flops. Pass the result to bench_admit(). */
nsd_status bench_arithmetic_subject(const bench_session *session, nsd_device *device,
                                    bench_subject *subject);

/* Runs two subjects at once and checks both. Its work is that of one, and its time lasts until
 * both are done. The caller keeps ownership of `pair`. */
bench_subject bench_together_subject(bench_subject pair[2]);

#endif
