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
    NSD_TRY(solver->refinement.dslash.gauge ? nsd_solve_by_refinement(solver, solution, source)
                                            : solve_on_device(solver, solution, source));
    return check_range(solver, solution);
}
