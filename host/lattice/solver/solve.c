/* One solve: from the caller's source to the caller's solution and its true residual. */
#include "host/lattice/solver/solver.h"
#include "host/runtime/system.h"
#include "partition/comm.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The source is scaled, exactly, to have its largest number near 2^20. Squares of the residual then
 * stay within single precision all the way down. */
enum {
    SOURCE_EXPONENT = 20
};

static nsd_status measure_source(nsd_solver *solver, double *norm)
{
    double norm2 = 0;
    for (int parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        nsd_sums sums;
        NSD_TRY(nsd_combine(&solver->precise.vectors,
                            &(nsd_combination){.terms = {{1, solver->b[parity]}}, .sums = true}));
        NSD_TRY(nsd_vectors_sums(&solver->precise.vectors, &sums));
        norm2 += sums.norm2;
    }
    *norm = sqrt(norm2);
    return NSD_OK;
}

nsd_status nsd_solver_run(nsd_solver *solver)
{
    const double start = nsd_now();
    nsd_solve_info *info = &solver->info;
    double source_norm, residual2;
    *info = (nsd_solve_info){.true_residual = NAN, .method = solver->options.method};
    NSD_TRY(measure_source(solver, &source_norm));
    NSD_TRY(nsd_wilson_reduce(&solver->precise, solver->b, solver->krylov.b));
    const nsd_status verdict =
        nsd_krylov_solve(&solver->krylov, &solver->options, source_norm, info);
    if (verdict != NSD_OK && verdict != NSD_NOT_CONVERGED)
        return verdict;

    NSD_TRY(nsd_dslash_finish(solver->krylov.fast->dslash));
    NSD_TRY(nsd_wilson_complete(&solver->precise, solver->b, solver->x));
    NSD_TRY(nsd_wilson_residual(&solver->precise, solver->b, solver->x, solver->krylov.true_r,
                                &residual2));
    info->true_residual = sqrt(residual2) / source_norm;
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
    return nsd_volume(solver->precise.dslash->geometry.local.extent) * NSD_SPINOR_REALS;
}

typedef struct {
    nsd_host_array array;
    double largest[NSD_MAX_WORKERS];
} scan;

static nsd_status scan_range(void *context, size_t begin, size_t end, unsigned worker)
{
    scan *job = context;
    const double *wide = job->array.reals;
    const float *narrow = job->array.reals;
    double largest = 0;
    for (size_t i = begin; i < end; i++) {
        const double size = fabs(job->array.precision == NSD_DOUBLE ? wide[i] : narrow[i]);
        if (!(size <= largest))
            largest = isnan(size) ? INFINITY : size;
    }
    job->largest[worker] = largest;
    return NSD_OK;
}

/* Collective. Infinite if a number is not finite. */
static nsd_status find_largest(const nsd_solver *solver, nsd_host_array array, double *largest)
{
    scan job = {array, {0}};
    NSD_TRY(nsd_parallel_for(reals_in_box(solver), 1 << 18, scan_range, &job));
    *largest = 0;
    for (int worker = 0; worker < NSD_MAX_WORKERS; worker++)
        *largest = fmax(*largest, job.largest[worker]);
    return nsd_comm_max(solver->precise.dslash->geometry.comm, largest, 1);
}

static nsd_status check_arrays(const void *x, nsd_host_array b)
{
    NSD_REQUIRE(x && b.reals, NSD_BAD_ARGUMENT, "the source or the solution is NULL");
    NSD_REQUIRE((unsigned)b.order < NSD_ORDER_ONE_PARITY && (unsigned)b.precision <= NSD_DOUBLE,
                NSD_BAD_ARGUMENT, "a solve takes both parities, in a known order and precision");
    return NSD_OK;
}

static nsd_status solve_scaled(nsd_solver *solver, nsd_host_array x, nsd_host_array b)
{
    for (int parity = NSD_EVEN; parity <= NSD_ODD; parity++)
        NSD_TRY(nsd_spinor_copy(solver->b[parity], NSD_TO_DEVICE, b));
    const nsd_status verdict = nsd_solver_run(solver);
    if (verdict != NSD_OK && verdict != NSD_NOT_CONVERGED)
        return verdict;
    double largest;
    for (int parity = NSD_EVEN; parity <= NSD_ODD; parity++)
        NSD_TRY(nsd_spinor_copy(solver->x[parity], NSD_FROM_DEVICE, x));
    NSD_TRY(find_largest(solver, x, &largest));
    NSD_REQUIRE(verdict != NSD_OK || isfinite(largest), NSD_BAD_DATA,
                "the solution overflows the array's precision: scale the source down");
    NSD_REQUIRE(verdict != NSD_OK || largest >= (x.precision == NSD_DOUBLE ? DBL_MIN : FLT_MIN),
                NSD_BAD_DATA, "the solution underflows the array's precision: scale the source up");
    return verdict;
}

nsd_status nsd_solve(nsd_solver *solver, void *x, const void *b, nsd_order order,
                     nsd_precision precision)
{
    NSD_REQUIRE_GIVEN(solver);
    nsd_host_array source = {(void *)b, order, precision, 0};
    double largest;
    solver->info = (nsd_solve_info){.true_residual = NAN, .method = solver->options.method};
    NSD_TRY(nsd_agreed(solver->precise.dslash->geometry.comm, check_arrays(x, source)));
    NSD_TRY(find_largest(solver, source, &largest));
    NSD_REQUIRE(isfinite(largest), NSD_BAD_DATA, "the source holds a NaN or an infinity");
    if (largest == 0) {
        memset(x, 0, reals_in_box(solver) * nsd_real_bytes(precision));
        solver->info.true_residual = 0;
        return NSD_OK;
    }
    source.exponent = SOURCE_EXPONENT - ilogb(largest);
    return solve_scaled(solver, (nsd_host_array){x, order, precision, source.exponent}, source);
}
