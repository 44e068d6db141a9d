/* The outer loop of iterative refinement: corrections, until the host's residual is small enough.
 */
#include "host/lattice/solver/solver.h"
#include "host/runtime/system.h"

#include <math.h>
#include <string.h>

/* The whole solve. The solver's own sources are those of one correction. */
typedef struct {
    nsd_solver *solver;
    const nsd_solve_goal *goal;
    nsd_host_array b;
    double source2[NSD_MAX_RHS];
    double residual2[NSD_MAX_RHS];
    double worst;      /* residual */
    unsigned unsolved; /* the first such right-hand side, or NSD_MAX_RHS */
} refining;

static void report_progress(void *context, unsigned iteration, double residual)
{
    const refining *whole = context;
    whole->goal->progress(whole->goal->progress_context, iteration, whole->worst * residual);
}

static nsd_status take_residuals(refining *whole)
{
    nsd_solver *solver = whole->solver;
    NSD_TRY(nsd_refinement_residual(&solver->refinement, whole->b, solver->b, whole->residual2));
    whole->unsolved =
        nsd_solver_record_residuals(solver, whole->goal, whole->residual2, whole->source2);
    whole->worst = solver->record.all.true_residual;
    return NSD_OK;
}

/* A right-hand side that is solved gets no correction. */
static nsd_solve_goal goal_of_correction(refining *whole)
{
    const double reach_of_single = 2e-5;
    nsd_solve_goal goal = {.max_iterations = whole->goal->max_iterations,
                           .progress = whole->goal->progress ? report_progress : NULL,
                           .progress_context = whole,
                           .enough = 1e-2};
    for (unsigned j = 0; j < nsd_solver_rhs(whole->solver); j++) {
        const double left = whole->goal->tolerance[j] / whole->solver->record.each[j].true_residual;
        goal.tolerance[j] = left >= 1 ? INFINITY : fmax(reach_of_single, 0.5 * left);
        goal.later_fall = fmax(goal.later_fall, log(reach_of_single / left));
    }
    return goal;
}

/* Solves for one correction, and adds it. It must halve each residual that it leaves too large. */
static nsd_status correct(refining *whole)
{
    nsd_solver *solver = whole->solver;
    const nsd_solve_goal goal = goal_of_correction(whole);
    const nsd_solve_record before = solver->record;
    const nsd_status verdict = nsd_solver_pursue(solver, &goal);
    if (verdict != NSD_OK && verdict != NSD_NOT_CONVERGED)
        return verdict;
    NSD_TRY(nsd_refinement_add(&solver->refinement, solver->x));
    NSD_TRY(take_residuals(whole));
    for (unsigned j = whole->unsolved; j < nsd_solver_rhs(solver); j++) {
        const nsd_solve_info *info = &solver->record.each[j];
        const double tolerance = whole->goal->tolerance[j];
        if (info->true_residual <= tolerance)
            continue;
        NSD_REQUIRE(info->iterations < goal.max_iterations, NSD_NOT_CONVERGED,
                    "the solver reached the limit of %u iterations, at a residual of %.2e",
                    info->iterations, info->true_residual);
        if (!(info->true_residual < 0.5 * before.each[j].true_residual))
            return verdict != NSD_OK ? verdict
                                     : nsd_fail_by_rounding(tolerance, info->true_residual);
    }
    return NSD_OK;
}

/* Keeps the guesses that are better than zero. */
static nsd_status take_guess(refining *whole, nsd_host_array guess)
{
    nsd_refinement *refinement = &whole->solver->refinement;
    nsd_rhs_set useless = 0;
    NSD_TRY(nsd_refinement_copy(refinement, NSD_TO_DEVICE, guess));
    NSD_TRY(take_residuals(whole));
    for (unsigned j = 0; j < nsd_solver_rhs(whole->solver); j++)
        if (!(whole->residual2[j] <= whole->source2[j]))
            useless |= nsd_one_rhs(j);
    nsd_refinement_clear(refinement, useless);
    return useless ? take_residuals(whole) : NSD_OK;
}

nsd_status nsd_solve_by_refinement(nsd_solver *solver, const nsd_solve_goal *goal, nsd_host_array x,
                                   nsd_host_array b, nsd_host_array guess)
{
    const double start = nsd_now();
    refining whole = {solver, goal, .b = b};
    nsd_refinement_clear(&solver->refinement, ~(nsd_rhs_set)0);
    NSD_TRY(nsd_refinement_residual(&solver->refinement, b, solver->b, whole.source2));
    whole.unsolved = nsd_solver_record_residuals(solver, goal, whole.source2, whole.source2);
    whole.worst = 1;
    if (goal->has_guess)
        NSD_TRY(take_guess(&whole, guess));
    nsd_status verdict = NSD_OK;
    while (verdict == NSD_OK && whole.unsolved < NSD_MAX_RHS)
        verdict = correct(&whole);
    nsd_solver_record_seconds(solver, nsd_now() - start);
    memcpy(solver->source2, whole.source2, sizeof solver->source2);
    if (verdict == NSD_OK || verdict == NSD_NOT_CONVERGED)
        NSD_TRY(nsd_refinement_copy(&solver->refinement, NSD_FROM_DEVICE, x));
    return verdict;
}
