/* The small matrix products of multigrid's coarse operator, beside CLBlast's batched GEMM. */
#ifndef NSD_EXPERIMENTS_COARSE_PRODUCT_H
#define NSD_EXPERIMENTS_COARSE_PRODUCT_H

#include "bench/experiments/harness.h"

/* Collective. Adds its row. Each rank works alone, and the rates add up. */
nsd_status bench_coarse_product(bench_session *session);

#endif
