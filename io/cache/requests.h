/* Batches of reads and writes: all at once through io_uring, or else one by one. */
#ifndef NSD_CACHE_REQUESTS_H
#define NSD_CACHE_REQUESTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NSD_MAX_REQUESTS = 256,
    NSD_MAX_BLOCK_BYTES = 4096, /* of direct I/O */
    NSD_FILE_ENDED = -1         /* as an error, beside those of errno */
};

typedef struct {
    int descriptor;
    bool writes;
    bool queues;    /* goes through the ring, if there is one */
    bool scattered; /* its memory may be of small pages that are physically far apart */
    uint64_t offset;
    char *memory;
    size_t bytes;
    size_t padding; /* bytes that a read at the file's end adds to make whole blocks */
    size_t max_gap; /* the most bytes before it that may also be read, to merge it */
    size_t done;
    int error;
} nsd_request;

/* For one thread at a time. */
typedef struct nsd_ring nsd_ring;

/* NULL where io_uring is refused. */
nsd_ring *nsd_ring_create(void);
void nsd_ring_destroy(nsd_ring *ring);

/* Returns when each is done or has its error. `ring` may be NULL. */
void nsd_perform_requests(nsd_ring *ring, nsd_request *requests, size_t count);

#endif
