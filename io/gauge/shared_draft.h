/* A file that all ranks write under a temporary name. It gets its own name only after it has been
 * read back from storage and found to hold what was written. */
#ifndef NSD_IO_GAUGE_SHARED_DRAFT_H
#define NSD_IO_GAUGE_SHARED_DRAFT_H

#include "host/runtime/files.h"

#include <nearside/ranks.h>

typedef struct {
    const nsd_comm *comm;
    nsd_draft file;          /* rank 0 owns it, and each rank has its own descriptor */
    _Atomic uint64_t digest; /* of the bytes that this rank wrote */
} nsd_shared_draft;

/* Collective. Fails unless every rank can open the file. */
nsd_status nsd_shared_draft_begin(const nsd_comm *comm, const char *path, nsd_shared_draft *draft);

/* For any thread of any rank. No byte may be written twice. */
nsd_status nsd_shared_draft_write(nsd_shared_draft *draft, uint64_t offset, const void *data,
                                  size_t bytes);

/* Collective. Flushes the file, whose size is `bytes`, and checks it by reading it back. */
nsd_status nsd_shared_draft_verify(const nsd_shared_draft *draft, uint64_t bytes);

/* Collective. If `status` is NSD_OK on all ranks, verifies the file and renames it. On any failure
 * removes it. */
nsd_status nsd_shared_draft_end(nsd_shared_draft *draft, uint64_t bytes, nsd_status status);

/* Removes the file. Not collective, and keeps nsd_last_error(). */
void nsd_shared_draft_discard(nsd_shared_draft *draft);

#endif
