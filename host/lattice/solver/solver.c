#include "host/lattice/solver/solver.h"

#include "partition/comm.h"

#include <math.h>
#include <stdlib.h>

double nsd_kappa_from_mass(double mass)
{
    return 1 / (2 * (4 + mass));
}

static nsd_status check_options(const nsd_device *device, const nsd_solver_options *options)
{
    NSD_REQUIRE(isfinite(options->kappa) && options->kappa != 0 && isfinite(options->csw),
                NSD_BAD_ARGUMENT,
                "kappa must be finite and not 0, and csw finite: they are %g and %g",
                options->kappa, options->csw);
    NSD_REQUIRE(options->tolerance >= 0 && options->tolerance < 1, NSD_BAD_ARGUMENT,
                "the tolerance must be between 0 and 1, not %g", options->tolerance);
    NSD_REQUIRE((unsigned)options->method <= NSD_METHOD_BICGSTAB &&
                    (unsigned)options->precision <= NSD_ITERATE_HALF &&
                    (unsigned)options->blas <= NSD_BLAS_CLBLAST,
                NSD_BAD_ARGUMENT, "the method, precision or BLAS is not a known one");
    NSD_REQUIRE(options->precision != NSD_ITERATE_HALF || options->blas != NSD_BLAS_CLBLAST,
                NSD_BAD_ARGUMENT, "CLBlast cannot work on fields in half precision");
    NSD_REQUIRE(nsd_device_get_info(device)->fp64, NSD_UNSUPPORTED,
                "%s has no double precision, which the solver needs",
                nsd_device_get_info(device)->name);
    return NSD_OK;
}

static nsd_status plan_for_clblast(nsd_dslash_options *dslash)
{
    NSD_REQUIRE(dslash->placement != NSD_PLACE_SIDES && dslash->layout != NSD_LAYOUT_LANES,
                NSD_BAD_ARGUMENT, "CLBlast works on unplaced tiles, not by side or in lanes");
    dslash->layout = NSD_LAYOUT_TILES;
    if (dslash->placement == NSD_PLACE_AUTO)
        dslash->placement = NSD_PLACE_OFF;
    return NSD_OK;
}

static nsd_status take_options(const nsd_device *device, const nsd_solver_options *given,
                               nsd_solver_options *options, nsd_dslash_plan *plan)
{
    NSD_TRY(nsd_take_options(options, sizeof *options, given));
    NSD_TRY(nsd_take_options(&plan->options, sizeof plan->options, options->dslash));
    NSD_TRY(check_options(device, options));
    options->dslash = NULL;
    if (options->tolerance == 0)
        options->tolerance = 1e-12;
    if (options->max_iterations == 0)
        options->max_iterations = 10000;
    plan->stays_unplaced = options->blas == NSD_BLAS_CLBLAST;
    return plan->stays_unplaced ? plan_for_clblast(&plan->options) : NSD_OK;
}

/* Collective. Half precision trades arithmetic for traffic, which pays only on a GPU. */
static nsd_status settle_precision(const nsd_device *device, const nsd_comm *comm,
                                   nsd_solver_options *options)
{
    double needs_single =
        nsd_device_get_info(device)->type != NSD_DEVICE_GPU || options->blas == NSD_BLAS_CLBLAST;
    NSD_TRY(nsd_comm_max(comm, &needs_single, 1));
    if (options->precision == NSD_ITERATE_MIXED)
        options->precision = needs_single > 0 ? NSD_ITERATE_SINGLE : NSD_ITERATE_HALF;
    return NSD_OK;
}

/* The fast operator is made first, so that the layout and the placement are chosen for it. */
static nsd_status create_operators(nsd_solver *solver, nsd_device *device, const nsd_gauge *gauge,
                                   const nsd_padded_gauge *padded, nsd_dslash_plan plan)
{
    NSD_TRY(settle_precision(device, gauge->geometry.comm, &solver->options));
    const bool mixed = solver->options.precision != NSD_ITERATE_DOUBLE;
    solver->krylov.precise = &solver->precise;
    solver->krylov.fast = mixed ? &solver->fast : &solver->precise;
    plan.options.precision = solver->options.precision == NSD_ITERATE_HALF ? NSD_HALF : NSD_SINGLE;
    if (mixed)
        NSD_TRY(nsd_wilson_create(device, gauge, padded, &solver->options, plan, &solver->fast));
    plan.options.precision = NSD_DOUBLE;
    plan.twin = solver->fast.dslash;
    return nsd_wilson_create(device, gauge, padded, &solver->options, plan, &solver->precise);
}

static nsd_status create_work_vectors(nsd_krylov *k, nsd_method method)
{
    for (int i = 0; i < (method == NSD_METHOD_CG ? NSD_V : NSD_WORK_VECTORS); i++) {
        const nsd_wilson *owner = i == NSD_CORRECTION ? nsd_krylov_corrector(k) : k->fast;
        if (!k->work[i])
            NSD_TRY(nsd_spinor_create(owner->dslash, NSD_EVEN, &k->work[i]));
    }
    return NSD_OK;
}

nsd_status nsd_solver_prepare_rescue(nsd_solver *solver)
{
    const nsd_krylov *k = &solver->krylov;
    if (!solver->rescue.precise)
        solver->rescue =
            (nsd_krylov){k->precise, k->precise, k->b, k->x, k->true_r, .source2 = k->source2};
    return create_work_vectors(&solver->rescue, solver->options.method);
}

static nsd_status create_spinors(nsd_solver *solver)
{
    nsd_krylov *k = &solver->krylov;
    nsd_dslash *precise = solver->precise.dslash;
    for (nsd_parity parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        NSD_TRY(nsd_spinor_create(precise, parity, &solver->b[parity]));
        NSD_TRY(nsd_spinor_create(precise, parity, &solver->x[parity]));
    }
    k->x = solver->x[NSD_EVEN];
    NSD_TRY(nsd_spinor_create(precise, NSD_EVEN, &k->b));
    NSD_TRY(nsd_spinor_create(precise, NSD_EVEN, &k->true_r));
    k->source2 = solver->source2;
    return create_work_vectors(k, solver->options.method);
}

static nsd_status set_up(nsd_solver *solver, nsd_device *device, const nsd_gauge *gauge,
                         const nsd_solver_options *options)
{
    nsd_dslash_plan plan = {0};
    nsd_padded_gauge padded = {0};
    NSD_TRY(
        nsd_agreed(gauge->geometry.comm, take_options(device, options, &solver->options, &plan)));
    const bool has_clover = solver->options.csw != 0;
    nsd_status status = has_clover ? nsd_pad_gauge(gauge, &padded) : NSD_OK;
    if (status == NSD_OK)
        status = create_operators(solver, device, gauge, has_clover ? &padded : NULL, plan);
    free(padded.links);
    return status == NSD_OK ? create_spinors(solver) : status;
}

static nsd_status allocate(nsd_solver **solver)
{
    *solver = calloc(1, sizeof **solver);
    NSD_REQUIRE_MEMORY(*solver);
    return NSD_OK;
}

nsd_status nsd_solver_create(nsd_device *device, const nsd_gauge *gauge,
                             const nsd_solver_options *options, nsd_solver **solver)
{
    NSD_REQUIRE_GIVEN(solver);
    *solver = NULL;
    NSD_REQUIRE_GIVEN(device && gauge);
    nsd_status status = nsd_agreed(gauge->geometry.comm, allocate(solver));
    if (status == NSD_OK)
        status = set_up(*solver, device, gauge, options);
    if (status != NSD_OK) {
        nsd_solver_destroy(*solver);
        *solver = NULL;
    }
    return status;
}

void nsd_solver_destroy(nsd_solver *solver)
{
    if (!solver)
        return;
    for (int parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        nsd_spinor_destroy(solver->b[parity]);
        nsd_spinor_destroy(solver->x[parity]);
    }
    for (int i = 0; i < NSD_WORK_VECTORS; i++) {
        nsd_spinor_destroy(solver->krylov.work[i]);
        nsd_spinor_destroy(solver->rescue.work[i]);
    }
    nsd_spinor_destroy(solver->krylov.b);
    nsd_spinor_destroy(solver->krylov.true_r);
    nsd_wilson_release(&solver->precise);
    nsd_wilson_release(&solver->fast);
    free(solver);
}

const nsd_solve_info *nsd_solver_get_info(const nsd_solver *solver)
{
    return &solver->info;
}

const nsd_dslash_info *nsd_solver_get_dslash_info(const nsd_solver *solver)
{
    return &solver->krylov.fast->dslash->info;
}
