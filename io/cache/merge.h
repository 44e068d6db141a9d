/* One disk request costs about as much as 16 KiB of data. So small requests that are close together
 * in a file are merged into one, through a buffer of huge pages. A large request on scattered
 * memory bounces through that buffer too, because a disk pays for each physical run of memory.
 * All others use their own memory directly. */
#ifndef NSD_CACHE_MERGE_H
#define NSD_CACHE_MERGE_H

#include "io/cache/requests.h"

enum {
    NSD_REQUEST_BYTES = 16 << 10,
    NSD_MERGE_BUFFER_BYTES = 4 << 20 /* also the limit of a request */
};

/* By direction: reading, then writing. */
typedef struct {
    uint64_t requests[2], bytes[2];
} nsd_traffic;

/* As nsd_perform_requests(). `buffer` is aligned for direct I/O. Returns what the system did. */
nsd_traffic nsd_perform_merged(nsd_ring *ring, char *buffer, nsd_request *requests, size_t count);

#endif
