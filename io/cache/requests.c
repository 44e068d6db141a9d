#include "io/cache/requests.h"

#include <errno.h>
#include <liburing.h>
#include <stdlib.h>
#include <unistd.h>

struct nsd_ring {
    struct io_uring uring;
    bool broken; /* it holds entries that were never submitted, so it is not entered again */
};

nsd_ring *nsd_ring_create(void)
{
    nsd_ring *ring = calloc(1, sizeof *ring);
    if (ring && io_uring_queue_init(NSD_MAX_REQUESTS, &ring->uring, 0) == 0)
        return ring;
    free(ring);
    return NULL;
}

void nsd_ring_destroy(nsd_ring *ring)
{
    if (ring)
        io_uring_queue_exit(&ring->uring);
    free(ring);
}

static void prepare(nsd_ring *ring, nsd_request *request)
{
    struct io_uring_sqe *entry = io_uring_get_sqe(&ring->uring);
    io_uring_prep_rw(request->writes ? IORING_OP_WRITE : IORING_OP_READ, entry, request->descriptor,
                     request->memory, (unsigned)(request->bytes + request->padding),
                     request->offset);
    io_uring_sqe_set_data(entry, request);
}

/* Waits for all that were submitted, whatever happens: until then the system owns their memory. */
static void run_in_ring(nsd_ring *ring, unsigned count)
{
    const int accepted = io_uring_submit_and_wait(&ring->uring, count);
    ring->broken = accepted != (int)count;
    for (int left = accepted; left > 0;) {
        struct io_uring_cqe *completion;
        if (io_uring_wait_cqe(&ring->uring, &completion) != 0)
            continue;
        nsd_request *request = io_uring_cqe_get_data(completion);
        if (completion->res > 0)
            request->done = (size_t)completion->res;
        io_uring_cqe_seen(&ring->uring, completion);
        left--;
    }
}

/* Also retries what the ring left short or failed, which yields the error code. */
static void finish_synchronously(nsd_request *request)
{
    while (request->done < request->bytes && !request->error) {
        char *memory = request->memory + request->done;
        const size_t bytes = request->bytes + request->padding - request->done;
        const off_t offset = (off_t)(request->offset + request->done);
        const ssize_t moved = request->writes ? pwrite(request->descriptor, memory, bytes, offset)
                                              : pread(request->descriptor, memory, bytes, offset);
        if (moved > 0)
            request->done += (size_t)moved;
        else if (moved == 0)
            request->error = NSD_FILE_ENDED;
        else if (errno != EINTR)
            request->error = errno;
    }
}

void nsd_perform_requests(nsd_ring *ring, nsd_request *requests, size_t count)
{
    unsigned queued = 0;
    for (size_t i = 0; i < count && ring && !ring->broken; i++) {
        if (requests[i].queues && !requests[i].error) {
            prepare(ring, &requests[i]);
            queued++;
        }
    }
    if (queued > 0)
        run_in_ring(ring, queued);
    for (size_t i = 0; i < count; i++)
        finish_synchronously(&requests[i]);
}
