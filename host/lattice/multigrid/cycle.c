/* The K-cycle: a coarse level is solved roughly by GCR, which the next level preconditions. */
#include "host/lattice/multigrid/multigrid.h"

/* Of each coarse solve. */
static const double tolerance = 0.1;

static nsd_status find_direction(const nsd_tier *tier, void *z)
{
    const nsd_space *space = &tier->level->space;
    NSD_TRY(NSD_IN(space, assign, tier->next ? tier->r : z, tier->residual));
    return tier->next ? nsd_multigrid_cycle(tier, z) : NSD_OK;
}

/* x = about S^-1 tier->residual. All go on while one must, since that costs them nothing. */
static nsd_status iterate(const nsd_tier *tier, void *x)
{
    const nsd_space *space = &tier->level->space;
    nsd_gcr_basis *basis = tier->basis;
    double complex first[NSD_MAX_RHS];
    double r2[NSD_MAX_RHS];
    basis->count = 0;
    NSD_TRY(NSD_IN(space, assign, x, NULL));
    NSD_TRY(NSD_IN(space, dot, tier->residual, &tier->residual, 1, first));
    for (unsigned j = 0; j < space->rhs; j++)
        r2[j] = creal(first[j]);
    bool goes_on = true;
    for (unsigned iteration = 0; goes_on && iteration < tier->max_iterations; iteration++) {
        if (basis->count == basis->capacity)
            NSD_TRY(nsd_gcr_flush(basis, x));
        NSD_TRY(find_direction(tier, basis->z[basis->count]));
        NSD_TRY(nsd_gcr_step(basis, tier->residual, 0, r2));
        goes_on = false;
        for (unsigned j = 0; j < space->rhs; j++)
            goes_on |= r2[j] > tolerance * tolerance * creal(first[j]);
    }
    return nsd_gcr_flush(basis, x);
}

/* Replaces b, in the first whole field, by about M^-1 b. */
static nsd_status solve_coarse(const nsd_tier *tier)
{
    nsd_coarse_level *coarse = tier->coarse;
    nsd_dense x = nsd_whole_field(coarse, 0);
    const nsd_dense b = nsd_whole_field(coarse, 1), b_odd = nsd_dense_part(b, NSD_ODD);
    const nsd_dense residual = *(const nsd_dense *)tier->residual;
    NSD_TRY(nsd_coarse_multiply(coarse, b, (nsd_dense){&coarse->a_inverse, 0}, x, 2));
    NSD_TRY(nsd_coarse_apply_hop(coarse, &(nsd_coarse_hop){residual, b_odd, b, -1, NSD_EVEN}));
    NSD_TRY(iterate(tier, &x));
    return nsd_coarse_apply_hop(
        coarse, &(nsd_coarse_hop){nsd_dense_part(x, NSD_ODD), x, b_odd, -1, NSD_ODD});
}

nsd_status nsd_multigrid_cycle(const nsd_tier *tier, void *x)
{
    const nsd_level *level = tier->level;
    const nsd_coarse_level *coarse = tier->next->coarse;
    const nsd_dense correction = nsd_whole_field(coarse, 0);
    NSD_TRY(NSD_IN(level, export, tier->r, NSD_AS_RESIDUAL));
    NSD_TRY(nsd_restrict(&coarse->transfer,
                         &(nsd_restriction){.coarse = correction, .fine = level->port}));
    NSD_TRY(solve_coarse(tier->next));
    NSD_TRY(nsd_prolong(&coarse->transfer, level->port, NSD_EVEN, correction));
    NSD_TRY(NSD_IN(level, import, x));

    double complex minus_one[NSD_MAX_RHS];
    for (unsigned j = 0; j < level->space.rhs; j++)
        minus_one[j] = -1;
    NSD_TRY(NSD_IN(&level->space, apply, tier->q, x));
    NSD_TRY(NSD_IN(&level->space, update, tier->r, &tier->q, 1, minus_one));
    return nsd_smooth(&level->space, tier->smoother_steps, x, tier->r, tier->q);
}

nsd_status nsd_multigrid_apply(nsd_multigrid *multigrid, nsd_field *out, const nsd_field *in)
{
    nsd_vectors *precise = &multigrid->precise->vectors;
    const nsd_tier *finest = &multigrid->tiers[0];
    NSD_TRY(nsd_vectors_copy(precise, finest->r, in));
    NSD_TRY(nsd_multigrid_cycle(finest, finest->x));
    NSD_TRY(nsd_combine(precise, &(nsd_combination){.out = out}));
    return nsd_vectors_add(precise, out, (nsd_term){1, finest->x});
}
