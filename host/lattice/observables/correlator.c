/* The columns are solved in batches, and only one batch is held at a time. The host has
 * copies only if the caller wants them, or if the device has no double precision. */
#include "host/lattice/field/spinor.h"
#include "host/lattice/observables/point_columns.h"
#include "host/runtime/system.h"
#include "host/runtime/text.h"
#include "partition/comm/comm.h"

#include <nearside/correlator.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    nsd_solver *solver;
    const nsd_geometry *geometry;
    nsd_correlator_options options;
    unsigned axis;
    size_t field_reals;    /* of one column in this rank */
    unsigned first, count; /* the columns of the batch */
    double *b, *x;
    double *correlator;
    nsd_point_columns on_device;
} measurement;

static nsd_status take_options(measurement *job, const nsd_correlator_options *given, size_t slices)
{
    const unsigned *extent = job->geometry->extent, *source = job->options.source;
    NSD_TRY(nsd_take_options(&job->options, sizeof job->options, given));
    NSD_REQUIRE((unsigned)job->options.axis <= NSD_ALONG_Z, NSD_BAD_ARGUMENT,
                "there is no correlator axis %d", job->options.axis);
    job->axis = (job->options.axis + NSD_T) % NSD_AXES;
    NSD_REQUIRE(job->correlator && slices == extent[job->axis], NSD_BAD_ARGUMENT,
                "the correlator needs an array of %u slices", extent[job->axis]);
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        NSD_REQUIRE(source[axis] < extent[axis], NSD_BAD_ARGUMENT,
                    "the source at %u,%u,%u,%u is outside the %s lattice", source[NSD_X],
                    source[NSD_Y], source[NSD_Z], source[NSD_T], nsd_extent_label(extent).chars);
    return NSD_OK;
}

static nsd_status allocate(measurement *job, unsigned rhs)
{
    job->field_reals = nsd_volume(job->geometry->local.extent) * NSD_SPINOR_REALS;
    const size_t bytes = rhs * job->field_reals * sizeof(double);
    NSD_TRY(nsd_host_allocate(bytes, "the source", (void **)&job->b));
    memset(job->b, 0, bytes);
    return nsd_host_allocate(bytes, "the solution", (void **)&job->x);
}

/* Does nothing without the host's copy, or on a rank that does not hold the source's site. */
static void set_sources(const measurement *job, double value)
{
    const nsd_box *box = &job->geometry->local;
    unsigned at[NSD_AXES];
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        at[axis] = job->options.source[axis] - box->origin[axis];
        if (!job->b || at[axis] >= box->extent[axis])
            return;
    }
    double *site = job->b + nsd_site_index(box->extent, at) * NSD_SPINOR_REALS;
    for (size_t j = 0; j < job->count; j++)
        site[j * job->field_reals + 2 * (job->first + j)] = value;
}

static void add_to_correlator(const measurement *job)
{
    const unsigned axis = job->axis, slices = job->geometry->extent[axis];
    const nsd_box *box = &job->geometry->local;
    size_t run = NSD_SPINOR_REALS; /* of reals that follow each other in one slice */
    for (unsigned faster = NSD_X; faster < axis; faster++)
        run *= box->extent[faster];
    for (size_t first = 0; first < job->count * job->field_reals; first += run) {
        const size_t slice = box->origin[axis] + first / run % box->extent[axis];
        double sum = 0;
        for (size_t i = first; i < first + run; i++)
            sum += job->x[i] * job->x[i];
        job->correlator[(slice + slices - job->options.source[axis]) % slices] += sum;
    }
}

static nsd_status solve_on_device(measurement *job)
{
    NSD_TRY(nsd_point_columns_solve(&job->on_device, job->options.source, job->first));
    int exponents[NSD_MAX_RHS];
    for (unsigned j = 0; j < NSD_MAX_RHS; j++)
        exponents[j] = NSD_SOURCE_EXPONENT;
    const nsd_host_array x = {job->x, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, exponents};
    for (int parity = NSD_EVEN; job->x && parity <= NSD_ODD; parity++)
        NSD_TRY(nsd_copy_spinors(job->solver->x[parity], NSD_FROM_DEVICE, x));
    return NSD_OK;
}

static nsd_status solve_on_host(const measurement *job)
{
    NSD_TRY(nsd_solve(job->solver, job->x, job->b, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE));
    add_to_correlator(job);
    return NSD_OK;
}

static nsd_status solve_batch(measurement *job)
{
    const nsd_correlator_options *options = &job->options;
    set_sources(job, 1);
    NSD_TRY(nsd_solver_is_on_device(job->solver) ? solve_on_device(job) : solve_on_host(job));
    if (options->solved)
        options->solved(options->context, job->first, job->count,
                        options->with_fields ? job->x : NULL, options->with_fields ? job->b : NULL);
    set_sources(job, 0);
    return NSD_OK;
}

static nsd_status measure(measurement *job, const nsd_correlator_options *options, size_t slices)
{
    const nsd_comm *comm = job->geometry->comm;
    const unsigned rhs = nsd_solver_rhs(job->solver);
    const bool on_device = nsd_solver_is_on_device(job->solver);
    NSD_TRY(nsd_agreed(comm, take_options(job, options, slices)));
    if (!on_device || job->options.with_fields)
        NSD_TRY(nsd_agreed(comm, allocate(job, rhs)));
    if (on_device)
        NSD_TRY(nsd_point_columns_create(&job->on_device));
    memset(job->correlator, 0, slices * sizeof *job->correlator);
    for (; job->first < NSD_PROPAGATOR_COLUMNS; job->first += rhs) {
        job->count = (unsigned)nsd_min(rhs, NSD_PROPAGATOR_COLUMNS - job->first);
        NSD_TRY(solve_batch(job));
    }
    return on_device ? nsd_point_columns_sum(&job->on_device, job->axis,
                                             job->options.source[job->axis], job->correlator)
                     : nsd_comm_sum(comm, job->correlator, (unsigned)slices);
}

nsd_status nsd_pion_correlator(nsd_solver *solver, const nsd_correlator_options *options,
                               double *correlator, size_t slices)
{
    NSD_REQUIRE_GIVEN(solver);
    measurement job = {solver, nsd_solver_geometry(solver), .correlator = correlator,
                       .on_device.solver = solver};
    const nsd_status status = measure(&job, options, slices);
    nsd_point_columns_release(&job.on_device);
    free(job.b);
    free(job.x);
    return status;
}
