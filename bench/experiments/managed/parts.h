/* The parts of `bench managed`. */
#ifndef NSD_EXPERIMENTS_MANAGED_PARTS_H
#define NSD_EXPERIMENTS_MANAGED_PARTS_H

#include "bench/experiments/harness.h"

/* The host touches only one word in each 4 KiB, so that its own speed is not what is timed. */
enum {
    WORDS_A_TOUCH = 1024
};

/* How many words a case has: in a quick run, on a CPU device, or on any other. */
static inline size_t managed_size(const bench_session *session, unsigned quick_log,
                                  unsigned cpu_log, unsigned log)
{
    const bool is_cpu = nsd_device_get_info(session->run->device)->type == NSD_DEVICE_CPU;
    return (size_t)1 << (session->quick ? quick_log : is_cpu ? cpu_log : log);
}

nsd_status bench_managed_moves(bench_session *session);
nsd_status bench_managed_resident(bench_session *session);
nsd_status bench_managed_faulting(bench_session *session);
nsd_status bench_managed_tree(bench_session *session);
nsd_status bench_managed_patterns(bench_session *session);

#endif
