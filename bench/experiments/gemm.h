/* A product of square single-precision matrices, as a subject. */
#ifndef NSD_EXPERIMENTS_GEMM_H
#define NSD_EXPERIMENTS_GEMM_H

#include "bench/experiments/harness.h"

/* The order of the matrices that suits the device. */
size_t bench_gemm_order(const bench_session *session);

/* Collective. On `device`, by CLBlast or by a `simple` kernel. The work is the flops of all ranks.
 */
nsd_status bench_gemm_subject(const bench_session *session, nsd_device *device, bool simple,
                              bench_subject *subject);

#endif
