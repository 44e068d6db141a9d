/* The outer loop of iterative refinement: corrections, until the host's residual is small enough.
 */
#include "host/lattice/solver/solver.h"
#include "host/runtime/system.h"

#include <math.h>
#include <string.h>

/* The whole solve. The solver's own options and info are those of one correction. */
typedef struct {
    nsd_solver_options options;
    nsd_solve_info info;
    double source2[NSD_MAX_RHS];
} refining;

static void report_progress(void *context, unsigned iteration, double residual)
{
    const refining *whole = context;
    whole->options.progress(whole->options.progress_context, whole->info.iterations + iteration,
                            whole->info.true_residual * residual);
}

/* Solves for one correction, adds it, and updates the true residual. */
static nsd_status correct(nsd_solver *solver, refining *whole, nsd_host_array b)
{
    const double reach_of_single = 2e-5;
    nsd_solve_info *info = &whole->info;
    solver->options.tolerance =
        fmax(reach_of_single, 0.5 * whole->options.tolerance / info->true_residual);
    solver->options.max_iterations = whole->options.max_iterations - info->iterations;
    const nsd_status verdict = nsd_solver_run(solver);
    if (verdict != NSD_OK && verdict != NSD_NOT_CONVERGED)
        return verdict;
    info->iterations += solver->info.iterations;
    info->reliable_updates += solver->info.reliable_updates;
    info->method = solver->info.method;

    double residual2[NSD_MAX_RHS];
    const double before = info->true_residual;
    NSD_TRY(nsd_refinement_add(&solver->refinement, solver->x));
    NSD_TRY(nsd_refinement_residual(&solver->refinement, b, solver->b, residual2));
    info->true_residual = nsd_worst_residual(residual2, whole->source2, solver->b[0]->format.rhs);
    if (info->true_residual <= whole->options.tolerance)
        return NSD_OK;
    NSD_REQUIRE(info->iterations < whole->options.max_iterations, NSD_NOT_CONVERGED,
                "the solver reached the limit of %u iterations, at a residual of %.2e",
                info->iterations, info->true_residual);
    if (info->true_residual < 0.5 * before)
        return NSD_OK;
    return verdict != NSD_OK ? verdict
                             : nsd_fail_by_rounding(whole->options.tolerance, info->true_residual);
}

nsd_status nsd_solve_by_refinement(nsd_solver *solver, nsd_host_array x, nsd_host_array b)
{
    const double start = nsd_now();
    refining whole = {solver->options, .info = {.true_residual = 1}};
    nsd_refinement_begin(&solver->refinement);
    NSD_TRY(nsd_refinement_residual(&solver->refinement, b, solver->b, whole.source2));
    solver->options.progress = whole.options.progress ? report_progress : NULL;
    solver->options.progress_context = &whole;
    nsd_status verdict = NSD_OK;
    while (verdict == NSD_OK && whole.info.true_residual > whole.options.tolerance)
        verdict = correct(solver, &whole, b);
    solver->options = whole.options;
    solver->info = whole.info;
    solver->info.seconds = nsd_now() - start;
    memcpy(solver->source2, whole.source2, sizeof solver->source2);
    if (verdict == NSD_OK || verdict == NSD_NOT_CONVERGED)
        NSD_TRY(nsd_refinement_end(&solver->refinement, x));
    return verdict;
}
