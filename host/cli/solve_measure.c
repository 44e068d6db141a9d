/* The columns of the propagator are solved in batches, and only one batch is held at a time. */
#include "host/cli/gauge_source.h"
#include "host/cli/progress.h"
#include "host/cli/solve.h"
#include "host/lattice/geometry.h"
#include "host/runtime/system.h"
#include "partition/comm.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef double spinor[SOLVE_COLUMNS][2];

typedef struct {
    cli_run *run;
    const solve_request *request;
    solve_outcome *outcome;
    nsd_solver *solver;
    spinor *b, *x;          /* the batch's fields, one after another */
    unsigned column, batch; /* its first column, and how many it has */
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
        snprintf(label.chars, sizeof label.chars, "solve %u of %d", job->column + 1, SOLVE_COLUMNS);
    else
        snprintf(label.chars, sizeof label.chars, "solves %u-%u of %d", job->column + 1,
                 job->column + job->batch, SOLVE_COLUMNS);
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
    cli_progress(line, (index + (job->column + share * job->batch) / SOLVE_COLUMNS) / count);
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
    const double bytes_per_site = 2200, bytes_per_column = 2100;
    const double memory = (double)nsd_device_get_info(job->run->device)->memory_bytes;
    const double room_per_site = memory / 2 / (double)sites_of(job) - bytes_per_site;
    /* Negated, so that the maximum over the ranks gives the least. */
    double negative_fit = -room_per_site / bytes_per_column;
    NSD_TRY(nsd_comm_max(job->run->comm, &negative_fit, 1));
    const double columns_that_fit = -negative_fit;
    job->batch = job->request->solver.blas == NSD_BLAS_CLBLAST ? 1 : SOLVE_COLUMNS;
    while (job->batch > 1 && (job->batch > columns_that_fit || SOLVE_COLUMNS % job->batch != 0))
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

static nsd_status allocate(measurement *job)
{
    solve_outcome *outcome = job->outcome;
    const size_t bytes = job->batch * sites_of(job) * sizeof(spinor);
    outcome->correlator = calloc(outcome->gauge.extent[job->request->axis], sizeof(double));
    NSD_REQUIRE_MEMORY(outcome->correlator);
    NSD_TRY(nsd_host_allocate(bytes, "the source", (void **)&job->b));
    memset(job->b, 0, bytes);
    return nsd_host_allocate(bytes, "the solution", (void **)&job->x);
}

/* On the rank that holds the source's site. */
static void set_sources(const measurement *job, double value)
{
    const nsd_box *box = &job->outcome->gauge.local;
    unsigned at[NSD_AXES];
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        at[axis] = job->request->source[axis] - box->origin[axis];
        if (at[axis] >= box->extent[axis])
            return;
    }
    for (unsigned j = 0; j < job->batch; j++)
        job->b[j * sites_of(job) + nsd_site_index(box->extent, at)][job->column + j][0] = value;
}

static void add_to_correlator(const measurement *job)
{
    const unsigned axis = job->request->axis, slices = job->outcome->gauge.extent[axis];
    const nsd_box *box = &job->outcome->gauge.local;
    const size_t sites = job->batch * sites_of(job);
    size_t run = 1; /* of sites that follow each other in one slice */
    for (unsigned faster = NSD_X; faster < axis; faster++)
        run *= box->extent[faster];
    for (size_t first = 0; first < sites; first += run) {
        const size_t slice = box->origin[axis] + first / run % box->extent[axis];
        const double *reals = (const double *)(job->x + first);
        double sum = 0;
        for (size_t i = 0; i < run * 2 * SOLVE_COLUMNS; i++)
            sum += reals[i] * reals[i];
        job->outcome->correlator[(slice + slices - job->request->source[axis]) % slices] += sum;
    }
}

static void keep_record(const measurement *job)
{
    solve_outcome *outcome = job->outcome;
    const nsd_solve_info *info = nsd_solver_get_info(job->solver);
    bool longest = true;
    for (unsigned column = 0; column < job->column; column++)
        longest &= info->iterations > outcome->solves[column].iterations;
    for (unsigned column = job->column; column < job->column + job->batch; column++) {
        outcome->solves[column] = *info;
        outcome->solves[column].seconds /= job->batch;
    }
    if (longest)
        outcome->history = job->history;
}

static void save_batch(const measurement *job)
{
    show_progress(job, "saving", 1);
    for (unsigned j = 0; j < job->batch; j++)
        solve_save_column(&job->outcome->saving, job->column + j, job->x + j * sites_of(job),
                          job->b + j * sites_of(job));
}

static nsd_status solve_batch(measurement *job)
{
    job->history = (solve_history){.stride = 1};
    show_progress(job, "starting", 0);
    const nsd_status status =
        nsd_solve(job->solver, job->x, job->b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE);
    NSD_REQUIRE(status == NSD_OK, status, "%s: %s", label_of(job).chars, nsd_last_error());
    keep_record(job);
    add_to_correlator(job);
    if (job->request->save)
        save_batch(job);
    return NSD_OK;
}

static nsd_status measure(measurement *job)
{
    const nsd_comm *comm = job->run->comm;
    solve_outcome *outcome = job->outcome;
    NSD_TRY(load_operator(job));
    NSD_TRY(nsd_agreed(comm, allocate(job)));
    solve_save_begin(job->run, job->request, outcome);
    for (job->column = 0; job->column < SOLVE_COLUMNS; job->column += job->batch) {
        set_sources(job, 1);
        NSD_TRY(solve_batch(job));
        set_sources(job, 0);
    }
    NSD_TRY(nsd_comm_sum(comm, outcome->correlator, outcome->gauge.extent[job->request->axis]));
    solve_save_commit(&outcome->saving);
    return NSD_OK;
}

nsd_status solve_configuration(cli_run *run, const solve_request *request, solve_outcome *outcome)
{
    measurement job = {.run = run, .request = request, .outcome = outcome};
    const nsd_status status = measure(&job);
    solve_save_abandon(&outcome->saving);
    nsd_solver_destroy(job.solver);
    free(job.b);
    free(job.x);
    return status;
}
