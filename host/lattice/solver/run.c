/* A solve on the device's own fields: each attempt in turn, and then the true residual. */
#include "host/lattice/solver/solver.h"
#include "host/runtime/system.h"

#include <math.h>
#include <string.h>

nsd_status nsd_solver_prepare(nsd_solver *solver)
{
    memset(solver->source2, 0, sizeof solver->source2);
    for (int parity = NSD_EVEN; parity <= NSD_ODD; parity++)
        NSD_TRY(
            nsd_vectors_add_norms(&solver->precise.vectors, solver->b[parity], solver->source2));
    return nsd_wilson_prepare(&solver->precise, solver->b, solver->krylov.system.b);
}

const nsd_krylov_method *nsd_first_method(nsd_method method)
{
    if (method == NSD_METHOD_MULTIGRID)
        return &nsd_gcr;
    return method == NSD_METHOD_CG ? &nsd_cg : &nsd_bicgstab;
}

typedef struct {
    nsd_krylov *k;
    const nsd_krylov_method *method;
} attempt;

enum {
    MAX_ATTEMPTS = 3
};

/* A stall usually comes from rounding, so the precision is raised before the method changes. */
static unsigned list_attempts(nsd_solver *solver, attempt attempts[MAX_ATTEMPTS])
{
    const nsd_krylov_method *first = nsd_first_method(solver->options.method);
    nsd_krylov *precise = solver->sloppy.dslash ? &solver->rescue : &solver->krylov;
    unsigned count = 0;
    if (solver->sloppy.dslash)
        attempts[count++] = (attempt){&solver->krylov, first};
    attempts[count++] = (attempt){precise, first};
    if (solver->options.method == NSD_METHOD_AUTO)
        attempts[count++] = (attempt){precise, &nsd_cg};
    return count;
}

static bool can_go_on(const nsd_solver *solver, const nsd_solve_goal *goal)
{
    for (unsigned j = 0; j < nsd_solver_rhs(solver); j++) {
        const nsd_solve_info *info = &solver->record.each[j];
        if (!(info->true_residual <= goal->tolerance[j]) && info->iterations < goal->max_iterations)
            return true;
    }
    return false;
}

static nsd_status try_multigrid(nsd_solver *solver, const nsd_solve_goal *goal)
{
    nsd_gcr_solver *gcr = &solver->gcr;
    NSD_TRY(nsd_gcr_update(gcr, solver->gauge_version, &solver->record.all.setup_seconds));
    return nsd_krylov_solve(&gcr->krylov, &nsd_gcr, goal, NSD_NO_FALLBACK, &solver->record);
}

/* After an attempt that has failed. */
static bool is_worth_multigrid(const nsd_solver *solver, const nsd_solve_goal *goal)
{
    for (unsigned j = 0; goal->trial_iterations && j < nsd_solver_rhs(solver); j++) {
        const nsd_solve_info *info = &solver->record.each[j];
        if (info->iterations >= goal->trial_iterations &&
            !(info->true_residual <= goal->tolerance[j]))
            return true;
    }
    return false;
}

/* For `auto`. Multigrid that does not converge soon gives its memory back to the other methods. */
static nsd_status turn_to_multigrid(nsd_solver *solver, nsd_solve_goal *goal)
{
    const size_t patience = 200;
    goal->trial_iterations = 0;
    nsd_solve_goal brief = *goal;
    brief.max_iterations =
        (unsigned)nsd_min(goal->max_iterations, solver->record.all.iterations + patience);
    if (!solver->gcr.multigrid) {
        const double start = nsd_now();
        const nsd_status allocated = nsd_gcr_allocate(&solver->gcr);
        solver->record.all.setup_seconds += nsd_now() - start;
        if (allocated != NSD_OK)
            return allocated == NSD_OUT_OF_MEMORY ? NSD_NOT_CONVERGED : allocated;
    }
    const nsd_status verdict = try_multigrid(solver, &brief);
    goal->has_guess = true;
    if (verdict != NSD_OK)
        nsd_gcr_release(&solver->gcr);
    return verdict;
}

/* Each attempt goes on from the x of the one before, with the right-hand sides that are left. */
static nsd_status iterate(nsd_solver *solver, nsd_solve_goal goal)
{
    attempt attempts[MAX_ATTEMPTS];
    const attempt *const last = attempts + list_attempts(solver, attempts) - 1;
    if (solver->options.method == NSD_METHOD_MULTIGRID)
        return try_multigrid(solver, &goal);
    bool wants_multigrid = nsd_gcr_is_set_up(&solver->gcr, solver->gauge_version);
    /* The other methods may need the memory of a set-up that no longer serves. */
    if (!wants_multigrid)
        nsd_gcr_release(&solver->gcr);
    if (solver->trial_iterations && nsd_gcr_check_fit(&solver->gcr) == NSD_OK)
        goal.trial_iterations = solver->trial_iterations;
    for (const attempt *now = attempts;; now += now < last) {
        const nsd_status turned =
            wants_multigrid ? turn_to_multigrid(solver, &goal) : NSD_NOT_CONVERGED;
        if (turned != NSD_NOT_CONVERGED)
            return turned;
        const nsd_fallback fallback = now == last          ? NSD_NO_FALLBACK
                                      : now[1].k == now->k ? NSD_ANOTHER_METHOD
                                                           : NSD_MORE_PRECISION;
        const nsd_status verdict =
            nsd_krylov_solve(now->k, now->method, &goal, fallback, &solver->record);
        wants_multigrid = is_worth_multigrid(solver, &goal);
        if (verdict != NSD_NOT_CONVERGED || !can_go_on(solver, &goal) ||
            (now == last && !wants_multigrid))
            return verdict;
        goal.has_guess = true;
    }
}

nsd_solve_goal nsd_solver_goal(const nsd_solver *solver)
{
    const nsd_solver_options *options = &solver->options;
    nsd_solve_goal goal = {.max_iterations = options->max_iterations,
                           .progress = options->progress,
                           .progress_context = options->progress_context};
    for (unsigned j = 0; j < NSD_MAX_RHS; j++)
        goal.tolerance[j] = options->tolerance;
    return goal;
}

void nsd_solver_clear_record(nsd_solver *solver, double residual)
{
    const nsd_operator *first = solver->krylov.system.sloppy;
    solver->record.all = (nsd_solve_info){.true_residual = residual,
                                          .method = nsd_first_method(solver->options.method)->id,
                                          .precision = first->vectors->format.precision};
    for (unsigned j = 0; j < NSD_MAX_RHS; j++)
        solver->record.each[j] = solver->record.all;
}

void nsd_solver_record_seconds(nsd_solver *solver, double seconds)
{
    nsd_solve_info *all = &solver->record.all;
    all->seconds = seconds - all->setup_seconds;
    for (unsigned j = 0; j < nsd_solver_rhs(solver); j++) {
        solver->record.each[j].seconds = all->seconds / nsd_solver_rhs(solver);
        solver->record.each[j].setup_seconds = all->setup_seconds / nsd_solver_rhs(solver);
    }
}

unsigned nsd_solver_record_residuals(nsd_solver *solver, const nsd_solve_goal *goal,
                                     const double *residual2, const double *source2)
{
    double *worst = &solver->record.all.true_residual;
    unsigned unsolved = NSD_MAX_RHS;
    *worst = 0;
    for (unsigned j = nsd_solver_rhs(solver); j-- > 0;) {
        const double residual = nsd_relative_residual(residual2[j], source2[j]);
        solver->record.each[j].true_residual = residual;
        if (residual > *worst || isnan(residual))
            *worst = residual;
        if (!(residual <= goal->tolerance[j]))
            unsolved = j;
    }
    return unsolved;
}

nsd_status nsd_solver_pursue(nsd_solver *solver, const nsd_solve_goal *goal)
{
    double residual2[NSD_MAX_RHS] = {0};
    NSD_TRY(nsd_solver_require_links(solver));
    NSD_TRY(nsd_solver_prepare(solver));
    const nsd_status verdict = iterate(solver, *goal);
    if (verdict != NSD_OK && verdict != NSD_NOT_CONVERGED)
        return verdict;

    NSD_TRY(nsd_dslash_finish(solver->precise.dslash));
    NSD_TRY(nsd_wilson_reconstruct(&solver->precise, solver->b, solver->x));
    NSD_TRY(nsd_wilson_residual(&solver->precise, solver->b, solver->x,
                                solver->krylov.system.true_r, residual2));
    const unsigned j = nsd_solver_record_residuals(solver, goal, residual2, solver->source2);
    if (j == NSD_MAX_RHS)
        return NSD_OK;
    return verdict != NSD_OK
               ? verdict
               : nsd_fail_by_rounding(goal->tolerance[j], solver->record.each[j].true_residual);
}

nsd_status nsd_solver_run_to(nsd_solver *solver, const nsd_solve_goal *goal)
{
    const double start = nsd_now();
    nsd_solver_clear_record(solver, NAN);
    const nsd_status verdict = nsd_solver_pursue(solver, goal);
    nsd_solver_record_seconds(solver, nsd_now() - start);
    return verdict;
}

nsd_status nsd_solver_run(nsd_solver *solver)
{
    const nsd_solve_goal goal = nsd_solver_goal(solver);
    return nsd_solver_run_to(solver, &goal);
}
