#include "host/lattice/multigrid/multigrid.h"

#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <stdlib.h>
#include <string.h>

enum {
    CYCLE_VECTORS = 3,
    MIDDLE_DIRECTIONS = 8,
    MIDDLE_SMOOTHER_STEPS = 4,
    COARSEST_ITERATIONS = 4 * NSD_MAX_DIRECTIONS
};

static nsd_grid_sizes sizes_of(const nsd_multigrid_options *options, unsigned level, unsigned rhs)
{
    nsd_grid_sizes sizes = {.fine_rows = level == 1 ? NSD_SPINOR_REALS / 4 : options->vectors,
                            .vectors = options->vectors,
                            .rhs = rhs};
    memcpy(sizes.block, options->block[level - 1], sizeof sizes.block);
    return sizes;
}

static unsigned directions_of(const nsd_multigrid_options *options, unsigned level)
{
    return level + 1 == options->levels ? NSD_MAX_DIRECTIONS : MIDDLE_DIRECTIONS;
}

static unsigned batches_of(const nsd_multigrid_options *options, unsigned rhs)
{
    return (unsigned)nsd_divide_up(options->vectors, rhs);
}

/* That a coarse level's space makes. */
static unsigned vectors_of(const nsd_multigrid_options *options, unsigned level, unsigned rhs)
{
    const unsigned solves = 2 * directions_of(options, level) + 1;
    return solves + (level + 1 == options->levels ? 0 : CYCLE_VECTORS + batches_of(options, rhs));
}

uint64_t nsd_multigrid_bytes(const nsd_wilson *precise, const nsd_wilson *sloppy,
                             const nsd_multigrid_options *options)
{
    const nsd_layout *layout = &precise->vectors.decomposition->domains[0].layout;
    const unsigned rhs = precise->vectors.format.rhs;
    uint64_t sites = nsd_volume(layout->box.extent);
    uint64_t numbers = sites / 2 * rhs * NSD_SPINOR_REALS / 2;
    for (unsigned level = 1; level < options->levels; level++) {
        const nsd_grid_sizes sizes = sizes_of(options, level, rhs);
        const uint64_t components = 2 * (uint64_t)sizes.vectors;
        const uint64_t fields = NSD_POOL_RESERVED + vectors_of(options, level, rhs);
        numbers += sites * sizes.fine_rows * components;
        sites /= nsd_volume(sizes.block);
        numbers += sites * components * ((NSD_FACES + 2) * components + fields * rhs / 2);
    }
    const uint64_t sloppy_fields = 2 + CYCLE_VECTORS + batches_of(options, rhs);
    return numbers * sizeof(float complex) + 2 * nsd_field_bytes(layout, precise->vectors.format) +
           sloppy_fields * nsd_field_bytes(layout, sloppy->vectors.format);
}

static nsd_status create_cycle(nsd_multigrid *multigrid, nsd_tier *tier)
{
    const nsd_space *space = &tier->level->space;
    tier->next = tier + 1;
    NSD_TRY(NSD_IN(space, create, &tier->x));
    NSD_TRY(NSD_IN(space, create, &tier->r));
    NSD_TRY(NSD_IN(space, create, &tier->q));
    for (unsigned i = 0; i < multigrid->batches; i++)
        NSD_TRY(NSD_IN(space, create, &tier->tests[i]));
    return NSD_OK;
}

static nsd_status create_coarse(nsd_multigrid *multigrid, unsigned level)
{
    const nsd_multigrid_options *options = &multigrid->options;
    const unsigned rhs = multigrid->fine.level.space.rhs;
    const bool is_coarsest = level + 1 == options->levels;
    nsd_decomposition *finest = multigrid->precise->vectors.decomposition;
    nsd_coarse_level *coarse = &multigrid->coarse[level - 1];
    nsd_tier *tier = &multigrid->tiers[level];
    NSD_TRY(nsd_coarse_level_create(finest, level == 1 ? finest : coarse[-1].grid.decomposition,
                                    sizes_of(options, level, rhs), vectors_of(options, level, rhs),
                                    coarse));
    *tier = (nsd_tier){.level = &coarse->level,
                       .coarse = coarse,
                       .smoother_steps = MIDDLE_SMOOTHER_STEPS,
                       .max_iterations = is_coarsest ? COARSEST_ITERATIONS : MIDDLE_DIRECTIONS};
    NSD_TRY(nsd_gcr_create(coarse->level.space, finest->geometry.comm,
                           directions_of(options, level), &tier->basis));
    NSD_TRY(NSD_IN(&coarse->level.space, create, &tier->residual));
    return is_coarsest ? NSD_OK : create_cycle(multigrid, tier);
}

static nsd_status allocate(nsd_multigrid **made)
{
    *made = calloc(1, sizeof **made);
    NSD_REQUIRE_MEMORY(*made);
    return NSD_OK;
}

nsd_status nsd_multigrid_create(nsd_wilson *precise, nsd_wilson *sloppy,
                                const nsd_multigrid_options *options, nsd_multigrid **made)
{
    NSD_TRY(nsd_agreed(precise->vectors.decomposition->geometry.comm, allocate(made)));
    nsd_multigrid *multigrid = *made;
    multigrid->options = *options;
    multigrid->precise = precise;
    multigrid->batches = batches_of(options, precise->vectors.format.rhs);
    NSD_TRY(nsd_fine_level_create(precise, sloppy, &multigrid->fine));
    multigrid->tiers[0] =
        (nsd_tier){.level = &multigrid->fine.level, .smoother_steps = options->smoother_steps};
    NSD_TRY(create_cycle(multigrid, &multigrid->tiers[0]));
    for (unsigned level = 1; level < options->levels; level++)
        NSD_TRY(create_coarse(multigrid, level));
    return NSD_OK;
}

/* The coarse levels' vectors go with their pools. */
void nsd_multigrid_destroy(nsd_multigrid *multigrid)
{
    if (!multigrid)
        return;
    for (unsigned level = NSD_MAX_MULTIGRID_LEVELS - 1; level > 0; level--) {
        nsd_gcr_destroy(multigrid->tiers[level].basis);
        nsd_coarse_level_release(&multigrid->coarse[level - 1]);
    }
    const nsd_tier *finest = &multigrid->tiers[0];
    for (unsigned i = 0; i < multigrid->batches; i++)
        nsd_field_destroy(finest->tests[i]);
    nsd_field_destroy(finest->x);
    nsd_field_destroy(finest->r);
    nsd_field_destroy(finest->q);
    nsd_fine_level_release(&multigrid->fine);
    free(multigrid);
}
