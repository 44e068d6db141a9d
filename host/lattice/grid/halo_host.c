/* One set of buffers serves all exchanges. A domain's receives start only once one of its new faces
 * has reached the host, as the kernel that read the previous ones has then ended. */
#include "host/lattice/grid/halo_host.h"

#include "host/measure/trace.h"
#include "host/paging/coherence.h"
#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <stdlib.h>
#include <string.h>

/* A large face travels in pieces, so that its copies overlap its way between the ranks. */
enum {
    MAX_PIECES = 4,
    ROUTES = NSD_FACES * MAX_PIECES
};
static const size_t min_piece_bytes = 1 << 20;

/* What goes out by one piece of a domain's face, and what comes in there. */
typedef struct route {
    size_t offset, bytes;
    nsd_request *send, *receive; /* NULL if the neighbour is in this process */
    const struct route *source;  /* and then its route */
    char *outgoing, *incoming;
    cl_event downloaded;
    bool on_host, sending, receiving;
} route;

typedef struct {
    nsd_device *device;
    const nsd_halo_buffers *buffers;
    route routes[ROUTES];   /* by face and piece; `bytes` is 0 for one that is not used */
    cl_command_queue queue; /* for copies; NULL where they share the device's own */
    cl_event uploaded;      /* of the latest copy, which stands for all, as queues are in order */
    /* Where kernels write to the host's memory, one of them then stores the count in the flag. */
    cl_kernel signal;
    nsd_area flag;
    cl_uint signals;
} endpoint;

struct nsd_host_faces {
    double spin_seconds;
    nsd_failure failure;
    unsigned count;
    endpoint ends[];
};

#define FOR_EACH_ROUTE(way, end)                                                                   \
    for (route * (way) = (end)->routes; (way) < (end)->routes + ROUTES; (way)++)                   \
        if ((way)->bytes)

bool nsd_passes_host(const nsd_decomposition *decomposition, unsigned domain, unsigned face)
{
    const nsd_domain *domains = decomposition->domains;
    const nsd_neighbour next = nsd_neighbour_of(decomposition, domain, face);
    return domains[domain].layout.cut[face / 2] &&
           (!next.is_local ||
            domains[next.domain].device->context != domains[domain].device->context);
}

/* A message is tagged with the domain and the route that it arrives at. */
static nsd_status create_route(nsd_host_faces *faces, const nsd_decomposition *decomposition,
                               size_t cell_bytes, unsigned domain, unsigned number)
{
    const unsigned face = number / MAX_PIECES, piece = number % MAX_PIECES;
    const unsigned opposite = (face ^ 1) * MAX_PIECES + piece;
    const nsd_layout *layout = &decomposition->domains[domain].layout;
    const size_t cells = layout->face_cells[face / 2];
    const size_t pieces = nsd_min(nsd_max(cells * cell_bytes / min_piece_bytes, 1), MAX_PIECES);
    if (piece >= pieces || !nsd_passes_host(decomposition, domain, face))
        return NSD_OK;
    const nsd_neighbour next = nsd_neighbour_of(decomposition, domain, face);
    endpoint *end = &faces->ends[domain];
    route *way = &end->routes[number];
    const size_t first = cells * piece / pieces;
    way->offset = (nsd_face_start(layout, face) + first) * cell_bytes;
    way->bytes = (cells * (piece + 1) / pieces - first) * cell_bytes;
    way->outgoing = end->buffers->send.host + way->offset;
    way->incoming = end->buffers->receive.host + way->offset;
    if (next.is_local) {
        way->source = &faces->ends[next.domain].routes[opposite];
        return NSD_OK;
    }
    const nsd_message in = {way->incoming, way->bytes, next.rank, domain * ROUTES + number, false};
    const nsd_message out = {way->outgoing, way->bytes, next.rank, next.domain * ROUTES + opposite,
                             true};
    NSD_TRY(nsd_request_create(decomposition->geometry.comm, &in, &way->receive));
    return nsd_request_create(decomposition->geometry.comm, &out, &way->send);
}

static nsd_status prepare_endpoint(endpoint *end)
{
    nsd_device *device = end->device;
    const nsd_area_kind kind = end->buffers->send.kind;
    /* Without a copy engine, a copy on a second queue would wait behind the interior. */
    if (kind == NSD_AREA_MIRRORED)
        return device->traits.copy_engine ? nsd_device_create_queue(device, &end->queue) : NSD_OK;
    nsd_coherence_mode mode;
    NSD_TRY(nsd_coherence_mode_of(device, &mode));
    NSD_TRY(nsd_area_create(device, kind, sizeof end->signals, false, &end->flag));
    return nsd_kernel_build(device, "#include <nearside/lattice/signal.cl>", mode.options,
                            "signal_host", &end->signal);
}

nsd_status nsd_host_faces_create(const nsd_decomposition *decomposition, size_t cell_bytes,
                                 const nsd_halo_buffers *buffers, nsd_host_faces **made)
{
    nsd_host_faces *faces = *made =
        calloc(1, sizeof *faces + decomposition->domain_count * sizeof(endpoint));
    NSD_REQUIRE_MEMORY(faces);
    faces->count = decomposition->domain_count;
    /* A sleep lasts longer than a small exchange, but a CPU's kernels need the core. */
    faces->spin_seconds =
        decomposition->domains[0].device->traits.on_host ? NSD_PROMPT_SECONDS : 5e-3;
    for (unsigned i = 0; i < faces->count; i++) {
        faces->ends[i].device = decomposition->domains[i].device;
        faces->ends[i].buffers = &buffers[i];
        NSD_TRY(prepare_endpoint(&faces->ends[i]));
        for (unsigned number = 0; number < ROUTES; number++)
            NSD_TRY(create_route(faces, decomposition, cell_bytes, i, number));
    }
    return NSD_OK;
}

void nsd_host_faces_destroy(nsd_host_faces *faces)
{
    for (unsigned i = 0; faces && i < faces->count; i++) {
        endpoint *end = &faces->ends[i];
        if (end->queue) {
            clFinish(end->queue);
            clReleaseCommandQueue(end->queue);
        }
        FOR_EACH_ROUTE (way, end) {
            nsd_request_destroy(way->send);
            nsd_request_destroy(way->receive);
            nsd_release_event(&way->downloaded);
        }
        nsd_release_event(&end->uploaded);
        nsd_release_kernel(end->signal);
        nsd_area_destroy(&end->flag);
    }
    free(faces);
}

static nsd_status flush_copies(const endpoint *end)
{
    return nsd_opencl(clFlush(end->queue ? end->queue : end->device->queue), "start a copy");
}

static nsd_status enqueue_signal(endpoint *end)
{
    const cl_uint next = end->signals + 1;
    NSD_TRY(NSD_SET_ARGS(end->signal, NSD_ARG(end->flag.memory), NSD_ARG(next)));
    NSD_TRY(nsd_kernel_launch(end->device, end->signal, 1, 1));
    end->signals = next;
    return NSD_OK;
}

nsd_status nsd_host_faces_fetch(nsd_host_faces *faces, unsigned domain, cl_mem from,
                                cl_event packed)
{
    endpoint *end = &faces->ends[domain];
    if (end->signal)
        return enqueue_signal(end);
    FOR_EACH_ROUTE (way, end) {
        const nsd_ordering ordering = {end->queue, packed, .done = &way->downloaded};
        NSD_TRY(
            nsd_enqueue_read(end->device, from, way->offset, way->bytes, way->outgoing, &ordering));
    }
    return flush_copies(end);
}

static bool is_signalled(const endpoint *end)
{
    return __atomic_load_n((const cl_uint *)end->flag.host, __ATOMIC_ACQUIRE) == end->signals;
}

/* A device that has failed never signals, so a long wait is left to the driver. */
static nsd_status await_signal(const endpoint *end, double spin_seconds)
{
    const double max_seconds = 1, start = nsd_now();
    while (!is_signalled(end) && nsd_now() - start < max_seconds)
        nsd_doze(start, spin_seconds);
    if (!is_signalled(end))
        NSD_TRY(nsd_device_finish(end->device));
    NSD_REQUIRE(is_signalled(end), NSD_DEVICE_ERROR, "%s did not signal that a halo is packed",
                end->device->info.name);
    return NSD_OK;
}

static nsd_status upload(endpoint *end, const route *way)
{
    if (end->signal)
        return NSD_OK;
    nsd_release_event(&end->uploaded);
    NSD_TRY(nsd_enqueue_write(end->device, end->buffers->receive.memory, way->offset, way->bytes,
                              way->incoming,
                              &(nsd_ordering){.queue = end->queue, .done = &end->uploaded}));
    return flush_copies(end);
}

/* A request that fails counts as complete, so that the exchange ends. */
static bool is_complete(nsd_host_faces *faces, nsd_request *request)
{
    bool done = false;
    const nsd_status status = nsd_request_test(request, &done);
    nsd_failure_note(&faces->failure, status);
    return done || status != NSD_OK;
}

/* Returns whether the route still has anything in flight. */
static bool advance_route(nsd_host_faces *faces, endpoint *end, route *way)
{
    if (way->receiving && (way->source ? way->source->on_host : is_complete(faces, way->receive))) {
        if (way->source)
            memcpy(way->incoming, way->source->outgoing, way->bytes);
        way->receiving = false;
        nsd_failure_note(&faces->failure, upload(end, way));
    }
    way->sending = way->sending && !is_complete(faces, way->send);
    return way->sending || way->receiving;
}

static bool advance(nsd_host_faces *faces)
{
    bool in_flight = false;
    for (endpoint *end = faces->ends; end < faces->ends + faces->count; end++)
        FOR_EACH_ROUTE (way, end)
            in_flight |= advance_route(faces, end, way);
    return in_flight;
}

static void start_receives(nsd_host_faces *faces, endpoint *end)
{
    FOR_EACH_ROUTE (way, end) {
        way->receiving = true;
        if (way->receive)
            nsd_failure_note(&faces->failure, nsd_request_start(way->receive));
    }
}

static void start_sends(nsd_host_faces *faces, endpoint *end)
{
    bool is_first = true;
    if (end->signal)
        nsd_failure_note(&faces->failure, await_signal(end, faces->spin_seconds));
    FOR_EACH_ROUTE (way, end) {
        nsd_failure_note(&faces->failure, nsd_await_event(&way->downloaded));
        if (is_first)
            start_receives(faces, end);
        is_first = false;
        way->on_host = true;
        way->sending = way->send != NULL;
        if (way->send)
            nsd_failure_note(&faces->failure, nsd_request_start(way->send));
        if (!end->signal)
            advance(faces);
    }
}

nsd_status nsd_host_faces_exchange(nsd_host_faces *faces)
{
    const nsd_span span = nsd_span_begin("halo", "exchange");
    for (endpoint *end = faces->ends; end < faces->ends + faces->count; end++)
        FOR_EACH_ROUTE (way, end)
            way->on_host = false;
    for (unsigned i = 0; i < faces->count; i++)
        start_sends(faces, &faces->ends[i]);
    for (const double start = nsd_now(); advance(faces);)
        nsd_doze(start, faces->spin_seconds);
    nsd_span_end(span);
    return nsd_failure_take(&faces->failure);
}

cl_event nsd_host_faces_arrival(const nsd_host_faces *faces, unsigned domain)
{
    return faces->ends[domain].uploaded;
}

nsd_status nsd_host_faces_drain(nsd_host_faces *faces)
{
    for (unsigned i = 0; i < faces->count; i++)
        NSD_TRY(nsd_await_event(&faces->ends[i].uploaded));
    return NSD_OK;
}
