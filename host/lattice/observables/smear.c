/* Smearing mixes neither time slices nor spins. So it works on a slice at a time, and within that
 * on a batch of the colour vectors that are not zero, which share each link. */
#include "host/lattice/field/spinor.h"
#include "host/lattice/gauge/gauge.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <nearside/smear.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SPINS = 4,
    VECTOR_REALS = 6,
    BATCH = 12,
    GRAIN = 512 /* sites */
};

typedef double batch_site[VECTOR_REALS][BATCH];

/* A vector is one spin of one field, and has the number SPINS field + spin. */
typedef struct {
    const nsd_gauge *gauge;
    nsd_host_array array;
    nsd_smear_options options;
    nsd_geometry slice; /* the gauge field's, with a box of one slice */
    unsigned t;         /* of that slice, within the rank's box */
    double *is_used;    /* 1 for each vector that is not zero on it */
    unsigned batch[BATCH], count;
    nsd_host_field in;
    double *out;
} smearing;

static void copy_site(const smearing *job, nsd_direction direction, unsigned field, size_t site,
                      double reals[NSD_SPINOR_REALS])
{
    const nsd_box *box = &job->gauge->geometry.local;
    nsd_visit visit = {.rhs = field};
    nsd_site_coordinates(job->slice.local.extent, site, visit.at);
    visit.at[NSD_T] = job->t;
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        visit.at[axis] += box->origin[axis];
    nsd_copy_site(&job->array, box, direction, &visit, reals);
}

static nsd_status find_used(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const smearing *job = context;
    const size_t sites = nsd_volume(job->slice.local.extent);
    for (size_t field = begin; field < end; field++) {
        double reals[NSD_SPINOR_REALS], sums[NSD_SPINOR_REALS] = {0};
        for (size_t site = 0; site < sites; site++) {
            copy_site(job, NSD_TO_DEVICE, (unsigned)field, site, reals);
            for (unsigned i = 0; i < NSD_SPINOR_REALS; i++)
                sums[i] += fabs(reals[i]);
        }
        for (unsigned i = 0; i < NSD_SPINOR_REALS; i++)
            if (sums[i] != 0)
                job->is_used[SPINS * field + i / VECTOR_REALS] = 1;
    }
    return NSD_OK;
}

static void gather_batch(const smearing *job)
{
    batch_site *sites = (batch_site *)job->in.sites;
    for (size_t site = 0; site < nsd_volume(job->slice.local.extent); site++) {
        memset(sites[site], 0, sizeof *sites);
        for (unsigned lane = 0; lane < job->count; lane++) {
            double reals[NSD_SPINOR_REALS];
            copy_site(job, NSD_TO_DEVICE, job->batch[lane] / SPINS, site, reals);
            for (unsigned i = 0; i < VECTOR_REALS; i++)
                sites[site][i][lane] = reals[job->batch[lane] % SPINS * VECTOR_REALS + i];
        }
    }
}

static nsd_status scatter_batch(const smearing *job)
{
    const double limit = job->array.precision == NSD_DOUBLE ? DBL_MAX : FLT_MAX;
    batch_site *sites = (batch_site *)job->in.sites;
    for (size_t site = 0; site < nsd_volume(job->slice.local.extent); site++)
        for (unsigned lane = 0; lane < job->count; lane++) {
            double reals[NSD_SPINOR_REALS];
            copy_site(job, NSD_TO_DEVICE, job->batch[lane] / SPINS, site, reals);
            for (unsigned i = 0; i < VECTOR_REALS; i++) {
                NSD_REQUIRE(fabs(sites[site][i][lane]) <= limit, NSD_BAD_DATA,
                            "the smeared field is not finite: it held a NaN or an infinity, or "
                            "there are too few steps for the width");
                reals[job->batch[lane] % SPINS * VECTOR_REALS + i] = sites[site][i][lane];
            }
            copy_site(job, NSD_FROM_DEVICE, job->batch[lane] / SPINS, site, reals);
        }
    return NSD_OK;
}

/* sum += U psi, or U^+ psi */
static void add_hop(double *restrict sum, const double *link, bool dagger,
                    const double *restrict psi)
{
    for (size_t a = 0; a < 3; a++)
        for (size_t b = 0; b < 3; b++) {
            const double *element = link + 2 * (dagger ? 3 * b + a : 3 * a + b);
            const double re = element[0], im = dagger ? -element[1] : element[1];
            for (size_t lane = 0; lane < BATCH; lane++) {
                const double x = psi[2 * b * BATCH + lane], y = psi[(2 * b + 1) * BATCH + lane];
                sum[2 * a * BATCH + lane] += re * x - im * y;
                sum[(2 * a + 1) * BATCH + lane] += re * y + im * x;
            }
        }
}

static nsd_status step_sites(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const smearing *job = context;
    const size_t reals = job->in.site_reals;
    const double weight = job->options.width * job->options.width / (4.0 * job->options.steps);
    for (size_t site = begin; site < end; site++) {
        double hops[VECTOR_REALS * BATCH] = {0};
        unsigned at[NSD_AXES];
        nsd_site_coordinates(job->slice.local.extent, site, at);
        for (unsigned hop = 0; hop < 6; hop++) {
            const unsigned mu = hop / 2;
            const bool is_backward = hop % 2;
            int neighbour[NSD_AXES] = {(int)at[NSD_X], (int)at[NSD_Y], (int)at[NSD_Z], 0};
            int link[NSD_AXES] = {(int)at[NSD_X], (int)at[NSD_Y], (int)at[NSD_Z], (int)job->t};
            neighbour[mu] += is_backward ? -1 : 1;
            link[mu] -= is_backward;
            add_hop(hops, nsd_gauge_link(job->gauge, link, mu), is_backward,
                    nsd_host_site(&job->in, neighbour));
        }
        const double *here = job->in.sites + site * reals;
        for (size_t i = 0; i < reals; i++)
            job->out[site * reals + i] = here[i] + weight * (hops[i] - 6 * here[i]);
    }
    return NSD_OK;
}

static nsd_status smear_batch(smearing *job)
{
    const nsd_comm *comm = job->slice.comm;
    const size_t sites = nsd_volume(job->slice.local.extent);
    gather_batch(job);
    for (unsigned step = 0; step < job->options.steps; step++) {
        NSD_TRY(nsd_check_interrupt(comm));
        NSD_TRY(nsd_exchange_ghosts(&job->in));
        NSD_TRY(nsd_parallel_for(sites, GRAIN, step_sites, job));
        double *result = job->out;
        job->out = job->in.sites;
        job->in.sites = result;
    }
    return nsd_comm_agree(comm, scatter_batch(job));
}

/* All ranks go through the same batches, also those that hold other slices. */
static nsd_status smear_slice(smearing *job)
{
    const unsigned vectors = SPINS * job->options.fields;
    memset(job->is_used, 0, vectors * sizeof *job->is_used);
    NSD_TRY(nsd_parallel_for(job->options.fields, 4, find_used, job));
    NSD_TRY(nsd_comm_max(job->slice.comm, job->is_used, vectors));
    for (unsigned next = 0; next < vectors;) {
        for (job->count = 0; job->count < BATCH && next < vectors; next++)
            if (job->is_used[next] != 0)
                job->batch[job->count++] = next;
        if (job->count > 0)
            NSD_TRY(smear_batch(job));
    }
    return NSD_OK;
}

static nsd_status prepare(smearing *job, const nsd_smear_options *given)
{
    const unsigned max_fields = 1U << 20;
    nsd_smear_options *options = &job->options;
    NSD_TRY(nsd_take_options(options, sizeof *options, given));
    NSD_REQUIRE(options->width > 0 && options->width <= NSD_MAX_SMEARING_WIDTH, NSD_BAD_ARGUMENT,
                "the smearing's width must be above 0 and at most %g, not %g",
                NSD_MAX_SMEARING_WIDTH, options->width);
    NSD_REQUIRE(options->fields <= max_fields, NSD_BAD_ARGUMENT,
                "at most %u fields are smeared in one call", max_fields);
    NSD_REQUIRE(job->array.reals && (unsigned)job->array.order < NSD_ORDER_ONE_PARITY &&
                    (unsigned)job->array.precision <= NSD_DOUBLE,
                NSD_BAD_ARGUMENT, "smearing takes both parities, in a known order and precision");
    if (options->steps == 0)
        options->steps = (unsigned)fmax(1, ceil(2 * options->width * options->width));
    options->fields = (unsigned)nsd_max(options->fields, 1);

    job->slice.local.extent[NSD_T] = 1;
    job->in = (nsd_host_field){&job->slice, .site_reals = sizeof(batch_site) / sizeof(double)};
    const size_t bytes = nsd_volume(job->slice.local.extent) * sizeof(batch_site);
    job->is_used = calloc(options->fields, SPINS * sizeof *job->is_used);
    NSD_REQUIRE_MEMORY(job->is_used);
    NSD_TRY(nsd_host_allocate(bytes, "the smearing", (void **)&job->in.sites));
    return nsd_host_allocate(bytes, "the smearing", (void **)&job->out);
}

nsd_status nsd_smear(const nsd_gauge *gauge, void *psi, nsd_order order, nsd_precision precision,
                     const nsd_smear_options *options)
{
    NSD_REQUIRE_GIVEN(gauge);
    smearing job = {gauge, {psi, order, precision, NULL}, .slice = gauge->geometry};
    nsd_status status = nsd_agreed(gauge->geometry.comm, prepare(&job, options));
    for (; status == NSD_OK && job.t < gauge->geometry.local.extent[NSD_T]; job.t++)
        status = smear_slice(&job);
    nsd_free_ghosts(&job.in);
    free(job.in.sites);
    free(job.out);
    free(job.is_used);
    return status;
}
