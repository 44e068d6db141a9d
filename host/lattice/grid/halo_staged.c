/* Faces are in the same order in all four buffers of a domain. */
#include "host/lattice/grid/halo_transport.h"
#include "host/measure/trace.h"
#include "host/runtime/buffer.h"
#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "partition/comm/comm.h"

#include <stdlib.h>

typedef struct {
    nsd_device *device;
    nsd_buffer *send, *receive;
    nsd_pinned host_send, host_receive;
    cl_command_queue queue; /* for the copies; NULL where they share the device's own */
    cl_event downloaded, uploaded;
} endpoint;

typedef struct {
    const nsd_decomposition *decomposition;
    size_t face_offset[NSD_FACES], face_bytes[NSD_FACES]; /* the same in every domain */
    unsigned count;
    endpoint ends[];
} staged;

static nsd_status create_endpoint(nsd_device *device, size_t bytes, endpoint *end)
{
    end->device = device;
    NSD_TRY(nsd_buffer_create(device, bytes, &end->send));
    NSD_TRY(nsd_buffer_create(device, bytes, &end->receive));
    NSD_TRY(nsd_pinned_create(device, bytes, &end->host_send));
    NSD_TRY(nsd_pinned_create(device, bytes, &end->host_receive));
    /* Without a copy engine, a copy on a second queue would wait behind the interior. */
    return device->traits.copy_engine ? nsd_device_create_queue(device, &end->queue) : NSD_OK;
}

static nsd_status create(const nsd_decomposition *decomposition, size_t cell_bytes,
                         nsd_halo_buffers *buffers, void **state)
{
    const nsd_layout *layout = &decomposition->domains[0].layout;
    staged *halo = *state =
        calloc(1, sizeof *halo + decomposition->domain_count * sizeof(endpoint));
    NSD_REQUIRE_MEMORY(halo);
    halo->decomposition = decomposition;
    halo->count = decomposition->domain_count;
    for (unsigned face = 0; face < NSD_FACES; face++) {
        const size_t cells = layout->face_cells[face / 2];
        halo->face_offset[face] = (layout->face_start[face / 2] + face % 2 * cells) * cell_bytes;
        halo->face_bytes[face] = cells * cell_bytes;
    }
    for (unsigned i = 0; i < halo->count; i++) {
        endpoint *end = &halo->ends[i];
        NSD_TRY(create_endpoint(decomposition->domains[i].device, layout->halo_cells * cell_bytes,
                                end));
        buffers[i] = (nsd_halo_buffers){nsd_buffer_mem(end->send), nsd_buffer_mem(end->receive)};
    }
    return NSD_OK;
}

static void destroy(void *state)
{
    staged *halo = state;
    /* One domain's copies read another's host buffers, so all must end before any is freed. */
    for (unsigned i = 0; i < halo->count; i++)
        if (halo->ends[i].queue)
            clFinish(halo->ends[i].queue);
    for (endpoint *end = halo->ends; end < halo->ends + halo->count; end++) {
        nsd_release_event(&end->downloaded);
        nsd_release_event(&end->uploaded);
        if (end->queue)
            clReleaseCommandQueue(end->queue);
        nsd_buffer_destroy(end->send);
        nsd_buffer_destroy(end->receive);
        nsd_pinned_destroy(&end->host_send);
        nsd_pinned_destroy(&end->host_receive);
    }
    free(halo);
}

static nsd_status flush_copies(const endpoint *end)
{
    NSD_TRY(nsd_opencl(clFlush(end->device->queue), "start the device's work"));
    return end->queue ? nsd_opencl(clFlush(end->queue), "start a copy") : NSD_OK;
}

static nsd_status drain(void *state)
{
    staged *halo = state;
    for (unsigned i = 0; i < halo->count; i++)
        NSD_TRY(nsd_await_event(&halo->ends[i].uploaded));
    return NSD_OK;
}

static nsd_status send_faces(void *state, unsigned domain, cl_event packed)
{
    /* The previous faces must have left every host buffer before it is refilled. */
    NSD_TRY(drain(state));
    endpoint *end = &((staged *)state)->ends[domain];
    const nsd_ordering ordering = {.queue = end->queue, .after = packed, .done = &end->downloaded};
    NSD_TRY(nsd_enqueue_read(end->device, nsd_buffer_mem(end->send), 0, nsd_buffer_size(end->send),
                             end->host_send.host, &ordering));
    return flush_copies(end);
}

static void *face_in(const staged *halo, const nsd_pinned *buffer, unsigned face)
{
    return (char *)buffer->host + halo->face_offset[face];
}

/* A message is tagged with the domain and the face that it arrives at. */
static size_t list_messages(const staged *halo, nsd_message *messages)
{
    size_t count = 0;
    for (unsigned tag = 0; tag < halo->count * NSD_FACES; tag++) {
        const unsigned domain = tag / NSD_FACES, face = tag % NSD_FACES;
        const endpoint *end = &halo->ends[domain];
        const nsd_neighbour next = nsd_neighbour_of(halo->decomposition, domain, face);
        if (next.is_local)
            continue;
        messages[count++] = (nsd_message){face_in(halo, &end->host_receive, face),
                                          halo->face_bytes[face], next.rank, tag, false};
        messages[count++] =
            (nsd_message){face_in(halo, &end->host_send, face), halo->face_bytes[face], next.rank,
                          next.domain * NSD_FACES + (face ^ 1), true};
    }
    return count;
}

static nsd_status exchange(void *state)
{
    staged *halo = state;
    nsd_status status = NSD_OK;
    for (unsigned i = 0; i < halo->count; i++) {
        const nsd_status downloaded = nsd_await_event(&halo->ends[i].downloaded);
        status = status == NSD_OK ? downloaded : status;
    }
    nsd_message messages[NSD_MAX_DOMAINS * NSD_FACES * 2];
    const nsd_span span = nsd_span_begin("halo", "exchange");
    const nsd_status exchanged = nsd_comm_exchange(halo->decomposition->geometry.comm, messages,
                                                   list_messages(halo, messages));
    nsd_span_end(span);
    return exchanged == NSD_OK ? status : exchanged;
}

static nsd_status receive_faces(void *state, unsigned domain, cl_event *arrived)
{
    staged *halo = state;
    endpoint *end = &halo->ends[domain];
    const nsd_ordering ordering = {.queue = end->queue, .done = &end->uploaded};
    for (unsigned face = 0; face < NSD_FACES; face++) {
        if (halo->face_bytes[face] == 0)
            continue;
        const nsd_neighbour next = nsd_neighbour_of(halo->decomposition, domain, face);
        const void *from = next.is_local
                               ? face_in(halo, &halo->ends[next.domain].host_send, face ^ 1)
                               : face_in(halo, &end->host_receive, face);
        /* The queue is in order, so the last copy's event stands for all. */
        nsd_release_event(&end->uploaded);
        NSD_TRY(nsd_enqueue_write(end->device, nsd_buffer_mem(end->receive),
                                  halo->face_offset[face], halo->face_bytes[face], from,
                                  &ordering));
    }
    *arrived = end->uploaded;
    return flush_copies(end);
}

const nsd_halo_transport nsd_staged_transport = {.create = create,
                                                 .send = send_faces,
                                                 .exchange = exchange,
                                                 .receive = receive_faces,
                                                 .drain = drain,
                                                 .destroy = destroy};
