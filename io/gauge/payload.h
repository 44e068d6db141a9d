/* Payloads in the common order: sites x fastest, then mu, row and column. A box moves between file
 * and memory in pieces that stay in the cache from the read to the checksum to the conversion. */
#ifndef NSD_IO_GAUGE_PAYLOAD_H
#define NSD_IO_GAUGE_PAYLOAD_H

#include "host/runtime/files.h"
#include "io/gauge/file.h"

enum {
    NSD_PIECE_BYTES = 256 << 10
};

/* Turns `count` stored links into whole ones in double precision. */
void nsd_decode_links(const nsd_gauge_header *header, const unsigned char *stored, size_t count,
                      double *links);

/* Each gives the sums of this rank's part alone. Links are written whole and big-endian. */
nsd_status nsd_read_payload(const nsd_gauge_file *file, const nsd_gauge_part *part,
                            nsd_progress progress, nsd_sums *sums);
nsd_status nsd_write_payload(const nsd_draft *draft, const nsd_gauge_header *header,
                             const nsd_gauge_part *part, nsd_progress progress, nsd_sums *sums);

/* transfer.c. Each of these is collective. */

/* A draft that rank 0 owns, and whose name the other ranks know. */
nsd_status nsd_shared_draft_begin(const nsd_comm *comm, const char *path, nsd_draft *draft);
nsd_status nsd_shared_draft_end(const nsd_comm *comm, nsd_draft *draft, nsd_status status);

/* Ends it on this rank, without waiting for the others. */
nsd_status nsd_shared_draft_leave(const nsd_comm *comm, nsd_draft *draft, nsd_status status);

/* Writes every rank's part, which may be empty, and sets the header's sums. */
nsd_status nsd_shared_draft_write(nsd_draft *draft, nsd_gauge_header *header,
                                  const nsd_gauge_part *part, nsd_progress progress);

#endif
