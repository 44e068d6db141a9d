/* Copies between the host and the device, as a subject. */
#ifndef NSD_EXPERIMENTS_TRANSFER_H
#define NSD_EXPERIMENTS_TRANSFER_H

#include "bench/experiments/harness.h"

/* Collective. The work is the bytes that all ranks copy. */
nsd_status bench_transfer_subject(const bench_session *session, bool pageable, bool to_host,
                                  bench_subject *subject);

nsd_status bench_pinned_copy_subject(const bench_session *session, size_t bytes, bool to_host,
                                     bench_subject *subject);

#endif
