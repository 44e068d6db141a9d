#include "bench/experiments/transfer.h"

#include "host/runtime/buffer.h"
#include "host/runtime/commands.h"
#include "host/runtime/system.h"

#include <stdlib.h>

typedef struct {
    nsd_device *device;
    bool to_host;
    size_t bytes;
    nsd_buffer *buffer;
    nsd_pinned pinned;
    void *pageable;
    uint64_t *host; /* one of those two */
} transfer;

static nsd_status run_transfer(void *context, size_t iterations)
{
    const transfer *t = context;
    cl_mem memory = nsd_buffer_mem(t->buffer);
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < iterations && status == NSD_OK; i++)
        status = t->to_host ? nsd_enqueue_read(t->device, memory, 0, t->bytes, t->host, NULL)
                            : nsd_enqueue_write(t->device, memory, 0, t->bytes, t->host, NULL);
    /* Wait even after a failure, because the host's memory may be freed next. */
    const nsd_status finished = nsd_device_finish(t->device);
    return status == NSD_OK ? finished : status;
}

static void fill_host(const transfer *t, bool as_source)
{
    for (size_t i = 0; i < t->bytes / sizeof *t->host; i++)
        t->host[i] = as_source ? nsd_mix(i) : 0;
}

static nsd_status reset_transfer(void *context)
{
    const transfer *t = context;
    fill_host(t, t->to_host);
    NSD_TRY(nsd_buffer_write(t->buffer, 0, t->bytes, t->host));
    fill_host(t, !t->to_host);
    return NSD_OK;
}

static nsd_status check_transfer(void *context)
{
    const transfer *t = context;
    if (!t->to_host) {
        fill_host(t, false);
        NSD_TRY(nsd_buffer_read(t->buffer, 0, t->bytes, t->host));
    }
    for (size_t i = 0; i < t->bytes / sizeof *t->host; i++)
        NSD_REQUIRE(t->host[i] == nsd_mix(i), NSD_BAD_DATA, "the copy differs at byte %zu",
                    i * sizeof *t->host);
    return NSD_OK;
}

static void destroy_transfer(void *context)
{
    transfer *t = context;
    nsd_buffer_destroy(t->buffer);
    nsd_pinned_destroy(&t->pinned);
    free(t->pageable);
    free(t);
}

static nsd_status set_up(const transfer *wanted, bool pageable, void **context)
{
    transfer *t = *context = malloc(sizeof *t);
    NSD_REQUIRE_MEMORY(t);
    *t = *wanted;
    NSD_TRY(nsd_buffer_create(t->device, t->bytes, &t->buffer));
    NSD_TRY(pageable ? nsd_host_allocate(t->bytes, "timing a transfer", &t->pageable)
                     : nsd_pinned_create(t->device, t->bytes, &t->pinned));
    t->host = pageable ? t->pageable : t->pinned.host;
    return reset_transfer(t);
}

static nsd_status copy_subject(const bench_session *session, size_t bytes, bool pageable,
                               bool to_host, bench_subject *subject)
{
    const transfer wanted = {.device = session->run->device, .to_host = to_host, .bytes = bytes};
    *subject = (bench_subject){.run = run_transfer,
                               .reset = reset_transfer,
                               .check = check_transfer,
                               .destroy = destroy_transfer,
                               .work = (double)wanted.bytes * nsd_comm_size(session->run->comm)};
    snprintf(subject->name, sizeof subject->name, "%s memory", pageable ? "pageable" : "pinned");
    return bench_admit(session, subject, set_up(&wanted, pageable, &subject->context));
}

nsd_status bench_transfer_subject(const bench_session *session, bool pageable, bool to_host,
                                  bench_subject *subject)
{
    const size_t bytes = (size_t)(session->quick ? 2 : 128) << 20;
    return copy_subject(session, bytes, pageable, to_host, subject);
}

nsd_status bench_pinned_copy_subject(const bench_session *session, size_t bytes, bool to_host,
                                     bench_subject *subject)
{
    return copy_subject(session, bytes, false, to_host, subject);
}
