/* Words that the host and unmodified kernels both use: in managed memory under some hint, or in a
 * buffer and pinned memory with copies between. A workload is written once, against this. */
#ifndef NSD_EXPERIMENTS_MANAGED_WORKSPACE_H
#define NSD_EXPERIMENTS_MANAGED_WORKSPACE_H

#include "bench/experiments/harness.h"
#include "host/runtime/buffer.h"

#include <nearside/managed.h>

typedef enum {
    BY_COPIES,
    NO_HINT,
    BY_PREFETCH,
    READ_MOSTLY,
    PREFER_HOST,
    PREFER_DEVICE,
    ACCESSED_BY,
    SHARING_WAYS
} sharing_way;

/* Those of cl/bench/managed.cl. */
typedef enum {
    FILL,
    ADD,
    SCALE,
    ORDER_PAIRS,
    KERNELS
} workspace_kernel;

typedef struct {
    nsd_device *device;
    sharing_way way;
    size_t count;
    uint32_t *words;
    cl_kernel kernels[KERNELS];
    nsd_buffer *buffer;
    nsd_pinned pinned;
} workspace;

static inline uint32_t managed_word(size_t index, uint32_t seed)
{
    const uint32_t bits = ((uint32_t)index + seed * 0x3c6ef372U) * 0x9e3779b1U;
    return (bits ^ (bits >> 15)) * 0x85ebca6bU;
}

/* With `separate_copies`, even a CPU device migrates pages. Destroy the workspace even if this
 * fails. */
nsd_status workspace_create(nsd_device *device, sharing_way way, bool separate_copies, size_t count,
                            workspace *space);
void workspace_destroy(workspace *space);

/* Says that one side is about to use the words. Copies and prefetches are enqueued here. */
nsd_status workspace_hand_over(const workspace *space, nsd_location to, size_t first, size_t count);

/* Enqueues a kernel that uses the first `count` words. */
nsd_status workspace_launch(const workspace *space, workspace_kernel kernel, size_t count,
                            uint32_t argument);

/* Fails with NSD_BAD_DATA unless word i of `count` is managed_word(i, seed) + `added`. */
nsd_status check_managed_words(const uint32_t *words, size_t count, uint32_t seed, uint32_t added);

/* Brings managed words to the host, and writes that pattern to every `stride`th. */
nsd_status write_managed_words(uint32_t *words, size_t count, size_t stride, uint32_t seed);

#endif
