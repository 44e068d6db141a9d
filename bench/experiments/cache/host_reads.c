/* The baselines for random lookups, which read on the host with no device involved. */
#include "bench/experiments/cache/suite.h"

#include <errno.h>
#include <liburing.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK_WORDS = BLOCK_BYTES / sizeof(uint64_t)
};

typedef struct {
    int descriptor;
    const uint64_t *indices;
    uint64_t *answers;
    struct io_uring ring;
    uint64_t (*blocks)[BLOCK_WORDS];
    size_t count, begun, ended;
    bool failed;
} reading;

static void begin_next(reading *all, size_t block)
{
    if (all->begun == all->count)
        return;
    struct io_uring_sqe *entry = io_uring_get_sqe(&all->ring);
    io_uring_prep_read(entry, all->descriptor, all->blocks[block], BLOCK_BYTES,
                       all->indices[all->begun] / BLOCK_WORDS * BLOCK_BYTES);
    entry->user_data = all->begun++ << 16 | block;
}

static nsd_status keep_ring_full(reading *all, unsigned depth)
{
    for (size_t block = 0; block < depth; block++)
        begin_next(all, block);
    while (all->ended < all->count) {
        const int code = io_uring_submit_and_wait(&all->ring, 1);
        NSD_REQUIRE(code >= 0 || code == -EINTR, NSD_IO_ERROR, "io_uring failed: %s",
                    strerror(-code));
        for (struct io_uring_cqe *done; io_uring_peek_cqe(&all->ring, &done) == 0; all->ended++) {
            const size_t read = done->user_data >> 16, block = done->user_data & 0xffff;
            all->failed |= done->res != BLOCK_BYTES;
            all->answers[read] = all->blocks[block][all->indices[read] % BLOCK_WORDS];
            io_uring_cqe_seen(&all->ring, done);
            begin_next(all, block);
        }
    }
    NSD_REQUIRE(!all->failed, NSD_IO_ERROR, "a read through io_uring failed");
    return NSD_OK;
}

nsd_status cache_read_by_ring(int descriptor, unsigned depth, const uint64_t *indices, size_t count,
                              uint64_t *answers)
{
    reading all = {
        .descriptor = descriptor, .indices = indices, .answers = answers, .count = count};
    const int code = io_uring_queue_init(depth, &all.ring, 0);
    NSD_REQUIRE(code == 0, NSD_UNSUPPORTED, "the system refuses io_uring: %s", strerror(-code));
    nsd_status status = nsd_host_allocate(nsd_max((size_t)depth * BLOCK_BYTES, NSD_HUGE_PAGE_BYTES),
                                          "reading", (void **)&all.blocks);
    if (status == NSD_OK)
        status = keep_ring_full(&all, depth);
    io_uring_queue_exit(&all.ring);
    free(all.blocks);
    return status;
}

static nsd_status read_plainly(void *context, size_t begin, size_t end, unsigned worker)
{
    (void)worker;
    const reading *all = context;
    _Alignas(BLOCK_BYTES) uint64_t block[BLOCK_WORDS];
    for (size_t i = begin; i < end; i++) {
        const off_t offset = (off_t)(all->indices[i] / BLOCK_WORDS * BLOCK_BYTES);
        NSD_REQUIRE(pread(all->descriptor, block, BLOCK_BYTES, offset) == BLOCK_BYTES, NSD_IO_ERROR,
                    "a read failed: %s", strerror(errno));
        all->answers[i] = block[all->indices[i] % BLOCK_WORDS];
    }
    return NSD_OK;
}

nsd_status cache_read_by_threads(int descriptor, const uint64_t *indices, size_t count,
                                 uint64_t *answers)
{
    reading all = {.descriptor = descriptor, .indices = indices, .answers = answers};
    return nsd_parallel_for(count, 256, read_plainly, &all);
}
