/* Payloads in the common order: sites x fastest, then mu, row and column. A box moves between file
 * and memory in pieces that stay in the cache from the read to the checksum to the conversion. */
#ifndef NSD_IO_GAUGE_PAYLOAD_H
#define NSD_IO_GAUGE_PAYLOAD_H

#include "io/gauge/file.h"
#include "io/gauge/shared_draft.h"

enum {
    NSD_PIECE_BYTES = 256 << 10
};

/* Turns `count` stored links into whole ones in double precision. */
void nsd_decode_links(const nsd_gauge_header *header, const unsigned char *stored, size_t count,
                      double *links);

/* Both are collective, and give the checksum of the whole payload. A rank's part may be empty.
 * Links are written with all their rows, big-endian. */
nsd_status nsd_read_payload(const nsd_gauge_file *file, const nsd_gauge_part *part,
                            nsd_progress progress, nsd_sums *sums);
nsd_status nsd_write_payload(nsd_shared_draft *draft, const nsd_gauge_header *header,
                             const nsd_gauge_part *part, nsd_progress progress, nsd_sums *sums);

/* The header of a SciDAC spinor field, and what a rank's part of one has of some time slices. */
nsd_gauge_header nsd_spinor_header(const unsigned extent[4], unsigned real_bytes);
nsd_gauge_part nsd_spinor_slices(nsd_gauge_part part, unsigned first_t, unsigned last_t);

#endif
