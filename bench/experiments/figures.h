/* What the harness takes besides the time: counters and energy, each in a run of its own so that
 * neither disturbs the other or the samples. Both calls are collective. */
#ifndef NSD_EXPERIMENTS_FIGURES_H
#define NSD_EXPERIMENTS_FIGURES_H

#include "bench/experiments/harness.h"

nsd_status bench_take_counters(const bench_session *session, bench_subject *subject);
nsd_status bench_take_energy(const bench_session *session, bench_subject *subject);

/* Collective. Calls the subject's `prepare`, if it has one. */
nsd_status bench_prepare(const bench_session *session, const bench_subject *subject);

#endif
