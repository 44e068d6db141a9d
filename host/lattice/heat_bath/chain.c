#include "host/lattice/heat_bath/chain.h"

#include "host/lattice/heat_bath/link_box.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const nsd_heat_bath_options *options;
    nsd_link_box box;
    nsd_buffer *sums; /* of plaquettes, one for each work-item */
    float *host_sums;
    cl_ulong step;
    double plaquette;
} chain;

static nsd_status prepare(chain *job, nsd_device *device, const nsd_gauge *start)
{
    NSD_TRY(nsd_link_box_create(device, start, &job->box));
    const size_t group_size = job->box.group_size;
    const size_t groups =
        nsd_divide_up(nsd_volume(start->geometry.local.extent), group_size * NSD_PLAQUETTE_SITES);
    const size_t bytes = groups * group_size * sizeof(float);
    NSD_TRY(nsd_buffer_create(device, bytes, &job->sums));
    return nsd_host_allocate(bytes, "the plaquettes", (void **)&job->host_sums);
}

/* The links of one direction and parity share no plaquette, so they are updated together. */
static nsd_status update_links(const chain *job, cl_uint sweep, cl_uint mu, unsigned global_parity)
{
    const nsd_link_box *box = &job->box;
    const nsd_box *local = &box->geometry->local;
    const size_t links = nsd_volume(local->extent) / 2;
    const cl_uint parity =
        global_parity ^ nsd_parity_of(local->origin) ^ nsd_parity_of(box->margin.s);
    if (sweep >= job->options->heat_baths)
        return NSD_LAUNCH_ON_LINKS(box, NSD_OVERRELAX, links, NSD_ARG(box->margin), NSD_ARG(mu),
                                   NSD_ARG(parity));
    const cl_float beta = (cl_float)job->options->beta;
    cl_uint4 origin, whole;
    memcpy(origin.s, local->origin, sizeof origin);
    memcpy(whole.s, box->geometry->extent, sizeof whole);
    return NSD_LAUNCH_ON_LINKS(box, NSD_HEAT_BATH, links, NSD_ARG(box->margin), NSD_ARG(mu),
                               NSD_ARG(parity), NSD_ARG(origin), NSD_ARG(whole), NSD_ARG(beta),
                               NSD_ARG(job->options->seed), NSD_ARG(job->step), NSD_ARG(sweep));
}

static nsd_status sum_plaquettes(const chain *job, double *sum)
{
    const size_t bytes = nsd_buffer_size(job->sums), count = bytes / sizeof(float);
    cl_mem sums = nsd_buffer_mem(job->sums);
    NSD_TRY(NSD_LAUNCH_ON_LINKS(&job->box, NSD_SUM_PLAQUETTES, count, NSD_ARG(job->box.margin),
                                NSD_ARG(sums)));
    NSD_TRY(nsd_buffer_read(job->sums, 0, bytes, job->host_sums));
    for (size_t i = 0; i < count; i++)
        *sum += job->host_sums[i];
    return NSD_OK;
}

/* Collective. Runs a step but for its projection, and waits for it. */
static nsd_status run_sweeps(chain *job)
{
    nsd_link_box *box = &job->box;
    const nsd_comm *comm = box->geometry->comm;
    for (cl_uint sweep = 0; sweep < job->options->heat_baths + job->options->overrelaxations;
         sweep++)
        for (cl_uint part = 0; part < 2 * NSD_AXES; part++) {
            nsd_failure_note(&box->failure, update_links(job, sweep, part / 2, part % 2));
            nsd_link_box_exchange(box, part / 2);
        }
    double sum = 0;
    nsd_failure_note(&box->failure, sum_plaquettes(job, &sum));
    NSD_TRY(nsd_comm_agree(comm, nsd_failure_take(&box->failure)));
    NSD_TRY(nsd_comm_sum(comm, &sum, 1));
    job->plaquette = sum / (3 * 2 * 6 * (double)nsd_volume(box->geometry->extent));
    return NSD_OK;
}

/* The last step's projection fills the result. */
static nsd_status run_steps(chain *job, nsd_gauge *result)
{
    const nsd_heat_bath_options *options = job->options;
    for (unsigned left = options->steps; left-- > 0;) {
        job->step++;
        NSD_TRY(nsd_check_interrupt(job->box.geometry->comm));
        NSD_TRY(run_sweeps(job));
        nsd_failure_note(&job->box.failure, nsd_link_box_project(&job->box, left ? NULL : result));
        if (options->progress)
            options->progress(options->progress_context, job->step, job->plaquette);
    }
    return nsd_failure_take(&job->box.failure);
}

static nsd_status run(chain *job, nsd_device *device, const nsd_gauge *start, nsd_gauge **result)
{
    nsd_lattice lattice = {.size = sizeof lattice, .comm = start->geometry.comm};
    memcpy(lattice.extent, start->geometry.extent, sizeof lattice.extent);
    memcpy(lattice.grid, start->geometry.grid, sizeof lattice.grid);
    NSD_TRY(nsd_agreed(lattice.comm, prepare(job, device, start)));
    NSD_TRY(nsd_gauge_begin(&lattice, result));
    NSD_TRY(nsd_gauge_end(result, run_steps(job, *result), (nsd_progress){0}));
    const double on_host = (*result)->info.plaquette;
    NSD_REQUIRE(fabs(on_host - job->plaquette) < 1e-5, NSD_BAD_DATA,
                "the plaquette is %.7f on the device and %.7f on the host", job->plaquette,
                on_host);
    return NSD_OK;
}

nsd_status nsd_run_chain(nsd_device *device, const nsd_gauge *start,
                         const nsd_heat_bath_options *options, nsd_gauge **result)
{
    chain job = {.options = options, .step = options->steps_done};
    *result = NULL;
    const nsd_status status = run(&job, device, start, result);
    nsd_link_box_release(&job.box);
    nsd_buffer_destroy(job.sums);
    free(job.host_sums);
    if (status != NSD_OK) {
        nsd_gauge_destroy(*result);
        *result = NULL;
    }
    return status;
}
