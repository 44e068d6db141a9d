/* The calls on a caller's arrays: a solve, and a product with M. */
#include "host/lattice/field/spinor.h"
#include "host/lattice/solver/solver.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <float.h>
#include <math.h>
#include <string.h>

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

/* Collective. The largest magnitude in each right-hand side, and after them the largest of all.
 * Infinite if a number is not finite. */
static nsd_status find_largest(const nsd_solver *solver, nsd_host_array array,
                               double largest[NSD_MAX_RHS + 1])
{
    const unsigned count = nsd_solver_rhs(solver);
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

static nsd_status check_arrays(const void *out, nsd_host_array in)
{
    NSD_REQUIRE(out && in.reals, NSD_BAD_ARGUMENT, "the source or the solution is NULL");
    NSD_REQUIRE((unsigned)in.order < NSD_ORDER_ONE_PARITY && (unsigned)in.precision <= NSD_DOUBLE,
                NSD_BAD_ARGUMENT, "a solver takes both parities, in a known order and precision");
    return NSD_OK;
}

/* Collective. Also gives the largest magnitudes, as find_largest() does. */
static nsd_status check_input(const nsd_solver *solver, const void *out, nsd_host_array in,
                              const char *name, double largest[NSD_MAX_RHS + 1])
{
    NSD_TRY(nsd_agreed(nsd_solver_geometry(solver)->comm, check_arrays(out, in)));
    NSD_TRY(nsd_solver_require_links(solver));
    NSD_TRY(find_largest(solver, in, largest));
    NSD_REQUIRE(isfinite(largest[nsd_solver_rhs(solver)]), NSD_BAD_DATA,
                "%s holds a NaN or an infinity", name);
    return NSD_OK;
}

/* Collective. */
static nsd_status check_range(const nsd_solver *solver, nsd_host_array x)
{
    const double least = x.precision == NSD_DOUBLE ? DBL_MIN : FLT_MIN;
    double largest[NSD_MAX_RHS + 1];
    NSD_TRY(find_largest(solver, x, largest));
    NSD_REQUIRE(isfinite(largest[nsd_solver_rhs(solver)]), NSD_BAD_DATA,
                "the solution overflows the array's precision: scale the source down");
    for (unsigned j = 0; j < nsd_solver_rhs(solver); j++)
        NSD_REQUIRE(largest[j] >= least || solver->source2[j] == 0, NSD_BAD_DATA,
                    "the solution underflows the array's precision: scale the source up");
    return NSD_OK;
}

static nsd_status copy_parities(nsd_field *const fields[2], nsd_direction direction,
                                nsd_host_array array)
{
    NSD_TRY(nsd_copy_spinors(fields[NSD_EVEN], direction, array));
    return nsd_copy_spinors(fields[NSD_ODD], direction, array);
}

/* The odd sites of x follow from the even ones, so a guess needs only those. */
static nsd_status solve_on_device(nsd_solver *solver, const nsd_solve_goal *goal, nsd_host_array x,
                                  nsd_host_array b, nsd_host_array guess)
{
    NSD_TRY(copy_parities(solver->b, NSD_TO_DEVICE, b));
    if (goal->has_guess)
        NSD_TRY(nsd_copy_spinors(solver->x[NSD_EVEN], NSD_TO_DEVICE, guess));
    const nsd_status verdict = nsd_solver_run_to(solver, goal);
    if (verdict == NSD_OK || verdict == NSD_NOT_CONVERGED)
        NSD_TRY(copy_parities(solver->x, NSD_FROM_DEVICE, x));
    return verdict;
}

static nsd_status take_options(const nsd_solve_options *given, nsd_solve_goal *goal,
                               nsd_host_array *guess)
{
    nsd_solve_options options;
    NSD_TRY(nsd_take_options(&options, sizeof options, given));
    NSD_REQUIRE(options.tolerance >= 0 && options.tolerance < 1, NSD_BAD_ARGUMENT,
                "the tolerance must be between 0 and 1, not %g", options.tolerance);
    for (unsigned j = 0; options.tolerance > 0 && j < NSD_MAX_RHS; j++)
        goal->tolerance[j] = options.tolerance;
    if (options.max_iterations > 0)
        goal->max_iterations = options.max_iterations;
    goal->has_guess = options.guess != NULL;
    guess->reals = (void *)options.guess;
    return NSD_OK;
}

nsd_status nsd_solve_with(nsd_solver *solver, void *x, const void *b, nsd_order order,
                          nsd_precision precision, const nsd_solve_options *options)
{
    NSD_REQUIRE_GIVEN(solver);
    int exponents[NSD_MAX_RHS];
    const nsd_host_array source = {(void *)b, order, precision, exponents};
    const nsd_host_array solution = {x, order, precision, exponents};
    nsd_host_array guess = source;
    nsd_solve_goal goal = nsd_solver_goal(solver);
    double largest[NSD_MAX_RHS + 1];
    nsd_solver_clear_record(solver, NAN);
    NSD_TRY(nsd_agreed(nsd_solver_geometry(solver)->comm, take_options(options, &goal, &guess)));
    if (goal.has_guess)
        NSD_TRY(check_input(solver, x, guess, "the guess", largest));
    NSD_TRY(check_input(solver, x, source, "the source", largest));
    if (largest[nsd_solver_rhs(solver)] == 0) {
        memset(x, 0, nsd_solver_rhs(solver) * reals_in_box(solver) * nsd_real_bytes(precision));
        nsd_solver_clear_record(solver, 0);
        return NSD_OK;
    }
    for (unsigned j = 0; j < nsd_solver_rhs(solver); j++)
        exponents[j] = largest[j] > 0 ? NSD_SOURCE_EXPONENT - ilogb(largest[j]) : 0;
    NSD_TRY(nsd_solver_is_on_device(solver)
                ? solve_on_device(solver, &goal, solution, source, guess)
                : nsd_solve_by_refinement(solver, &goal, solution, source, guess));
    return check_range(solver, solution);
}

nsd_status nsd_solve(nsd_solver *solver, void *x, const void *b, nsd_order order,
                     nsd_precision precision)
{
    return nsd_solve_with(solver, x, b, order, precision, NULL);
}

static nsd_status apply_on_device(nsd_solver *solver, nsd_host_array out, nsd_host_array in,
                                  bool dagger)
{
    NSD_TRY(copy_parities(solver->x, NSD_TO_DEVICE, in));
    NSD_TRY(nsd_wilson_apply(&solver->precise, solver->b, solver->x, dagger));
    return copy_parities(solver->b, NSD_FROM_DEVICE, out);
}

nsd_status nsd_solver_apply(nsd_solver *solver, void *out, const void *in, nsd_order order,
                            nsd_precision precision, bool dagger)
{
    NSD_REQUIRE_GIVEN(solver);
    const nsd_host_array from = {(void *)in, order, precision, NULL};
    const nsd_host_array to = {out, order, precision, NULL};
    double largest[NSD_MAX_RHS + 1];
    NSD_TRY(check_input(solver, out, from, "the input", largest));
    NSD_TRY(nsd_solver_is_on_device(solver)
                ? apply_on_device(solver, to, from, dagger)
                : nsd_refinement_apply(&solver->refinement, to, from, dagger));
    NSD_TRY(find_largest(solver, to, largest));
    NSD_REQUIRE(isfinite(largest[nsd_solver_rhs(solver)]), NSD_BAD_DATA,
                "the product overflows the array's precision: scale the input down");
    return NSD_OK;
}
