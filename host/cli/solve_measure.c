/* Runs the solves of one configuration, with their progress line and their records. */
#include "host/cli/gauge_source.h"
#include "host/cli/progress.h"
#include "host/cli/solve.h"
#include "host/lattice/grid/geometry.h"
#include "partition/comm/comm.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    cli_run *run;
    const solve_request *request;
    solve_outcome *outcome;
    nsd_solver *solver;
    unsigned column, batch; /* the first column of the current solve, and how many it has */
    solve_history history;  /* of the current solve */
} measurement;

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

static batch_label label_of(const measurement *job)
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
static void show_progress(const measurement *job, const char *doing, double share)
{
    const unsigned index = job->outcome->index, count = job->request->configuration_count;
    char which[48] = "", line[160];
    if (count > 1)
        snprintf(which, sizeof which, "configuration %u of %u, ", index + 1, count);
    snprintf(line, sizeof line, "%s%s: %s", which, label_of(job).chars, doing);
    cli_progress(line,
                 (index + (job->column + share * job->batch) / NSD_PROPAGATOR_COLUMNS) / count);
}

static void on_iteration(void *context, unsigned iteration, double residual)
{
    measurement *job = context;
    char doing[64];
    add_to_history(&job->history, iteration, residual);
    snprintf(doing, sizeof doing, "iteration %u, residual %.1e", iteration, residual);
    const double share = log(residual) / log(job->request->solver.tolerance);
    show_progress(job, doing, fmin(fmax(share, 0), 1));
}

static size_t sites_of(const measurement *job)
{
    return nsd_volume(job->outcome->gauge.local.extent);
}

/* Collective. The largest batch whose fields take at most half of every rank's device. */
static nsd_status choose_batch(measurement *job)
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

static nsd_status create_solver(measurement *job, const nsd_gauge *gauge)
{
    solve_outcome *outcome = job->outcome;
    nsd_solver_options options = job->request->solver;
    nsd_dslash_options dslash = job->request->shared.dslash;
    options.dslash = &dslash;
    options.progress = on_iteration;
    options.progress_context = job;
    outcome->gauge = *nsd_gauge_get_info(gauge);
    NSD_TRY(solve_check_source(job->request, outcome->gauge.extent));
    job->batch = dslash.rhs;
    if (job->batch == 0)
        NSD_TRY(choose_batch(job));
    dslash.rhs = job->batch;
    cli_progress("preparing the operator", -1);
    NSD_TRY(nsd_solver_create(job->run->device, gauge, &options, &job->solver));
    outcome->dslash = *nsd_solver_get_dslash_info(job->solver);
    cli_note_fallbacks(job->run, options.dslash, &outcome->dslash, &outcome->gauge);
    outcome->dslash.placement_note = NULL;
    return NSD_OK;
}

/* Frees the host's copy of the links before the spinors are allocated. */
static nsd_status load_operator(measurement *job)
{
    const unsigned index = job->outcome->index;
    const nsd_lattice lattice = solve_lattice_for(job->request, index);
    nsd_gauge *gauge;
    NSD_TRY(cli_load_gauge(job->run, job->request->configurations[index], &lattice, &gauge));
    const nsd_status status = create_solver(job, gauge);
    nsd_gauge_destroy(gauge);
    return status;
}

static void keep_record(const measurement *job)
{
    solve_outcome *outcome = job->outcome;
    const nsd_solve_info *info = nsd_solver_get_info(job->solver);
    bool longest = true;
    for (unsigned column = 0; column < job->column; column++)
        longest &= info->iterations > outcome->solves[column].iterations;
    for (unsigned j = 0; j < job->batch; j++)
        outcome->solves[job->column + j] = *nsd_solver_get_rhs_info(job->solver, j);
    if (longest)
        outcome->history = job->history;
}

static void begin_batch(measurement *job, unsigned column)
{
    job->column = column;
    job->history = (solve_history){.stride = 1};
    if (column < NSD_PROPAGATOR_COLUMNS)
        show_progress(job, "starting", 0);
}

static void on_solved(void *context, unsigned first, unsigned count, const double *x,
                      const double *b)
{
    measurement *job = context;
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

static nsd_status measure(measurement *job)
{
    const solve_request *request = job->request;
    solve_outcome *outcome = job->outcome;
    nsd_correlator_options options = {.size = sizeof options,
                                      .axis = (request->axis + NSD_ALONG_X) % NSD_AXES,
                                      .solved = on_solved,
                                      .context = job,
                                      .with_fields = request->save != NULL};
    memcpy(options.source, request->source, sizeof options.source);
    NSD_TRY(load_operator(job));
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

nsd_status solve_configuration(cli_run *run, const solve_request *request, solve_outcome *outcome)
{
    measurement job = {.run = run, .request = request, .outcome = outcome};
    const nsd_status status = measure(&job);
    solve_save_abandon(&outcome->saving);
    nsd_solver_destroy(job.solver);
    return status;
}
