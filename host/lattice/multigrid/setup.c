/* Finds test vectors that are rich in low modes, by inverse iteration: first with the smoother, and
 * then with the cycle that the vectors so far give. They are orthonormalised after each round, or
 * all would become the lowest mode. */
#include "host/lattice/field/spinor.h"
#include "host/lattice/multigrid/multigrid.h"
#include "partition/comm/comm.h"

enum {
    SMOOTHING_ROUNDS = 3,
    SMOOTHING_STEPS = 8,
    IMPROVING_STEPS = 20 /* of the smoother, which alone takes a vector out of the range of P */
};

static nsd_status check_interrupt(const nsd_multigrid *multigrid)
{
    return nsd_check_interrupt(multigrid->precise->dslash->decomposition->geometry.comm);
}

static nsd_status put_tests(const nsd_multigrid *multigrid, const nsd_tier *tier, nsd_parity parity)
{
    const nsd_level *level = tier->level;
    for (unsigned i = 0; i < multigrid->batches; i++) {
        NSD_TRY(NSD_IN(level, export, tier->tests[i], parity ? NSD_ODD_PARTNER : NSD_AS_IS));
        NSD_TRY(nsd_put_vectors(&tier->next->coarse->transfer, level->port, parity,
                                i * level->space.rhs));
    }
    return NSD_OK;
}

static nsd_status make_prolongator(const nsd_multigrid *multigrid, const nsd_tier *tier)
{
    const nsd_level *level = tier->level;
    const nsd_transfer *transfer = &tier->next->coarse->transfer;
    NSD_TRY(put_tests(multigrid, tier, NSD_EVEN));
    NSD_TRY(nsd_orthonormalize_vectors(transfer));
    for (unsigned i = 0; i < multigrid->batches; i++) {
        NSD_TRY(nsd_get_vectors(transfer, level->port, NSD_EVEN, i * level->space.rhs));
        NSD_TRY(NSD_IN(level, import, tier->tests[i]));
    }
    NSD_TRY(put_tests(multigrid, tier, NSD_ODD));
    return nsd_orthonormalize_blocks(transfer);
}

static nsd_status smooth_tests(const nsd_multigrid *multigrid, const nsd_tier *tier)
{
    const nsd_space *space = &tier->level->space;
    for (unsigned i = 0; i < SMOOTHING_ROUNDS * multigrid->batches; i++) {
        void *test = tier->tests[i % multigrid->batches];
        NSD_TRY(check_interrupt(multigrid));
        NSD_TRY(NSD_IN(space, assign, tier->r, test));
        NSD_TRY(NSD_IN(space, assign, test, NULL));
        NSD_TRY(nsd_smooth(space, SMOOTHING_STEPS, test, tier->r, tier->q));
    }
    return NSD_OK;
}

static nsd_status improve_tests(const nsd_multigrid *multigrid, const nsd_tier *tier)
{
    nsd_tier thorough = *tier;
    thorough.smoother_steps = IMPROVING_STEPS;
    for (unsigned i = 0; i < multigrid->batches; i++) {
        NSD_TRY(check_interrupt(multigrid));
        NSD_TRY(NSD_IN(&tier->level->space, assign, tier->r, tier->tests[i]));
        NSD_TRY(nsd_multigrid_cycle(&thorough, tier->tests[i]));
    }
    return NSD_OK;
}

/* The next level starts from this one's vectors. */
static nsd_status restrict_tests(const nsd_multigrid *multigrid, const nsd_tier *tier)
{
    const nsd_level *level = tier->level;
    const nsd_coarse_level *coarse = tier->next->coarse;
    nsd_restriction job = {.coarse = nsd_whole_field(coarse, 0), .fine = level->port};
    for (unsigned i = 0; i < multigrid->batches; i++) {
        for (job.parity = NSD_EVEN; job.parity <= NSD_ODD; job.parity++) {
            job.adds = job.parity == NSD_ODD;
            NSD_TRY(NSD_IN(level, export, tier->tests[i], job.adds ? NSD_ODD_PARTNER : NSD_AS_IS));
            NSD_TRY(nsd_restrict(&coarse->transfer, &job));
        }
        NSD_TRY(NSD_IN(&coarse->level.space, assign, tier->next->tests[i], &job.coarse));
    }
    return NSD_OK;
}

/* Makes every coarse level from the finest one's test vectors. */
static nsd_status build_levels(const nsd_multigrid *multigrid)
{
    for (const nsd_tier *tier = multigrid->tiers; tier->next; tier = tier->next) {
        if (tier->coarse) {
            NSD_TRY(restrict_tests(multigrid, tier - 1));
            NSD_TRY(smooth_tests(multigrid, tier));
        }
        NSD_TRY(make_prolongator(multigrid, tier));
        NSD_TRY(nsd_coarse_build(tier->next->coarse, tier->level));
    }
    return NSD_OK;
}

nsd_status nsd_multigrid_set_up(nsd_multigrid *multigrid)
{
    const nsd_tier *finest = multigrid->tiers;
    for (unsigned i = 0; i < multigrid->batches; i++)
        NSD_TRY(nsd_randomize_spinors(finest->tests[i], 1 + i * finest->level->space.rhs));
    NSD_TRY(smooth_tests(multigrid, finest));
    NSD_TRY(build_levels(multigrid));
    for (unsigned pass = 0; pass < multigrid->options.setup_passes; pass++) {
        NSD_TRY(improve_tests(multigrid, finest));
        NSD_TRY(build_levels(multigrid));
    }
    return nsd_dslash_finish(multigrid->precise->dslash);
}

nsd_status nsd_multigrid_rebuild(nsd_multigrid *multigrid)
{
    for (const nsd_tier *tier = multigrid->tiers; tier->next; tier = tier->next)
        NSD_TRY(nsd_coarse_build(tier->next->coarse, tier->level));
    return nsd_dslash_finish(multigrid->precise->dslash);
}
