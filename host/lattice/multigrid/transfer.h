/* The prolongator P from a coarse grid to the next finer one, and the restrictor R = P^+. In each
 * block, P's columns are the two chiral halves of some vectors. A coarse field has both parities,
 * and a finer one has one. All calls are collective. */
#ifndef NSD_MULTIGRID_TRANSFER_H
#define NSD_MULTIGRID_TRANSFER_H

#include "host/lattice/multigrid/grid.h"

enum {
    NSD_MAX_NULL_VECTORS = 64
};

typedef struct {
    const nsd_coarse_grid *grid;
    nsd_dense_array vectors;  /* by parity */
    nsd_dense_array overlaps; /* of one of them with the others, in each block */
} nsd_transfer;

/* Release it after a failure too. */
nsd_status nsd_transfer_create(const nsd_coarse_grid *grid, nsd_transfer *transfer);
void nsd_transfer_release(nsd_transfer *transfer);

/* coarse [+]= R fine. Zeros stand for all sites of all blocks; other blocks are left alone. */
typedef struct {
    nsd_dense coarse, fine;
    nsd_parity parity;
    bool adds;
    nsd_block_choice blocks;
    nsd_block_margins margins;
} nsd_restriction;

nsd_status nsd_restrict(const nsd_transfer *transfer, const nsd_restriction *job);

/* fine = P coarse */
nsd_status nsd_prolong(const nsd_transfer *transfer, nsd_dense fine, nsd_parity parity,
                       nsd_dense coarse);

/* In these three, right-hand side j of `fine` is number first + j, and zero beyond the last. */
nsd_status nsd_put_vectors(const nsd_transfer *transfer, nsd_dense fine, nsd_parity parity,
                           unsigned first);
nsd_status nsd_get_vectors(const nsd_transfer *transfer, nsd_dense fine, nsd_parity parity,
                           unsigned first);

/* P's columns in the chosen blocks, and zero in the others. */
nsd_status nsd_get_columns(const nsd_transfer *transfer, nsd_dense fine, nsd_parity parity,
                           unsigned first, nsd_block_choice blocks);

/* Makes the vectors' even parts orthonormal over the whole lattice. */
nsd_status nsd_orthonormalize_vectors(const nsd_transfer *transfer);

/* Makes P's columns orthonormal, so that R P = 1. */
nsd_status nsd_orthonormalize_blocks(const nsd_transfer *transfer);

#endif
