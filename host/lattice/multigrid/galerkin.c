/* Finds R M P by probing: the finer level applies its own M to P's columns in every second block.
 * What stays in those blocks is A. Where they alternate along one axis, what reaches the low faces
 * of the others is the backward link, and the high faces the forward one. So no level needs a
 * stencil or a halo for this, and the right-hand sides carry several columns at once. */
#include "host/lattice/multigrid/coarse.h"

enum {
    ALL_AXES = (1 << NSD_AXES) - 1
};

/* Applies M to the columns from `first` on in the `blocks`, and makes each restriction of that. */
static nsd_status probe(const nsd_coarse_level *coarse, const nsd_level *finer, unsigned first,
                        nsd_block_choice blocks, nsd_restriction *restrictions, unsigned count)
{
    const bool needs_a = blocks.axes == ALL_AXES;
    for (nsd_parity parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        NSD_TRY(nsd_get_columns(&coarse->transfer, finer->port, parity, first, blocks));
        NSD_TRY(NSD_IN(finer, take_probe, parity, needs_a));
    }
    for (int parity = NSD_ODD; parity >= NSD_EVEN; parity--) {
        NSD_TRY(NSD_IN(finer, give_product, (nsd_parity)parity, needs_a));
        for (nsd_restriction *job = restrictions; job < restrictions + count; job++) {
            job->fine = finer->port;
            job->parity = (nsd_parity)parity;
            job->adds = parity == NSD_EVEN;
            NSD_TRY(nsd_restrict(&coarse->transfer, job));
        }
    }
    return NSD_OK;
}

static nsd_status put_columns(const nsd_coarse_level *coarse, nsd_dense matrices, nsd_dense columns,
                              unsigned first)
{
    return NSD_GRID_RUN(&coarse->grid, NSD_MG_PUT_COLUMNS, 2 * coarse->pool.length / 4,
                        NSD_DENSE(matrices), NSD_DENSE(columns), NSD_VALUE(first));
}

static nsd_status find_a(const nsd_coarse_level *coarse, const nsd_level *finer, unsigned first)
{
    nsd_restriction job = {.coarse = nsd_whole_field(coarse, 0)};
    for (unsigned colour = 0; colour < 2; colour++) {
        job.blocks = (nsd_block_choice){ALL_AXES, colour};
        NSD_TRY(probe(coarse, finer, first, job.blocks, &job, 1));
    }
    return put_columns(coarse, (nsd_dense){&coarse->a, 0}, job.coarse, first);
}

/* The steps alternate between two places, and their number is even. The links are not yet in use.
 */
static nsd_status invert_a(const nsd_coarse_level *coarse)
{
    const nsd_dense places[2] = {{&coarse->links, 0}, {&coarse->a_inverse, 0}};
    nsd_dense from = {&coarse->a, 0};
    for (cl_uint pivot = 0; pivot < 2 * coarse->grid.sizes.vectors; pivot++) {
        NSD_TRY(NSD_GRID_RUN(&coarse->grid, NSD_MG_ELIMINATE, 2 * coarse->a.length / 4,
                             NSD_DENSE(places[pivot % 2]), NSD_DENSE(from), NSD_VALUE(pivot)));
        from = places[pivot % 2];
    }
    return NSD_OK;
}

static nsd_status find_links(const nsd_coarse_level *coarse, const nsd_level *finer, unsigned first,
                             unsigned axis)
{
    nsd_restriction faces[2] = {{.coarse = nsd_whole_field(coarse, 0)},
                                {.coarse = nsd_whole_field(coarse, 1)}};
    faces[0].margins.high[axis] = faces[1].margins.low[axis] = coarse->grid.sizes.block[axis] - 1;
    for (unsigned colour = 0; colour < 2; colour++) {
        faces[0].blocks = faces[1].blocks = (nsd_block_choice){1U << axis, !colour};
        NSD_TRY(probe(coarse, finer, first, (nsd_block_choice){1U << axis, colour}, faces, 2));
    }
    const nsd_dense scaled = nsd_whole_field(coarse, 2), a_inverse = {&coarse->a_inverse, 0};
    for (unsigned high = 0; high < 2; high++) {
        const nsd_dense links = {&coarse->links, 2 * (2 * axis + high)};
        NSD_TRY(nsd_coarse_multiply(coarse, scaled, a_inverse, faces[high].coarse, 2));
        NSD_TRY(put_columns(coarse, links, scaled, first));
    }
    return NSD_OK;
}

nsd_status nsd_coarse_build(nsd_coarse_level *coarse, const nsd_level *finer)
{
    const unsigned columns = 2 * coarse->grid.sizes.vectors, rhs = coarse->grid.sizes.rhs;
    for (unsigned first = 0; first < columns; first += rhs)
        NSD_TRY(find_a(coarse, finer, first));
    NSD_TRY(invert_a(coarse));
    for (unsigned first = 0; first < columns; first += rhs)
        for (unsigned axis = NSD_X; axis < NSD_AXES; axis++)
            NSD_TRY(find_links(coarse, finer, first, axis));
    return NSD_OK;
}
