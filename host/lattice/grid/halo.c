/* A face for a partition in the same context stays on the device, ordered by the event of the
 * kernel that packed it. Such faces use two buffers in turn. A domain packs into one again only
 * after it has waited for its neighbours' next faces, which they packed after reading that one. */
#include "host/lattice/grid/halo.h"

#include "host/paging/coherence.h"
#include "host/runtime/commands.h"
#include "host/runtime/counters.h"
#include "host/runtime/device.h"
#include "partition/comm/comm.h"

#include <stdlib.h>

/* A kernel reaches host memory at about 50 GB/s, and holds up the interior meanwhile. Beyond this
 * size that takes longer than starting copies, which overlap the interior. */
static const size_t max_bytes_over_bus = 1 << 20;

struct nsd_halo_end {
    nsd_buffer *second_send; /* NULL unless faces stay on the device */
    cl_event packed;
};

static bool stays_on_device(const nsd_decomposition *decomposition, unsigned domain, unsigned face)
{
    return decomposition->domains[domain].layout.cut[face / 2] &&
           !nsd_passes_host(decomposition, domain, face);
}

static bool any_face(const nsd_decomposition *decomposition,
                     bool (*test)(const nsd_decomposition *, unsigned, unsigned))
{
    for (unsigned i = 0; i < decomposition->domain_count * NSD_FACES; i++)
        if (test(decomposition, i / NSD_FACES, i % NSD_FACES))
            return true;
    return false;
}

static nsd_status choose_route(nsd_halo *halo, nsd_area_kind *kind)
{
    const nsd_decomposition *decomposition = halo->decomposition;
    nsd_device *device = decomposition->domains[0].device;
    if (!any_face(decomposition, nsd_passes_host)) {
        const bool are_paired =
            decomposition->domain_count == 2 && decomposition->domains[0].layout.swaps_faces !=
                                                    decomposition->domains[1].layout.swaps_faces;
        halo->route = are_paired ? NSD_HALO_IN_PLACE : NSD_HALO_ON_DEVICE;
        *kind = NSD_AREA_DEVICE;
        return NSD_OK;
    }
    nsd_coherence_mode mode = {.kind = NSD_AREA_MIRRORED};
    if (decomposition->domain_count == 1 &&
        (device->traits.on_host || halo->bytes <= max_bytes_over_bus))
        NSD_TRY(nsd_coherence_mode_of(device, &mode));
    halo->route = mode.kind == NSD_AREA_MIRRORED ? NSD_HALO_STAGED : NSD_HALO_HOST_RESIDENT;
    *kind = mode.kind;
    return NSD_OK;
}

static nsd_status create_here(nsd_halo *halo)
{
    const nsd_decomposition *decomposition = halo->decomposition;
    const bool alternates = any_face(decomposition, stays_on_device);
    nsd_area_kind kind;
    NSD_TRY(choose_route(halo, &kind));
    halo->buffers = calloc(decomposition->domain_count, sizeof *halo->buffers);
    halo->ends = calloc(decomposition->domain_count, sizeof *halo->ends);
    NSD_REQUIRE_MEMORY(halo->buffers && halo->ends);
    for (unsigned i = 0; i < decomposition->domain_count; i++) {
        nsd_device *device = decomposition->domains[i].device;
        NSD_TRY(nsd_area_create(device, kind, halo->bytes, false, &halo->buffers[i].send));
        if (halo->route != NSD_HALO_IN_PLACE)
            NSD_TRY(nsd_area_create(device, kind, halo->bytes, false, &halo->buffers[i].receive));
        if (alternates)
            NSD_TRY(nsd_buffer_create(device, halo->bytes, &halo->ends[i].second_send));
    }
    if (kind == NSD_AREA_DEVICE)
        return NSD_OK;
    return nsd_host_faces_create(decomposition, halo->cell_bytes, halo->buffers, &halo->host);
}

nsd_status nsd_halo_create(nsd_decomposition *decomposition, size_t site_bytes, nsd_halo *halo)
{
    const nsd_layout *layout = &decomposition->domains[0].layout;
    const size_t cell_bytes = site_bytes * layout->lanes;
    *halo = (nsd_halo){.decomposition = decomposition,
                       .bytes = layout->halo_cells * cell_bytes,
                       .cell_bytes = cell_bytes};
    if (halo->bytes == 0)
        return NSD_OK;
    return nsd_comm_agree(decomposition->geometry.comm, create_here(halo));
}

void nsd_halo_release(nsd_halo *halo)
{
    const unsigned domains = halo->decomposition ? halo->decomposition->domain_count : 0;
    for (unsigned i = 0; i < domains; i++)
        clFinish(nsd_device_queue(halo->decomposition->domains[i].device));
    nsd_host_faces_destroy(halo->host);
    for (unsigned i = 0; i < domains && halo->buffers && halo->ends; i++) {
        nsd_release_event(&halo->ends[i].packed);
        nsd_buffer_destroy(halo->ends[i].second_send);
        nsd_area_destroy(&halo->buffers[i].send);
        nsd_area_destroy(&halo->buffers[i].receive);
    }
    free(halo->buffers);
    free(halo->ends);
}

static nsd_status flush(const nsd_halo *halo, unsigned domain)
{
    return nsd_opencl(clFlush(nsd_device_queue(halo->decomposition->domains[domain].device)),
                      "start the device's work");
}

static cl_mem packed_faces(const nsd_halo *halo, unsigned domain)
{
    const nsd_buffer *second = halo->ends[domain].second_send;
    return second && halo->turn ? nsd_buffer_mem(second) : halo->buffers[domain].send.memory;
}

static nsd_status pack_and_send(nsd_halo *halo, const nsd_halo_job *job, unsigned domain)
{
    cl_event *packed = &halo->ends[domain].packed;
    const nsd_stage_launch stage = {domain, NSD_PACK, packed_faces(halo, domain),
                                    .done = halo->route == NSD_HALO_HOST_RESIDENT ? NULL : packed};
    nsd_release_event(packed);
    NSD_TRY(job->launch(job->context, &stage));
    if (halo->host)
        NSD_TRY(nsd_host_faces_fetch(halo->host, domain, stage.faces, *packed));
    nsd_count(NSD_COUNT_HALO_BYTES, halo->bytes);
    return flush(halo, domain);
}

static nsd_status compute_interior(const nsd_halo *halo, const nsd_halo_job *job, unsigned domain)
{
    NSD_TRY(
        job->launch(job->context, &(nsd_stage_launch){.domain = domain, .stage = NSD_INTERIOR}));
    return halo->host ? flush(halo, domain) : NSD_OK;
}

static nsd_status copy_from_neighbours(const nsd_halo *halo, unsigned domain)
{
    const nsd_decomposition *decomposition = halo->decomposition;
    const nsd_domain *here = &decomposition->domains[domain];
    for (unsigned face = 0; face < NSD_FACES; face++) {
        if (!stays_on_device(decomposition, domain, face))
            continue;
        const unsigned next = nsd_neighbour_of(decomposition, domain, face).domain;
        const size_t from = nsd_face_start(&decomposition->domains[next].layout, face ^ 1);
        NSD_TRY(nsd_enqueue_copy(here->device, packed_faces(halo, next), from * halo->cell_bytes,
                                 halo->buffers[domain].receive.memory,
                                 nsd_face_start(&here->layout, face) * halo->cell_bytes,
                                 here->layout.face_cells[face / 2] * halo->cell_bytes,
                                 &(nsd_ordering){.after = halo->ends[next].packed}));
    }
    return NSD_OK;
}

static nsd_status compute_boundary(const nsd_halo *halo, const nsd_halo_job *job, unsigned domain)
{
    nsd_stage_launch stage = {domain, NSD_BOUNDARY, .faces = halo->buffers[domain].receive.memory};
    if (halo->route == NSD_HALO_IN_PLACE) {
        stage.faces = packed_faces(halo, !domain);
        stage.after = halo->ends[!domain].packed;
    } else if (job->part != NSD_COMPUTE) {
        NSD_TRY(copy_from_neighbours(halo, domain));
        stage.after = halo->host ? nsd_host_faces_arrival(halo->host, domain) : NULL;
    }
    if (job->part != NSD_COMMUNICATE)
        NSD_TRY(job->launch(job->context, &stage));
    return halo->host ? flush(halo, domain) : NSD_OK;
}

nsd_status nsd_halo_run(nsd_halo *halo, const nsd_halo_job *job)
{
    const bool sends = job->part != NSD_COMPUTE, computes = job->part != NSD_COMMUNICATE;
    if (halo->route == NSD_HALO_UNCUT)
        return computes ? job->launch(job->context, &(nsd_stage_launch){.stage = NSD_INTERIOR})
                        : NSD_OK;
    nsd_failure *failure = &halo->decomposition->failure;
    const unsigned domains = halo->decomposition->domain_count;
    halo->turn ^= sends;
    for (unsigned i = 0; sends && i < domains && failure->status == NSD_OK; i++)
        nsd_failure_note(failure, pack_and_send(halo, job, i));
    /* All sends come first, as NVIDIA holds a copy back behind another partition's kernel. */
    for (unsigned i = 0; computes && i < domains && failure->status == NSD_OK; i++)
        nsd_failure_note(failure, compute_interior(halo, job, i));
    if (sends && halo->host)
        nsd_failure_note(failure, nsd_host_faces_exchange(halo->host));
    for (unsigned i = 0; i < domains && failure->status == NSD_OK; i++)
        nsd_failure_note(failure, compute_boundary(halo, job, i));
    return nsd_defer_failure(halo->decomposition, NSD_OK);
}

nsd_status nsd_halo_finish(nsd_halo *halo)
{
    if (halo->host)
        nsd_failure_note(&halo->decomposition->failure, nsd_host_faces_drain(halo->host));
    return nsd_decomposition_finish(halo->decomposition);
}
