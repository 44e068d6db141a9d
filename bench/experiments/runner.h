/* Runs experiments for `nearside bench`. */
#ifndef NSD_EXPERIMENTS_RUNNER_H
#define NSD_EXPERIMENTS_RUNNER_H

#include "bench/experiments/harness.h"

/* Collective. Adds the rows and plots of each to the document, and prints its table. A failed
 * check lets the rest run, and is NSD_BAD_DATA at the end. */
nsd_status bench_run_experiments(bench_session *session, const bench_experiment *const *experiments,
                                 size_t count);

#endif
