/* A coarse level. Its matrix R M P = A (1 + K) is kept as A, A^-1 and the links of K, so that
 *
 *   S = 1 - K_eo K_oe
 *
 * takes two launches. All calls are collective. */
#ifndef NSD_MULTIGRID_COARSE_H
#define NSD_MULTIGRID_COARSE_H

#include "host/lattice/field/reduction.h"
#include "host/lattice/multigrid/level.h"
#include "host/lattice/multigrid/transfer.h"

/* The first fields of the pool. */
enum {
    NSD_WHOLE_FIELDS = 3, /* of both parities, for any use between calls */
    NSD_POOL_PORT = 2 * NSD_WHOLE_FIELDS,
    NSD_POOL_HOPPED,
    NSD_POOL_PROBE,
    NSD_POOL_RESERVED = NSD_POOL_PROBE + 2
};

/* It must not move. The vectors of its space are nsd_denses in the pool. */
typedef struct {
    nsd_level level;
    nsd_coarse_grid grid;
    nsd_transfer transfer; /* to the finer level */
    nsd_dense_array links; /* [face][parity] */
    nsd_dense_array a, a_inverse;
    nsd_halo halo;
    nsd_dense_array pool;
    nsd_dense *vectors; /* one for each field of the pool */
    unsigned vectors_used, vector_count;
    nsd_dense_array factors; /* of an update */
    nsd_task_sums *sums;     /* one a domain */
    nsd_task_sums record;    /* of the factors that the device has found */
} nsd_coarse_level;

/* Its space can make `vectors`. Release it after a failure too. */
nsd_status nsd_coarse_level_create(nsd_decomposition *finest, const nsd_decomposition *finer,
                                   nsd_grid_sizes sizes, unsigned vectors,
                                   nsd_coarse_level *coarse);
void nsd_coarse_level_release(nsd_coarse_level *coarse);

static inline nsd_dense nsd_whole_field(const nsd_coarse_level *coarse, unsigned which)
{
    return (nsd_dense){&coarse->pool, 2 * which};
}

/* out = [addend +] factor K in, on the sites of `parity`. `out` may be `addend`. */
typedef struct {
    nsd_dense out, in, addend;
    float factor;
    nsd_parity parity;
} nsd_coarse_hop;

nsd_status nsd_coarse_apply_hop(nsd_coarse_level *coarse, const nsd_coarse_hop *hop);

/* out = matrices in, on one parity or two. `out` is not `in`. */
nsd_status nsd_coarse_multiply(const nsd_coarse_level *coarse, nsd_dense out, nsd_dense matrices,
                               nsd_dense in, unsigned parities);

/* out = in, or 0 if that is none. */
nsd_status nsd_coarse_copy(const nsd_coarse_level *coarse, nsd_dense out, nsd_dense in);

/* galerkin.c. Computes the matrix from the transfer and the finer level. */
nsd_status nsd_coarse_build(nsd_coarse_level *coarse, const nsd_level *finer);

#endif
