/* A wrong coarse kernel only slows a solve, so convergence does not vouch for these. */
#include "host/lattice/multigrid/multigrid.h"

#include <math.h>

/* Overwrites `got`. */
static nsd_status require_equal(const nsd_space *space, nsd_dense got, nsd_dense expected,
                                const char *identity)
{
    double complex minus_one[NSD_MAX_RHS];
    nsd_sums size[NSD_MAX_RHS], difference[NSD_MAX_RHS];
    for (unsigned j = 0; j < space->rhs; j++)
        minus_one[j] = -1;
    NSD_TRY(NSD_IN(space, sums, &expected, &expected, false, size));
    NSD_TRY(NSD_IN(space, update, &got, (void *[]){&expected}, 1, minus_one));
    NSD_TRY(NSD_IN(space, sums, &got, &got, false, difference));
    const double error = sqrt(difference[0].norm2 / size[0].norm2);
    NSD_REQUIRE(error < 1e-3, NSD_BAD_DATA, "%s is off by %.1e", identity, error);
    return NSD_OK;
}

nsd_status nsd_multigrid_check(nsd_multigrid *multigrid)
{
    const nsd_level *fine = multigrid->tiers[0].level, *level = multigrid->tiers[1].level;
    const nsd_coarse_level *coarse = multigrid->tiers[1].coarse;
    const nsd_dense x = nsd_whole_field(coarse, 0), same = nsd_whole_field(coarse, 1);
    const nsd_dense product = nsd_whole_field(coarse, 2);
    NSD_TRY(NSD_IN(fine, export, multigrid->tiers[0].tests[0], NSD_AS_IS));
    NSD_TRY(nsd_restrict(&coarse->transfer, &(nsd_restriction){.coarse = x, .fine = fine->port}));
    for (nsd_parity parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        const nsd_restriction job = {same, fine->port, parity, .adds = parity == NSD_ODD};
        NSD_TRY(nsd_prolong(&coarse->transfer, fine->port, parity, x));
        NSD_TRY(nsd_restrict(&coarse->transfer, &job));
        NSD_TRY(NSD_IN(fine, take_probe, parity, true));
        NSD_TRY(nsd_coarse_copy(coarse, level->port, nsd_dense_part(x, parity)));
        NSD_TRY(NSD_IN(level, take_probe, parity, true));
    }
    for (int parity = NSD_ODD; parity >= NSD_EVEN; parity--) {
        const nsd_restriction job = {product, fine->port, (nsd_parity)parity,
                                     .adds = parity == NSD_EVEN};
        NSD_TRY(NSD_IN(fine, give_product, job.parity, true));
        NSD_TRY(nsd_restrict(&coarse->transfer, &job));
    }
    NSD_TRY(require_equal(&level->space, same, x, "R P = 1"));
    NSD_TRY(NSD_IN(level, give_product, NSD_EVEN, true));
    return require_equal(&level->space, level->port, product, "the coarse operator");
}
