/* Changes kappa or the links of a solver, which keeps its kernels, its tuning and its memory. */
#include "host/lattice/gauge/gauge.h"
#include "host/lattice/solver/solver.h"
#include "host/runtime/text.h"
#include "partition/comm/comm.h"

#include <math.h>
#include <string.h>

nsd_status nsd_solver_require_links(const nsd_solver *solver)
{
    NSD_REQUIRE(!solver->is_half_changed, NSD_BAD_ARGUMENT,
                "a change of the solver failed part of the way: set its gauge field again");
    return NSD_OK;
}

static nsd_status rebuild_clover(nsd_solver *solver)
{
    const double kappa = solver->options.kappa;
    if (solver->sloppy.dslash)
        NSD_TRY(nsd_wilson_set_kappa(&solver->sloppy, &solver->strength, kappa));
    return nsd_wilson_set_kappa(&solver->precise, &solver->strength, kappa);
}

static nsd_status check_kappa(double kappa)
{
    NSD_REQUIRE(isfinite(kappa) && kappa != 0, NSD_BAD_ARGUMENT,
                "kappa must be finite and not 0: it is %g", kappa);
    return NSD_OK;
}

nsd_status nsd_solver_set_kappa(nsd_solver *solver, double kappa)
{
    NSD_REQUIRE_GIVEN(solver);
    NSD_TRY(nsd_agreed(nsd_solver_geometry(solver)->comm, check_kappa(kappa)));
    NSD_TRY(nsd_solver_require_links(solver));
    solver->is_half_changed = true;
    solver->options.kappa = kappa;
    NSD_TRY(rebuild_clover(solver));
    if (!nsd_solver_is_on_device(solver))
        NSD_TRY(nsd_refinement_set(&solver->refinement, solver->refinement.dslash.gauge, kappa));
    solver->is_half_changed = false;
    return NSD_OK;
}

static nsd_status check_links(const nsd_dslash *dslash, const nsd_gauge *gauge)
{
    const unsigned needed = nsd_fewest_link_reals(&gauge->info, &dslash->options);
    NSD_REQUIRE(needed <= dslash->options.link_reals, NSD_UNSUPPORTED,
                "these links need %u reals each, and the solver stores %u: create it with them, or "
                "with link_reals = 18",
                needed, dslash->options.link_reals);
    return NSD_OK;
}

static nsd_status check_gauge(const nsd_solver *solver, const nsd_gauge *gauge)
{
    NSD_REQUIRE_GIVEN(gauge);
    const nsd_geometry *ours = nsd_solver_geometry(solver), *theirs = &gauge->geometry;
    NSD_REQUIRE(memcmp(ours->extent, theirs->extent, sizeof ours->extent) == 0, NSD_BAD_ARGUMENT,
                "the gauge field is %s, and the solver's lattice %s",
                nsd_extent_label(theirs->extent).chars, nsd_extent_label(ours->extent).chars);
    NSD_REQUIRE(memcmp(&ours->local, &theirs->local, sizeof ours->local) == 0, NSD_BAD_ARGUMENT,
                "the gauge field is divided among the ranks otherwise than the solver's lattice");
    if (solver->sloppy.dslash)
        NSD_TRY(check_links(solver->sloppy.dslash, gauge));
    return check_links(solver->precise.dslash, gauge);
}

static nsd_status reload_links(nsd_dslash *dslash, const nsd_gauge *gauge)
{
    return dslash ? nsd_upload_links(dslash->decomposition, gauge, &dslash->options, dslash->links)
                  : NSD_OK;
}

nsd_status nsd_solver_set_gauge(nsd_solver *solver, const nsd_gauge *gauge)
{
    NSD_REQUIRE_GIVEN(solver);
    NSD_TRY(nsd_agreed(nsd_solver_geometry(solver)->comm, check_gauge(solver, gauge)));
    solver->is_half_changed = true;
    solver->gauge_version++;
    NSD_TRY(reload_links(solver->sloppy.dslash, gauge));
    NSD_TRY(reload_links(solver->precise.dslash, gauge));
    if (solver->options.csw != 0)
        NSD_TRY(nsd_field_strength_build(&solver->strength, solver->precise.dslash->decomposition,
                                         gauge));
    NSD_TRY(rebuild_clover(solver));
    if (!nsd_solver_is_on_device(solver))
        NSD_TRY(nsd_refinement_set(&solver->refinement, gauge, solver->options.kappa));
    solver->is_half_changed = false;
    return NSD_OK;
}
