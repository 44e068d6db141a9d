/* A solve on the device's own fields: each method in turn, and then the true residual. */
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
    return method == NSD_METHOD_CG ? &nsd_cg : &nsd_bicgstab;
}

static bool can_try_again(const nsd_solver *solver, nsd_status verdict)
{
    return verdict == NSD_NOT_CONVERGED && solver->info.iterations < solver->options.max_iterations;
}

static nsd_status try_methods(nsd_solver *solver, nsd_krylov *k)
{
    const nsd_solver_options *options = &solver->options;
    const nsd_status verdict =
        nsd_krylov_solve(k, nsd_first_method(options->method), options, &solver->info);
    if (options->method != NSD_METHOD_AUTO || !can_try_again(solver, verdict))
        return verdict;
    return nsd_krylov_solve(k, &nsd_cg, options, &solver->info);
}

static nsd_status iterate(nsd_solver *solver)
{
    const nsd_status verdict = try_methods(solver, &solver->krylov);
    if (!solver->sloppy.dslash || !can_try_again(solver, verdict))
        return verdict;
    return try_methods(solver, &solver->rescue);
}

nsd_status nsd_solver_run(nsd_solver *solver)
{
    const double start = nsd_now();
    nsd_solve_info *info = &solver->info;
    double residual2[NSD_MAX_RHS] = {0};
    *info = (nsd_solve_info){.true_residual = NAN, .method = solver->options.method};
    NSD_TRY(nsd_solver_prepare(solver));
    const nsd_status verdict = iterate(solver);
    if (verdict != NSD_OK && verdict != NSD_NOT_CONVERGED)
        return verdict;

    NSD_TRY(nsd_dslash_finish(solver->precise.dslash));
    NSD_TRY(nsd_wilson_reconstruct(&solver->precise, solver->b, solver->x));
    NSD_TRY(nsd_wilson_residual(&solver->precise, solver->b, solver->x,
                                solver->krylov.system.true_r, residual2));
    info->true_residual = nsd_worst_residual(residual2, solver->source2, solver->b[0]->format.rhs);
    info->seconds = nsd_now() - start;
    if (info->true_residual <= solver->options.tolerance)
        return NSD_OK;
    return verdict != NSD_OK ? verdict
                             : nsd_fail_by_rounding(solver->options.tolerance, info->true_residual);
}
