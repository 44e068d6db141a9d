/* One solve: from the caller's source to the caller's solution and its true residual. */
#include "host/lattice/field/spinor.h"
#include "host/lattice/solver/solver.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The source is scaled, exactly, to have its largest number near 2^20. Squares of the residual then
 * stay within single precision all the way down. */
enum {
    SOURCE_EXPONENT = 20
};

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
    info->true_residual = nsd_worst_residual(&solver->krylov.system, residual2);
    info->seconds = nsd_now() - start;
    if (info->true_residual <= solver->options.tolerance)
        return NSD_OK;
    NSD_REQUIRE(verdict != NSD_OK, NSD_NOT_CONVERGED,
                "a tolerance of %g cannot be reached: rounding holds the residual at %.2e",
                solver->options.tolerance, info->true_residual);
    return verdict;
}

static size_t reals_in_box(const nsd_solver *solver)
{
    return nsd_volume(nsd_solver_geometry(solver)->local.extent) * NSD_SPINOR_REALS;
}

typedef struct {
    nsd_host_array array;
    double largest[NSD_MAX_WORKERS];
} scan;

static nsd_status scan_range(void *context, size_t begin, size_t end, unsigned worker)
{
    scan *job = context;
    const double *doubles = job->array.reals;
    const float *floats = job->array.reals;
    double largest = 0;
    for (size_t i = begin; i < end; i++) {
        const double size = fabs(job->array.precision == NSD_DOUBLE ? doubles[i] : floats[i]);
        if (!(size <= largest))
            largest = isnan(size) ? INFINITY : size;
    }
    job->largest[worker] = largest;
    return NSD_OK;
}

static unsigned rhs_of(const nsd_solver *solver)
{
    return solver->precise.dslash->info.rhs;
}

/* Collective. The largest magnitude in each right-hand side, and after them the largest of all.
 * Infinite if a number is not finite. */
static nsd_status find_largest(const nsd_solver *solver, nsd_host_array array,
                               double largest[NSD_MAX_RHS + 1])
{
    const unsigned count = rhs_of(solver);
    largest[count] = 0;
    for (unsigned j = 0; j < count; j++) {
        scan job = {array, {0}};
        job.array.reals =
            (char *)array.reals + j * reals_in_box(solver) * nsd_real_bytes(array.precision);
        NSD_TRY(nsd_parallel_for(reals_in_box(solver), 1 << 18, scan_range, &job));
        largest[j] = 0;
        for (int worker = 0; worker < NSD_MAX_WORKERS; worker++)
            largest[j] = fmax(largest[j], job.largest[worker]);
        largest[count] = fmax(largest[count], largest[j]);
    }
    return nsd_comm_max(nsd_solver_geometry(solver)->comm, largest, count + 1);
}

static nsd_status check_arrays(const void *x, nsd_host_array b)
{
    NSD_REQUIRE(x && b.reals, NSD_BAD_ARGUMENT, "the source or the solution is NULL");
    NSD_REQUIRE((unsigned)b.order < NSD_ORDER_ONE_PARITY && (unsigned)b.precision <= NSD_DOUBLE,
                NSD_BAD_ARGUMENT, "a solve takes both parities, in a known order and precision");
    return NSD_OK;
}

/* Collective. */
static nsd_status check_range(const nsd_solver *solver, nsd_host_array x)
{
    const double least = x.precision == NSD_DOUBLE ? DBL_MIN : FLT_MIN;
    double largest[NSD_MAX_RHS + 1];
    NSD_TRY(find_largest(solver, x, largest));
    NSD_REQUIRE(isfinite(largest[rhs_of(solver)]), NSD_BAD_DATA,
                "the solution overflows the array's precision: scale the source down");
    for (unsigned j = 0; j < rhs_of(solver); j++)
        NSD_REQUIRE(largest[j] >= least || solver->source2[j] == 0, NSD_BAD_DATA,
                    "the solution underflows the array's precision: scale the source up");
    return NSD_OK;
}

static nsd_status solve_on_device(nsd_solver *solver, nsd_host_array x, nsd_host_array b)
{
    for (int parity = NSD_EVEN; parity <= NSD_ODD; parity++)
        NSD_TRY(nsd_copy_spinors(solver->b[parity], NSD_TO_DEVICE, b));
    const nsd_status verdict = nsd_solver_run(solver);
    if (verdict != NSD_OK && verdict != NSD_NOT_CONVERGED)
        return verdict;
    for (int parity = NSD_EVEN; parity <= NSD_ODD; parity++)
        NSD_TRY(nsd_copy_spinors(solver->x[parity], NSD_FROM_DEVICE, x));
    return verdict;
}

/* A solve by iterative refinement. The solver's own options and info are those of one correction.
 */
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
    const nsd_linear_system system = {.b = solver->b[0], .source2 = whole->source2};
    info->true_residual = nsd_worst_residual(&system, residual2);
    if (info->true_residual <= whole->options.tolerance)
        return NSD_OK;
    NSD_REQUIRE(info->iterations < whole->options.max_iterations, NSD_NOT_CONVERGED,
                "the solver reached the limit of %u iterations, at a residual of %.2e",
                info->iterations, info->true_residual);
    if (info->true_residual < 0.5 * before)
        return NSD_OK;
    NSD_REQUIRE(verdict != NSD_OK, NSD_NOT_CONVERGED,
                "a tolerance of %g cannot be reached: rounding holds the residual at %.2e",
                whole->options.tolerance, info->true_residual);
    return verdict;
}

static nsd_status solve_by_refinement(nsd_solver *solver, nsd_host_array x, nsd_host_array b)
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

nsd_status nsd_solve(nsd_solver *solver, void *x, const void *b, nsd_order order,
                     nsd_precision precision)
{
    NSD_REQUIRE_GIVEN(solver);
    int exponents[NSD_MAX_RHS];
    const nsd_host_array source = {(void *)b, order, precision, exponents};
    double largest[NSD_MAX_RHS + 1];
    solver->info = (nsd_solve_info){.true_residual = NAN, .method = solver->options.method};
    NSD_TRY(nsd_agreed(nsd_solver_geometry(solver)->comm, check_arrays(x, source)));
    NSD_TRY(find_largest(solver, source, largest));
    NSD_REQUIRE(isfinite(largest[rhs_of(solver)]), NSD_BAD_DATA,
                "the source holds a NaN or an infinity");
    if (largest[rhs_of(solver)] == 0) {
        memset(x, 0, rhs_of(solver) * reals_in_box(solver) * nsd_real_bytes(precision));
        solver->info.true_residual = 0;
        return NSD_OK;
    }
    for (unsigned j = 0; j < rhs_of(solver); j++)
        exponents[j] = largest[j] > 0 ? SOURCE_EXPONENT - ilogb(largest[j]) : 0;
    const nsd_host_array solution = {x, order, precision, exponents};
    NSD_TRY(solver->refinement.dslash.gauge ? solve_by_refinement(solver, solution, source)
                                            : solve_on_device(solver, solution, source));
    return check_range(solver, solution);
}
