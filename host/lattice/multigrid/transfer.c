#include "host/lattice/multigrid/transfer.h"

#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <stdlib.h>

enum {
    GRAM_SCHMIDT_STEPS = 2 /* for each vector; the second removes what rounding left */
};

nsd_status nsd_transfer_create(const nsd_coarse_grid *grid, nsd_transfer *transfer)
{
    const nsd_grid_sizes *sizes = &grid->sizes;
    transfer->grid = grid;
    NSD_TRY(nsd_dense_create(grid->decomposition,
                             grid->fine_cells * 2 * sizes->fine_rows * sizes->vectors, 2,
                             &transfer->vectors));
    return nsd_dense_create(grid->decomposition, grid->cells * 2 * sizes->vectors, 2,
                            &transfer->overlaps);
}

void nsd_transfer_release(nsd_transfer *transfer)
{
    nsd_dense_release(&transfer->vectors);
    nsd_dense_release(&transfer->overlaps);
}

static nsd_grid_arg whole(const nsd_dense_array *array)
{
    return (nsd_grid_arg){.field = {array, 0}};
}

/* As take_rows() in the kernels divides the finer sites. */
static size_t row_items(const nsd_coarse_grid *grid)
{
    const bool tiled = grid->decomposition->domains[0].layout.tiled;
    return grid->fine_cells * (tiled ? grid->sizes.fine_rows : 2);
}

nsd_status nsd_restrict(const nsd_transfer *transfer, const nsd_restriction *job)
{
    const nsd_coarse_grid *grid = transfer->grid;
    const cl_uint adds = job->adds;
    return NSD_GRID_RUN(grid, NSD_MG_RESTRICT, nsd_tile_items(grid, 2 * grid->cells),
                        whole(&transfer->vectors), NSD_DENSE(job->coarse), NSD_DENSE(job->fine),
                        NSD_VALUE(job->parity), NSD_VALUE(adds), NSD_VALUE(job->blocks),
                        NSD_VALUE(job->margins));
}

nsd_status nsd_prolong(const nsd_transfer *transfer, nsd_dense fine, nsd_parity parity,
                       nsd_dense coarse)
{
    const nsd_coarse_grid *grid = transfer->grid;
    return NSD_GRID_RUN(grid, NSD_MG_PROLONG, row_items(grid) * (grid->sizes.rhs / grid->columns),
                        whole(&transfer->vectors), NSD_DENSE(fine), NSD_DENSE(coarse),
                        NSD_VALUE(parity));
}

nsd_status nsd_put_vectors(const nsd_transfer *transfer, nsd_dense fine, nsd_parity parity,
                           unsigned first)
{
    const nsd_coarse_grid *grid = transfer->grid;
    return NSD_GRID_RUN(grid, NSD_MG_PUT_VECTORS, grid->fine_cells * grid->sizes.rhs,
                        whole(&transfer->vectors), NSD_DENSE(fine), NSD_VALUE(parity),
                        NSD_VALUE(first));
}

static nsd_status get(const nsd_transfer *transfer, nsd_dense fine, nsd_parity parity,
                      unsigned first, cl_uint is_chiral, nsd_block_choice blocks)
{
    return NSD_GRID_RUN(transfer->grid, NSD_MG_GET_VECTORS, row_items(transfer->grid),
                        whole(&transfer->vectors), NSD_DENSE(fine), NSD_VALUE(parity),
                        NSD_VALUE(first), NSD_VALUE(is_chiral), NSD_VALUE(blocks));
}

nsd_status nsd_get_vectors(const nsd_transfer *transfer, nsd_dense fine, nsd_parity parity,
                           unsigned first)
{
    return get(transfer, fine, parity, first, false, (nsd_block_choice){0});
}

nsd_status nsd_get_columns(const nsd_transfer *transfer, nsd_dense fine, nsd_parity parity,
                           unsigned first, nsd_block_choice blocks)
{
    return get(transfer, fine, parity, first, true, blocks);
}

static nsd_status add_overlaps(const nsd_buffer *buffer, unsigned reals, double *totals)
{
    const size_t bytes = nsd_buffer_size(buffer);
    float *parts;
    NSD_TRY(nsd_host_allocate(bytes, "multigrid", (void **)&parts));
    const nsd_status status = nsd_buffer_read(buffer, 0, bytes, parts);
    for (size_t first = 0; status == NSD_OK && first < bytes / sizeof *parts; first += reals)
        for (unsigned i = 0; i < reals; i++)
            totals[i] += parts[first + i];
    free(parts);
    return status;
}

/* Replaces each domain's first overlaps by their sum over all blocks and both chiralities. */
static nsd_status sum_overlaps(const nsd_transfer *transfer)
{
    nsd_decomposition *finest = transfer->grid->finest;
    nsd_buffer *const *parts = transfer->overlaps.parts;
    const unsigned reals = 2 * transfer->grid->sizes.vectors;
    double totals[2 * NSD_MAX_NULL_VECTORS] = {0};
    float rounded[2 * NSD_MAX_NULL_VECTORS];
    for (unsigned i = 0; i < finest->domain_count; i++)
        NSD_TRY(nsd_defer_failure(finest, add_overlaps(parts[i], reals, totals)));
    NSD_TRY(nsd_comm_sum(finest->geometry.comm, totals, reals));
    for (unsigned i = 0; i < reals; i++)
        rounded[i] = (float)totals[i];
    for (unsigned i = 0; i < finest->domain_count; i++)
        NSD_TRY(nsd_defer_failure(finest,
                                  nsd_buffer_write(parts[i], 0, reals * sizeof *rounded, rounded)));
    return NSD_OK;
}

static nsd_status orthonormalize(const nsd_transfer *transfer, cl_uint is_global)
{
    const nsd_coarse_grid *grid = transfer->grid;
    const nsd_grid_arg vectors = whole(&transfer->vectors), overlaps = whole(&transfer->overlaps);
    const cl_uint parities = is_global ? 1 : 2;
    for (unsigned step = 0; step < GRAM_SCHMIDT_STEPS * grid->sizes.vectors; step++) {
        const cl_uint last = step / GRAM_SCHMIDT_STEPS;
        NSD_TRY(NSD_GRID_RUN(grid, NSD_MG_OVERLAPS, 2 * grid->cells * nsd_site_quads(grid), vectors,
                             overlaps, NSD_VALUE(parities), NSD_VALUE(last)));
        if (is_global)
            NSD_TRY(sum_overlaps(transfer));
        for (cl_uint parity = 0; parity < parities; parity++)
            NSD_TRY(NSD_GRID_RUN(grid, NSD_MG_PROJECT_OUT, row_items(grid), vectors, overlaps,
                                 NSD_VALUE(parity), NSD_VALUE(last), NSD_VALUE(is_global)));
    }
    return NSD_OK;
}

nsd_status nsd_orthonormalize_vectors(const nsd_transfer *transfer)
{
    return orthonormalize(transfer, true);
}

nsd_status nsd_orthonormalize_blocks(const nsd_transfer *transfer)
{
    return orthonormalize(transfer, false);
}
