#include "host/lattice/solver/solver.h"

#include "host/lattice/gauge/gauge.h"
#include "host/lattice/multigrid/settings.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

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
    NSD_REQUIRE((unsigned)options->method <= NSD_METHOD_MULTIGRID &&
                    (unsigned)options->precision <= NSD_ITERATE_HALF &&
                    (unsigned)options->blas <= NSD_BLAS_CLBLAST,
                NSD_BAD_ARGUMENT, "the method, precision or BLAS is not a known one");
    NSD_REQUIRE(options->precision != NSD_ITERATE_HALF || options->blas != NSD_BLAS_CLBLAST,
                NSD_BAD_ARGUMENT, "CLBlast cannot work on fields in half precision");
    NSD_REQUIRE(options->precision != NSD_ITERATE_DOUBLE || device->info.fp64, NSD_UNSUPPORTED,
                "%s has no double precision to iterate in: use mixed precision", device->info.name);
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
    double needs_single = !device->traits.bandwidth_bound || options->blas == NSD_BLAS_CLBLAST;
    NSD_TRY(nsd_comm_max(comm, &needs_single, 1));
    if (options->precision == NSD_ITERATE_MIXED)
        options->precision = needs_single > 0 ? NSD_ITERATE_SINGLE : NSD_ITERATE_HALF;
    return NSD_OK;
}

/* The sloppy operator is made first, so that the decomposition is tuned for it. */
static nsd_status create_operators(nsd_solver *solver, nsd_device *device, const nsd_gauge *gauge,
                                   nsd_dslash_plan plan)
{
    static const nsd_precision precisions[] = {[NSD_ITERATE_DOUBLE] = NSD_DOUBLE,
                                               [NSD_ITERATE_SINGLE] = NSD_SINGLE,
                                               [NSD_ITERATE_HALF] = NSD_HALF};
    NSD_TRY(settle_precision(device, gauge->geometry.comm, &solver->options));
    double lacks_fp64 = !device->info.fp64;
    NSD_TRY(nsd_comm_max(gauge->geometry.comm, &lacks_fp64, 1));
    const nsd_solver_options *options = &solver->options;
    const nsd_precision precise = lacks_fp64 > 0 ? NSD_SINGLE : NSD_DOUBLE;
    const nsd_precision sloppy = plan.options.precision = precisions[options->precision];
    nsd_field_strength *strength = &solver->strength;
    strength->precision = precise;
    if (sloppy != precise) {
        NSD_TRY(nsd_wilson_create(device, gauge, options, plan, sloppy, false, strength,
                                  &solver->sloppy));
        plan.decomposition = solver->sloppy.dslash->decomposition;
    }
    plan.options.precision = precise;
    NSD_TRY(
        nsd_wilson_create(device, gauge, options, plan, sloppy, true, strength, &solver->precise));
    if (precise == NSD_DOUBLE)
        return NSD_OK;
    return nsd_refinement_create(gauge, &solver->precise.dslash->options, options->kappa,
                                 options->csw, &solver->refinement);
}

static const nsd_wilson *iterated_operator(const nsd_solver *solver)
{
    return solver->sloppy.dslash ? &solver->sloppy : &solver->precise;
}

/* The rescue's own vectors are created only if it is needed. */
static nsd_status create_system(nsd_solver *solver)
{
    const nsd_vectors *precise = &solver->precise.vectors;
    for (nsd_parity parity = NSD_EVEN; parity <= NSD_ODD; parity++) {
        NSD_TRY(nsd_vectors_new_field(precise, parity, &solver->b[parity]));
        NSD_TRY(nsd_vectors_new_field(precise, parity, &solver->x[parity]));
    }
    nsd_linear_system *system = &solver->krylov.system;
    *system = (nsd_linear_system){.precise = &solver->precise.schur,
                                  .sloppy = &iterated_operator(solver)->schur,
                                  .x = solver->x[NSD_EVEN],
                                  .source2 = solver->source2};
    NSD_TRY(nsd_vectors_new_field(precise, NSD_EVEN, &system->b));
    NSD_TRY(nsd_vectors_new_field(precise, NSD_EVEN, &system->true_r));
    solver->rescue.system = *system;
    solver->rescue.system.sloppy = system->precise;
    if (solver->options.csw != 0) {
        system->scaling = solver->rescue.system.scaling = &solver->precise.scaling;
        system->scaled = &iterated_operator(solver)->symmetric;
        solver->rescue.system.scaled = &solver->precise.symmetric;
    }
    if (solver->options.method == NSD_METHOD_MULTIGRID)
        return NSD_OK;
    return nsd_krylov_use(&solver->krylov, nsd_first_method(solver->options.method));
}

static nsd_status take_multigrid_options(nsd_solver *solver)
{
    nsd_multigrid_options *options = &solver->gcr.options;
    NSD_TRY(nsd_take_options(options, sizeof *options, solver->options.multigrid));
    options->size = sizeof *options;
    solver->options.multigrid = NULL;
    return nsd_check_multigrid_options(options);
}

/* About the iterations of BiCGStab that multigrid's set-up costs. Fewer right-hand sides make the
 * set-up longer, but then more solves are likely to follow. */
static unsigned trial_iterations(const nsd_solver *solver)
{
    const size_t min_sites = 4096, iterations = 6000 / nsd_solver_rhs(solver);
    if (solver->options.method != NSD_METHOD_AUTO ||
        nsd_volume(nsd_solver_geometry(solver)->extent) < min_sites)
        return 0;
    return (unsigned)nsd_min(nsd_max(iterations, 500), 2000);
}

/* Where multigrid was asked for, a lattice or a memory that rules it out is refused at once.
 * Settings that do not fit the lattice always are. */
static nsd_status offer_multigrid(nsd_solver *solver)
{
    nsd_gcr_solver *gcr = &solver->gcr;
    gcr->krylov.system = solver->rescue.system;
    solver->trial_iterations = trial_iterations(solver);
    gcr->precise = &solver->precise;
    gcr->sloppy = solver->sloppy.dslash ? &solver->sloppy : &solver->precise;
    if (solver->options.method == NSD_METHOD_MULTIGRID)
        return nsd_gcr_allocate(gcr);
    nsd_multigrid_options settled = gcr->options;
    const nsd_status status = nsd_settle_multigrid(gcr->precise->vectors.decomposition, &settled);
    return status == NSD_BAD_ARGUMENT ? status : NSD_OK;
}

static nsd_status set_up(nsd_solver *solver, nsd_device *device, const nsd_gauge *gauge,
                         const nsd_solver_options *options)
{
    nsd_dslash_plan plan = {0};
    NSD_TRY(
        nsd_agreed(gauge->geometry.comm, take_options(device, options, &solver->options, &plan)));
    NSD_TRY(nsd_agreed(gauge->geometry.comm, take_multigrid_options(solver)));
    NSD_TRY(create_operators(solver, device, gauge, plan));
    NSD_TRY(create_system(solver));
    return offer_multigrid(solver);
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
        nsd_field_destroy(solver->b[parity]);
        nsd_field_destroy(solver->x[parity]);
    }
    nsd_gcr_release(&solver->gcr);
    nsd_krylov_release(&solver->krylov);
    nsd_krylov_release(&solver->rescue);
    nsd_field_destroy(solver->krylov.system.b);
    nsd_field_destroy(solver->krylov.system.true_r);
    nsd_refinement_release(&solver->refinement);
    nsd_wilson_release(&solver->precise);
    nsd_wilson_release(&solver->sloppy);
    nsd_field_strength_release(&solver->strength);
    free(solver);
}

const nsd_solve_info *nsd_solver_get_info(const nsd_solver *solver)
{
    return &solver->record.all;
}

const nsd_solve_info *nsd_solver_get_rhs_info(const nsd_solver *solver, unsigned rhs)
{
    return rhs < nsd_solver_rhs(solver) ? &solver->record.each[rhs] : NULL;
}

const nsd_dslash_info *nsd_solver_get_dslash_info(const nsd_solver *solver)
{
    return &iterated_operator(solver)->dslash->info;
}

const nsd_multigrid_options *nsd_solver_get_multigrid(const nsd_solver *solver)
{
    return solver->gcr.multigrid ? &solver->gcr.multigrid->options : NULL;
}
