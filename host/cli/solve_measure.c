/* Runs the solves of one configuration, with their progress line and their records. */
#include "host/cli/gauge_source.h"
#include "host/cli/progress.h"
#include "host/cli/solve.h"
#include "host/lattice/grid/geometry.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A full history drops every other point, and from then on keeps half as many. */
static void add_to_history(solve_history *history, unsigned iteration, double residual)
{
    if (history->count > 1 &&
        history->iteration[history->count - 1] - history->iteration[history->count - 2] <
            history->stride)
        history->count--;
    if (history->count == SOLVE_MAX_HISTORY) {
        history->count /= 2;
        history->stride *= 2;
        for (unsigned i = 0; i < history->count; i++) {
            history->iteration[i] = history->iteration[2 * i];
            history->residual[i] = history->residual[2 * i];
        }
    }
    history->iteration[history->count] = iteration;
    history->residual[history->count++] = residual;
}

typedef struct {
    char chars[32];
} batch_label;

static batch_label label_of(const solve_session *job)
{
    batch_label label;
    if (job->batch == 1)
        snprintf(label.chars, sizeof label.chars, "solve %u of %d", job->column + 1,
                 NSD_PROPAGATOR_COLUMNS);
    else
        snprintf(label.chars, sizeof label.chars, "solves %u-%u of %d", job->column + 1,
                 job->column + job->batch, NSD_PROPAGATOR_COLUMNS);
    return label;
}

/* `share` is how much of the current batch is done. */
static void show_progress(const solve_session *job, const char *doing, double share)
{
    const solve_request *request = job->request;
    const unsigned index = job->outcome->index, count = request->configuration_count;
    char which[48] = "", kappa[48] = "", line[208];
    if (count > 1)
        snprintf(which, sizeof which, "configuration %u of %u, ", index + 1, count);
    if (request->kappa_count > 1)
        snprintf(kappa, sizeof kappa, "kappa %g, ", request->solver.kappa);
    snprintf(line, sizeof line, "%s%s%s: %s", which, kappa, label_of(job).chars, doing);
    const double of_kappa = (job->column + share * job->batch) / NSD_PROPAGATOR_COLUMNS;
    cli_progress(line, (index + (request->kappa_index + of_kappa) / request->kappa_count) / count);
}

static void on_iteration(void *context, unsigned iteration, double residual)
{
    solve_session *job = context;
    char doing[64];
    add_to_history(&job->history, iteration, residual);
    snprintf(doing, sizeof doing, "iteration %u, residual %.1e", iteration, residual);
    const double share = log(residual) / log(job->request->solver.tolerance);
    show_progress(job, doing, fmin(fmax(share, 0), 1));
}

static size_t sites_of(const solve_session *job)
{
    return nsd_volume(job->gauge.local.extent);
}

/* Collective. The largest batch whose fields take at most half of every rank's device. */
static nsd_status choose_batch(solve_session *job)
{
    /* Upper bounds, which include a clover term and the vectors for finishing in double precision.
     */
    const double bytes_per_site = 3200, bytes_per_column = 2100;
    const double memory = (double)nsd_device_get_info(job->run->device)->memory_bytes;
    const double room_per_site = memory / 2 / (double)sites_of(job) - bytes_per_site;
    /* Negated, so that the maximum over the ranks gives the least. */
    double negative_fit = -room_per_site / bytes_per_column;
    NSD_TRY(nsd_comm_max(job->run->comm, &negative_fit, 1));
    const double columns_that_fit = -negative_fit;
    job->batch = job->request->solver.blas == NSD_BLAS_CLBLAST ? 1 : NSD_PROPAGATOR_COLUMNS;
    while (job->batch > 1 &&
           (job->batch > columns_that_fit || NSD_PROPAGATOR_COLUMNS % job->batch != 0))
        job->batch--;
    return NSD_OK;
}

static void drop_solver(solve_session *job)
{
    nsd_solver_destroy(job->solver);
    job->solver = NULL;
}

static nsd_status create_solver(solve_session *job, const nsd_gauge *gauge)
{
    nsd_solver_options options = job->request->solver;
    nsd_dslash_options dslash = job->request->shared.dslash;
    options.dslash = &dslash;
    options.multigrid = &job->request->multigrid;
    options.progress = on_iteration;
    options.progress_context = job;
    drop_solver(job);
    job->batch = dslash.rhs;
    if (job->batch == 0)
        NSD_TRY(choose_batch(job));
    dslash.rhs = job->batch;
    NSD_TRY(nsd_solver_create(job->run->device, gauge, &options, &job->solver));
    cli_note_fallbacks(job->run, options.dslash, nsd_solver_get_dslash_info(job->solver),
                       &job->gauge);
    return NSD_OK;
}

static nsd_status take_kappa(const solve_session *job)
{
    return nsd_solver_set_kappa(job->solver, job->request->solver.kappa);
}

/* The solver refuses another lattice, and links that need more reals than it stores. */
static nsd_status take_gauge(solve_session *job, const nsd_gauge *gauge)
{
    NSD_TRY(solve_check_source(job->request, nsd_gauge_get_info(gauge)->extent));
    job->gauge = *nsd_gauge_get_info(gauge);
    job->loaded = job->outcome->index;
    cli_progress("preparing the operator", -1);
    if (!job->solver || nsd_solver_set_gauge(job->solver, gauge) != NSD_OK)
        return create_solver(job, gauge);
    return job->request->kappa_count > 1 ? take_kappa(job) : NSD_OK;
}

static nsd_status load_operator(solve_session *job)
{
    const unsigned index = job->outcome->index;
    if (job->solver && job->loaded == index)
        return take_kappa(job);
    const nsd_lattice lattice = solve_lattice_for(job->request, index);
    const double start = nsd_now();
    nsd_gauge *gauge;
    NSD_TRY(cli_load_gauge(job->run, job->request->configurations[index], &lattice, &gauge));
    job->outcome->load_seconds = nsd_now() - start;
    const nsd_status status = take_gauge(job, gauge);
    nsd_gauge_destroy(gauge);
    return status;
}

static nsd_status prepare_operator(solve_session *job)
{
    solve_outcome *outcome = job->outcome;
    const double start = nsd_now();
    NSD_TRY(load_operator(job));
    outcome->operator_seconds = nsd_now() - start - outcome->load_seconds;
    outcome->gauge = job->gauge;
    outcome->dslash = *nsd_solver_get_dslash_info(job->solver);
    outcome->dslash.placement_note = NULL;
    return NSD_OK;
}

static void keep_record(const solve_session *job)
{
    solve_outcome *outcome = job->outcome;
    const nsd_solve_info *info = nsd_solver_get_info(job->solver);
    bool longest = true;
    for (unsigned column = 0; column < job->column; column++)
        longest &= info->iterations > outcome->solves[column].iterations;
    for (unsigned j = 0; j < job->batch; j++)
        outcome->solves[job->column + j] = *nsd_solver_get_rhs_info(job->solver, j);
    if (nsd_solver_get_multigrid(job->solver))
        outcome->multigrid = *nsd_solver_get_multigrid(job->solver);
    if (longest)
        outcome->history = job->history;
}

static void begin_batch(solve_session *job, unsigned column)
{
    job->column = column;
    job->history = (solve_history){.stride = 1};
    if (column < NSD_PROPAGATOR_COLUMNS)
        show_progress(job, "starting", 0);
}

static void on_solved(void *context, unsigned first, unsigned count, const double *x,
                      const double *b)
{
    solve_session *job = context;
    const size_t reals = sites_of(job) * 2 * NSD_PROPAGATOR_COLUMNS;
    keep_record(job);
    for (unsigned j = 0; job->request->save && j < count; j++) {
        show_progress(job, "saving", 1);
        solve_save_column(&job->outcome->saving, first + j, x + j * reals, b + j * reals);
    }
    begin_batch(job, first + count);
}

static nsd_status allocate(double **correlator, size_t slices)
{
    *correlator = calloc(slices, sizeof **correlator);
    NSD_REQUIRE_MEMORY(*correlator);
    return NSD_OK;
}

static nsd_status measure(solve_session *job)
{
    const solve_request *request = job->request;
    solve_outcome *outcome = job->outcome;
    nsd_correlator_options options = {.size = sizeof options,
                                      .axis = (request->axis + NSD_ALONG_X) % NSD_AXES,
                                      .solved = on_solved,
                                      .context = job,
                                      .with_fields = request->save != NULL};
    memcpy(options.source, request->source, sizeof options.source);
    NSD_TRY(prepare_operator(job));
    const size_t slices = outcome->gauge.extent[request->axis];
    NSD_TRY(nsd_agreed(job->run->comm, allocate(&outcome->correlator, slices)));
    solve_save_begin(job->run, request, outcome);
    begin_batch(job, 0);
    const nsd_status status =
        nsd_pion_correlator(job->solver, &options, outcome->correlator, slices);
    NSD_REQUIRE(status == NSD_OK, status, "%s: %s", label_of(job).chars, nsd_last_error());
    solve_save_commit(&outcome->saving);
    return NSD_OK;
}

nsd_status solve_configuration(solve_session *session, solve_outcome *outcome)
{
    session->outcome = outcome;
    const nsd_status status = measure(session);
    session->outcome = NULL;
    solve_save_abandon(&outcome->saving);
    if (status != NSD_OK && status != NSD_NOT_CONVERGED)
        drop_solver(session);
    return status;
}
