/* Faces lie in the same order in all four of a halo's buffers. What leaves by a domain's low face
 * arrives at its neighbour's high face. */
#include "host/lattice/halo.h"

#include "host/measure/trace.h"
#include "host/runtime/commands.h"
#include "host/runtime/counters.h"
#include "host/runtime/device.h"
#include "partition/comm.h"

enum {
    FACES = 2 * NSD_AXES
};

/* Face f is along axis f / 2, at the low end if f is even. */
typedef struct {
    size_t offset, bytes;
} face_span;

static face_span span_of(const nsd_layout *layout, unsigned face)
{
    const nsd_shape shape = nsd_shape_of(layout, &(nsd_site_order){0});
    const size_t slot_bytes =
        nsd_real_bytes(layout->precision) * layout->lanes * layout->copies * NSD_HALF_SPINOR_REALS;
    const size_t bytes = shape.face_cells[face / 2] * slot_bytes;
    return (face_span){shape.face_start[face / 2] * slot_bytes + face % 2 * bytes, bytes};
}

size_t nsd_halo_bytes(const nsd_layout *layout)
{
    const face_span last = span_of(layout, FACES - 1);
    return last.offset + last.bytes;
}

nsd_status nsd_halo_create(nsd_domain *domain)
{
    nsd_device *device = domain->stencil.device;
    nsd_halo *halo = &domain->halo;
    const size_t bytes = nsd_halo_bytes(&domain->stencil.layout);
    if (bytes == 0)
        return NSD_OK;
    NSD_TRY(nsd_buffer_create(device, bytes, &halo->packed));
    NSD_TRY(nsd_buffer_create(device, bytes, &halo->arrived));
    NSD_TRY(nsd_pinned_create(device, bytes, &halo->outbox));
    NSD_TRY(nsd_pinned_create(device, bytes, &halo->inbox));
    /* A CPU has no copy engine: on a second queue a copy would wait behind the interior. */
    if (device->info.type == NSD_DEVICE_CPU)
        return NSD_OK;
    return nsd_device_create_queue(device, &halo->queue);
}

void nsd_halo_destroy(nsd_halo *halo)
{
    nsd_release_event(&halo->fetched);
    nsd_release_event(&halo->delivered);
    if (halo->queue)
        clReleaseCommandQueue(halo->queue);
    nsd_buffer_destroy(halo->packed);
    nsd_buffer_destroy(halo->arrived);
    nsd_pinned_destroy(&halo->outbox);
    nsd_pinned_destroy(&halo->inbox);
}

typedef struct {
    unsigned rank, domain;
    bool is_here;
} neighbour;

static neighbour neighbour_of(const nsd_dslash *dslash, unsigned domain, unsigned face)
{
    const unsigned axis = face / 2, parts = dslash->partition_grid[axis];
    const unsigned own_rank = nsd_comm_rank(dslash->geometry.comm);
    const bool ahead = face % 2;
    unsigned at[NSD_AXES];
    nsd_site_coordinates(dslash->partition_grid, domain, at);
    const bool leaves_rank = at[axis] == (ahead ? parts - 1 : 0);
    const unsigned rank =
        leaves_rank ? nsd_neighbour_rank(&dslash->geometry, axis, ahead ? +1 : -1) : own_rank;
    at[axis] = (at[axis] + (ahead ? 1 : parts - 1)) % parts;
    return (neighbour){rank, (unsigned)nsd_site_index(dslash->partition_grid, at),
                       rank == own_rank};
}

static nsd_status flush_copies(const nsd_domain *domain)
{
    NSD_TRY(nsd_opencl(clFlush(domain->stencil.device->queue), "start the device's work"));
    return domain->halo.queue ? nsd_opencl(clFlush(domain->halo.queue), "start a copy") : NSD_OK;
}

nsd_status nsd_halo_send(nsd_dslash *dslash, unsigned domain, cl_event packed)
{
    /* The last application's faces must have left every host buffer before it is refilled. */
    for (unsigned each = 0; each < dslash->domain_count; each++)
        NSD_TRY(nsd_await_event(&dslash->domains[each].halo.delivered));
    nsd_halo *halo = &dslash->domains[domain].halo;
    const size_t bytes = nsd_buffer_size(halo->packed);
    const nsd_ordering ordering = {halo->queue, packed, &halo->fetched};
    NSD_TRY(nsd_enqueue_read(dslash->domains[domain].stencil.device, nsd_buffer_mem(halo->packed),
                             0, bytes, halo->outbox.host, &ordering));
    nsd_count(NSD_COUNT_HALO_BYTES, bytes);
    return flush_copies(&dslash->domains[domain]);
}

/* A message is tagged with the domain and the face that it arrives at. */
static size_t list_messages(const nsd_dslash *dslash, nsd_message *messages)
{
    size_t count = 0;
    for (unsigned domain = 0; domain < dslash->domain_count; domain++) {
        const nsd_halo *halo = &dslash->domains[domain].halo;
        for (unsigned face = 0; face < FACES; face++) {
            const face_span span = span_of(&dslash->domains[domain].stencil.layout, face);
            const neighbour next = neighbour_of(dslash, domain, face);
            if (next.is_here)
                continue;
            messages[count++] = (nsd_message){(char *)halo->inbox.host + span.offset, span.bytes,
                                              next.rank, domain * FACES + face, false};
            messages[count++] = (nsd_message){(char *)halo->outbox.host + span.offset, span.bytes,
                                              next.rank, next.domain * FACES + (face ^ 1), true};
        }
    }
    return count;
}

nsd_status nsd_halo_exchange(nsd_dslash *dslash)
{
    nsd_status status = NSD_OK;
    for (unsigned domain = 0; domain < dslash->domain_count; domain++) {
        const nsd_status fetched = nsd_await_event(&dslash->domains[domain].halo.fetched);
        status = status == NSD_OK ? fetched : status;
    }
    nsd_message messages[NSD_MAX_DOMAINS * FACES * 2];
    const nsd_span span = nsd_span_begin("halo", "exchange");
    const nsd_status exchanged =
        nsd_comm_exchange(dslash->geometry.comm, messages, list_messages(dslash, messages));
    nsd_span_end(span);
    return exchanged == NSD_OK ? status : exchanged;
}

nsd_status nsd_halo_deliver(nsd_dslash *dslash, unsigned domain)
{
    const nsd_stencil *stencil = &dslash->domains[domain].stencil;
    nsd_halo *halo = &dslash->domains[domain].halo;
    const nsd_ordering ordering = {.queue = halo->queue, .done = &halo->delivered};
    for (unsigned face = 0; face < FACES; face++) {
        const face_span span = span_of(&stencil->layout, face);
        if (span.bytes == 0)
            continue;
        const neighbour next = neighbour_of(dslash, domain, face);
        const char *from = next.is_here ? (char *)dslash->domains[next.domain].halo.outbox.host +
                                              span_of(&stencil->layout, face ^ 1).offset
                                        : (char *)halo->inbox.host + span.offset;
        /* The queue is in order, so the last copy's event stands for all. */
        nsd_release_event(&halo->delivered);
        NSD_TRY(nsd_enqueue_write(stencil->device, nsd_buffer_mem(halo->arrived), span.offset,
                                  span.bytes, from, &ordering));
    }
    return flush_copies(&dslash->domains[domain]);
}
