#include "host/lattice/grid/halo.h"

#include "host/runtime/commands.h"
#include "host/runtime/counters.h"

nsd_status nsd_halo_create(nsd_decomposition *decomposition, size_t site_bytes, nsd_halo *halo)
{
    const nsd_layout *layout = &decomposition->domains[0].layout;
    const size_t cell_bytes = site_bytes * layout->lanes;
    *halo = (nsd_halo){.decomposition = decomposition, .bytes = layout->halo_cells * cell_bytes};
    if (halo->bytes == 0)
        return NSD_OK;
    halo->transport = &nsd_staged_transport;
    return nsd_comm_agree(
        decomposition->geometry.comm,
        halo->transport->create(decomposition, cell_bytes, halo->buffers, &halo->state));
}

void nsd_halo_release(nsd_halo *halo)
{
    for (unsigned i = 0; halo->decomposition && i < halo->decomposition->domain_count; i++)
        clFinish(nsd_device_queue(halo->decomposition->domains[i].device));
    if (halo->state)
        halo->transport->destroy(halo->state);
}

static nsd_status launch(const nsd_halo_job *job, nsd_stage_launch stage)
{
    return job->part == NSD_COMMUNICATE ? NSD_OK : job->launch(job->context, &stage);
}

static nsd_status flush(const nsd_halo *halo, unsigned domain)
{
    return nsd_opencl(clFlush(nsd_device_queue(halo->decomposition->domains[domain].device)),
                      "start the device's work");
}

static nsd_status pack_and_send(const nsd_halo *halo, const nsd_halo_job *job, unsigned domain)
{
    cl_event packed = NULL;
    nsd_status status = launch(
        job, (nsd_stage_launch){domain, NSD_PACK, halo->buffers[domain].send, .done = &packed});
    if (status == NSD_OK && job->part != NSD_COMPUTE) {
        status = halo->transport->send(halo->state, domain, packed);
        nsd_count(NSD_COUNT_HALO_BYTES, halo->bytes);
    }
    nsd_release_event(&packed);
    return status;
}

static nsd_status compute_interior(const nsd_halo *halo, const nsd_halo_job *job, unsigned domain)
{
    NSD_TRY(launch(job, (nsd_stage_launch){.domain = domain, .stage = NSD_INTERIOR}));
    return flush(halo, domain);
}

static nsd_status compute_boundary(const nsd_halo *halo, const nsd_halo_job *job, unsigned domain)
{
    nsd_stage_launch stage = {domain, NSD_BOUNDARY, .faces = halo->buffers[domain].receive};
    if (job->part != NSD_COMPUTE)
        NSD_TRY(halo->transport->receive(halo->state, domain, &stage.after));
    NSD_TRY(launch(job, stage));
    return flush(halo, domain);
}

nsd_status nsd_halo_run(nsd_halo *halo, const nsd_halo_job *job)
{
    if (!halo->transport)
        return launch(job, (nsd_stage_launch){.stage = NSD_INTERIOR});
    nsd_failure *failure = &halo->decomposition->failure;
    const unsigned domains = halo->decomposition->domain_count;
    for (unsigned i = 0; i < domains && failure->status == NSD_OK; i++)
        nsd_failure_note(failure, pack_and_send(halo, job, i));
    /* All sends come first, as NVIDIA holds a copy back behind another partition's kernel. */
    for (unsigned i = 0; i < domains && failure->status == NSD_OK; i++)
        nsd_failure_note(failure, compute_interior(halo, job, i));
    if (job->part != NSD_COMPUTE)
        nsd_failure_note(failure, halo->transport->exchange(halo->state));
    for (unsigned i = 0; i < domains && failure->status == NSD_OK; i++)
        nsd_failure_note(failure, compute_boundary(halo, job, i));
    return nsd_defer_failure(halo->decomposition, NSD_OK);
}

nsd_status nsd_halo_finish(nsd_halo *halo)
{
    if (halo->transport)
        nsd_failure_note(&halo->decomposition->failure, halo->transport->drain(halo->state));
    return nsd_decomposition_finish(halo->decomposition);
}
