/* The solver's overhead over its Dslashes, and the gains of mixed precision and fused kernels.
 * The fields stay on the device, as they do between the iterations of a real solve. */
#include "bench/experiments/coarse_product.h"
#include "bench/experiments/dslash_subject.h"
#include "host/cli/output.h"
#include "host/lattice/field/spinor.h"
#include "host/lattice/solver/solver.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <nearside/correlator.h>
#include <nearside/heat_bath.h>

#include <math.h>
#include <stdio.h>

static const double tolerance = 1e-10, beta = 6.0;

enum {
    HOPS_PER_ITERATION = 4,
    STEPS_PER_START = 40,
    MAX_SLICES = 64
};

/* One way to solve. The method is set for each solve. */
typedef struct {
    nsd_iteration_precision precision;
    nsd_blas blas;
    unsigned rhs;
} solver_kind;

typedef struct {
    solver_kind kind;
    nsd_solver *solver;
} kept_solver;

/* The Wilson operator on a quenched field, which `steps` of the heat bath make from the unit one.
 */
typedef struct {
    nsd_lattice lattice;
    unsigned steps;
    double kappa;
} problem;

/* The two solvers of a row are kept for the next, which may want them too. */
typedef struct {
    bench_session *session;
    problem problem;
    nsd_gauge *gauge; /* made on first use */
    double pion_mass;
    kept_solver kept[2];
} bench;

/* A subject's context. */
typedef struct {
    nsd_solver *solver;
    nsd_method method;
    nsd_solve_info outcome;
} solve_job;

/* Collective. A GPU gets a moderately light quark, which takes a few hundred iterations. A CPU gets
 * a smaller lattice and a heavier quark, or it would take half an hour. */
static problem choose_problem(const bench_session *session)
{
    const unsigned on_a_gpu = 32, max_elsewhere = 16;
    problem chosen = {{.size = sizeof chosen.lattice, .comm = session->run->comm}, 200, 0.153};
    unsigned *extent = chosen.lattice.extent;
    bench_suitable_lattice(session, extent);
    if (extent[NSD_X] >= on_a_gpu)
        return chosen;
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        extent[axis] = (unsigned)nsd_min(extent[axis], max_elsewhere);
    chosen.steps = session->quick ? 10 : 50;
    chosen.kappa = session->quick ? 0.105 : 0.14;
    return chosen;
}

static nsd_status new_solver(const bench *all, solver_kind kind, nsd_solver **solver)
{
    const nsd_dslash_options dslash = {
        .size = sizeof dslash, .time_boundary = NSD_ANTIPERIODIC, .rhs = kind.rhs};
    const nsd_solver_options options = {.size = sizeof options,
                                        .kappa = all->problem.kappa,
                                        .dslash = &dslash,
                                        .precision = kind.precision,
                                        .blas = kind.blas,
                                        .tolerance = tolerance};
    return nsd_solver_create(all->session->run->device, all->gauge, &options, solver);
}

/* The effective mass of a point source, at three eighths of the lattice's length. */
static nsd_status measure_pion(bench *all)
{
    const unsigned slices = all->problem.lattice.extent[NSD_T], n = 3 * slices / 8;
    double c[MAX_SLICES];
    nsd_solver *solver;
    NSD_TRY(new_solver(all, (solver_kind){0}, &solver));
    const nsd_status status = nsd_pion_correlator(solver, NULL, c, nsd_min(slices, MAX_SLICES));
    nsd_solver_destroy(solver);
    if (status == NSD_OK)
        all->pion_mass = acosh((c[n - 1] + c[n + 1]) / (2 * c[n]));
    return status;
}

static nsd_status thermalize(bench *all)
{
    const nsd_heat_bath_options options = {
        .size = sizeof options, .beta = beta, .seed = 1, .steps = all->problem.steps};
    nsd_gauge *unit;
    nsd_status status = nsd_gauge_create_unit(&all->problem.lattice, &unit);
    if (status != NSD_OK)
        return status == NSD_BAD_ARGUMENT ? NSD_UNSUPPORTED : status;
    status = nsd_heat_bath(all->session->run->device, unit, &options, &all->gauge);
    nsd_gauge_destroy(unit);
    return status == NSD_OK ? measure_pion(all) : status;
}

static nsd_status create_solver(bench *all, solver_kind kind, nsd_solver **solver)
{
    if (!all->gauge)
        NSD_TRY(thermalize(all));
    NSD_TRY(new_solver(all, kind, solver));
    (*solver)->trial_iterations = 0; /* each row keeps to its method */
    NSD_TRY(nsd_randomize_spinors((*solver)->b[NSD_EVEN], 1));
    return nsd_randomize_spinors((*solver)->b[NSD_ODD], 1);
}

static void describe_problem(const bench *all, json_t *row)
{
    const nsd_gauge_info *info = nsd_gauge_get_info(all->gauge);
    json_object_update_new(row, json_pack("{s:o, s:f, s:f, s:f}", "lattice",
                                          json_extent(info->extent), "beta", beta, "plaquette",
                                          info->plaquette, "kappa", all->problem.kappa));
    json_set_figure(row, "pion_mass", all->pion_mass, "the correlator gives no effective mass");
}

static bool is_same_kind(solver_kind a, solver_kind b)
{
    return a.precision == b.precision && a.blas == b.blas && a.rhs == b.rhs;
}

static bool holds(const kept_solver *kept, solver_kind kind)
{
    return kept->solver && is_same_kind(kept->kind, kind);
}

static nsd_status keep_solver(bench *all, solver_kind kind, kept_solver *kept)
{
    if (holds(kept, kind))
        return NSD_OK;
    nsd_solver_destroy(kept->solver);
    *kept = (kept_solver){kind, NULL};
    return create_solver(all, kind, &kept->solver);
}

static nsd_status run_solves(void *context, size_t iterations)
{
    solve_job *job = context;
    job->solver->options.method = job->method;
    for (size_t i = 0; i < iterations; i++) {
        const nsd_status status = nsd_solver_run(job->solver);
        if (status != NSD_OK && status != NSD_NOT_CONVERGED)
            return status;
    }
    job->outcome = job->solver->record.all;
    return NSD_OK;
}

static nsd_status check_solve(void *context)
{
    const double residual = ((const solve_job *)context)->outcome.true_residual;
    NSD_REQUIRE(residual <= tolerance, NSD_BAD_DATA, "the true residual is %.1e", residual);
    return NSD_OK;
}

typedef struct {
    const char *name;
    nsd_method method;
    solver_kind kind;
} way;

static bench_subject solve_subject(const way *how, solve_job *job)
{
    bench_subject subject = {.context = job,
                             .run = run_solves,
                             .check = check_solve,
                             .work = (double)nsd_max(how->kind.rhs, 1),
                             .iterations = 1};
    snprintf(subject.name, sizeof subject.name, "%s", how->name);
    return subject;
}

typedef struct {
    const char *name;
    way subject, baseline;
} comparison;

/* Consecutive comparisons share a solver, which saves setting it up again. */
static const comparison comparisons[] = {
    {"solve/fused-vs-clblast",
     {"fused", NSD_METHOD_CG, {.precision = NSD_ITERATE_SINGLE}},
     {"CG on CLBlast", NSD_METHOD_CG, {NSD_ITERATE_SINGLE, NSD_BLAS_CLBLAST, 0}}},
    {"solve/mixed-vs-single",
     {"mixed", NSD_METHOD_CG, {0}},
     {"CG in single", NSD_METHOD_CG, {.precision = NSD_ITERATE_SINGLE}}},
    {"solve/mixed-vs-double",
     {"mixed", NSD_METHOD_CG, {0}},
     {"CG in double", NSD_METHOD_CG, {.precision = NSD_ITERATE_DOUBLE}}},
    {"solve/bicgstab-vs-cg", {"BiCGStab", NSD_METHOD_BICGSTAB, {0}}, {"CG", NSD_METHOD_CG, {0}}},
    {"solve/together-vs-alone",
     {"12 together", NSD_METHOD_BICGSTAB, {.rhs = 12}},
     {"one at a time", NSD_METHOD_BICGSTAB, {0}}},
};

static nsd_status require_fp64(const nsd_device *device)
{
    const nsd_device_info *info = nsd_device_get_info(device);
    NSD_REQUIRE(info->fp64, NSD_UNSUPPORTED,
                "%s has no double precision, so a solve cannot stay on it", info->name);
    return NSD_OK;
}

static nsd_status compare(bench *all, const comparison *c)
{
    kept_solver *kept = all->kept;
    const bool same_solver = is_same_kind(c->subject.kind, c->baseline.kind);
    if (holds(&kept[1], c->subject.kind) || (!same_solver && holds(&kept[0], c->baseline.kind))) {
        const kept_solver first = kept[0];
        kept[0] = kept[1];
        kept[1] = first;
    }
    const cli_run *run = all->session->run;
    nsd_status status = nsd_comm_agree(run->comm, require_fp64(run->device));
    if (status == NSD_OK)
        status = keep_solver(all, c->subject.kind, &kept[0]);
    if (status == NSD_OK && !same_solver)
        status = keep_solver(all, c->baseline.kind, &kept[1]);
    solve_job jobs[2] = {{.solver = kept[0].solver, .method = c->subject.method},
                         {.solver = kept[!same_solver].solver, .method = c->baseline.method}};
    bench_subject pair[2] = {solve_subject(&c->subject, &jobs[0]),
                             solve_subject(&c->baseline, &jobs[1])};
    NSD_TRY(bench_admit(all->session, &pair[0], status));
    pair[1].skipped = pair[0].skipped;
    NSD_TRY(bench_measure(all->session, c->name, pair, 2));

    json_t *row = bench_add_speedup(all->session, c->name, &pair[0], &pair[1]);
    if (pair[0].skipped || pair[1].skipped)
        return NSD_OK;
    describe_problem(all, row);
    json_object_update_new(row, json_pack("{s:f, s:f, s:i, s:i}", "seconds", pair[0].seconds,
                                          "baseline_seconds", pair[1].seconds, "iterations",
                                          (int)jobs[0].outcome.iterations, "baseline_iterations",
                                          (int)jobs[1].outcome.iterations));
    json_set_figure(row, "true_residual", jobs[0].outcome.true_residual, NULL);
    return NSD_OK;
}

/* Restarting CG before each sample keeps the residual from underflowing. */
static nsd_status restart_cg(void *context)
{
    return nsd_krylov_begin(&((nsd_solver *)context)->krylov, 0);
}

static nsd_status run_steps(void *context, size_t runs)
{
    nsd_solver *solver = context;
    for (size_t step = 0; step < runs * STEPS_PER_START; step++)
        NSD_TRY(nsd_krylov_step(&solver->krylov));
    return nsd_dslash_finish(solver->sloppy.dslash ? solver->sloppy.dslash
                                                   : solver->precise.dslash);
}

/* The running residual must have fallen, and must be the true one to single precision. */
static nsd_status check_iterations(void *context)
{
    nsd_krylov *k = &((nsd_solver *)context)->krylov;
    const double running = sqrt(k->r2[0]);
    NSD_TRY(nsd_krylov_update(k, 0));
    const double actual = sqrt(k->true_r2[0]);
    NSD_TRY(nsd_krylov_begin(k, 0));
    const double source = sqrt(k->r2[0]);
    NSD_REQUIRE(actual < 0.5 * source && fabs(actual - running) < 1e-5 * source, NSD_BAD_DATA,
                "CG's running residual is %.3e, but the true one is %.3e", running / source,
                actual / source);
    return NSD_OK;
}

static nsd_status set_up_iterations(bench *all, bench_subject pair[2])
{
    NSD_TRY(keep_solver(all, (solver_kind){.precision = NSD_ITERATE_SINGLE}, &all->kept[1]));
    nsd_solver *solver = all->kept[1].solver;
    pair[0] = (bench_subject){.context = solver,
                              .prepare = restart_cg,
                              .run = run_steps,
                              .check = check_iterations,
                              .iterations = 1};
    NSD_TRY(nsd_solver_prepare(solver));
    NSD_TRY(nsd_krylov_use(&solver->krylov, &nsd_cg));
    return bench_dslash_subject(all->session->run->device, all->gauge, NULL, &pair[1]);
}

static nsd_status measure_iteration(bench *all, const char *name, bench_subject pair[2])
{
    NSD_TRY(bench_admit(all->session, &pair[0], set_up_iterations(all, pair)));
    pair[1].skipped = pair[0].skipped;
    NSD_TRY(bench_measure(all->session, name, pair, 2));
    const bench_row cost = {.name = name,
                            .value = 1e6 * pair[0].seconds / STEPS_PER_START,
                            .reason = pair[0].reason,
                            .unit = "us",
                            .spread = hypot(pair[0].spread, pair[1].spread),
                            .baseline_name = "its four Dslashes alone",
                            .baseline_value = 1e6 * HOPS_PER_ITERATION * pair[1].seconds,
                            .verified = pair[0].verified && pair[1].verified,
                            .failure = pair[0].wrong   ? pair[0].reason
                                       : pair[1].wrong ? pair[1].reason
                                                       : NULL};
    json_t *row = bench_add_derived(all->session, &cost);
    json_set_figure(row, "cost", cost.value / cost.baseline_value, cost.reason);
    if (!pair[0].skipped)
        describe_problem(all, row);
    return NSD_OK;
}

static nsd_status run_solve(bench_session *session)
{
    static const char iteration_row[] = "solve/cg-iteration";
    bench all = {session, choose_problem(session), .pion_mass = NAN};
    bench_subject pair[2] = {0};
    nsd_status status =
        bench_wants(session, iteration_row) ? measure_iteration(&all, iteration_row, pair) : NSD_OK;
    bench_release(pair, 2);
    for (size_t i = 0; i < NSD_COUNT_OF(comparisons) && status == NSD_OK; i++)
        if (bench_wants(session, comparisons[i].name))
            status = compare(&all, &comparisons[i]);
    nsd_solver_destroy(all.kept[0].solver);
    nsd_solver_destroy(all.kept[1].solver);
    nsd_gauge_destroy(all.gauge);
    return status == NSD_OK ? bench_coarse_product(session) : status;
}

const bench_experiment solve_experiment = {
    .name = "solve",
    .run = run_solve,
    .headlines = {"solve/cg-iteration", "solve/mixed-vs-single", "solve/mixed-vs-double"},
    .references = {"solve/cg-iteration"},
};
