/* What each format provides, and the checks that they share. */
#ifndef NSD_IO_GAUGE_FORMATS_H
#define NSD_IO_GAUGE_FORMATS_H

#include "io/gauge/input.h"
#include "io/gauge/link.h"

/* The start of a file, padded with zeros: enough to recognise it, and all of a binary header. */
typedef struct {
    unsigned char bytes[96];
} nsd_opening;

enum {
    NSD_LIME_MAGIC = 0x456789ab,
    NSD_LIME_HEADER_BYTES = 144,
    NSD_LIME_TYPE_BYTES = 128
};

bool nsd_is_lime(const nsd_opening *opening);
bool nsd_is_nersc(const nsd_opening *opening);
bool nsd_is_milc(const nsd_opening *opening);
bool nsd_is_openqcd(const nsd_opening *opening, uint64_t file_bytes);

/* Each fills in file->header, whose extents start as the user's, and checks the file's size. */
nsd_status nsd_read_lime_header(nsd_gauge_file *file);
nsd_status nsd_read_nersc_header(nsd_gauge_file *file);
nsd_status nsd_read_milc_header(nsd_gauge_file *file, const nsd_opening *opening);
nsd_status nsd_read_openqcd_header(nsd_gauge_file *file, const nsd_opening *opening);

/* What comes before and after the payload. The checksum's value changes neither length. */
void nsd_frame_ildg(const nsd_gauge_header *header, nsd_text *before, nsd_text *after);
void nsd_frame_nersc(const nsd_gauge_header *header, nsd_text *before);

/* Only openQCD stores the links in another order than payload.h describes. */
nsd_status nsd_read_openqcd_links(const nsd_gauge_file *file, const nsd_gauge_part *part,
                                  nsd_progress progress);

/* formats.c */

/* Recognises an open file and reads its header. `given` is all zero, or the user's extents. */
nsd_status nsd_read_header(nsd_gauge_file *file, const unsigned given[4]);

/* The current time in QIO's format. */
nsd_label nsd_date_now(void);

/* The bytes before and after an ILDG or NERSC payload. The first call sets the header's date. */
nsd_status nsd_frame(nsd_gauge_header *header, nsd_text *before, nsd_text *after);

/* header.c */

/* Refuses extents that no field can have. After it, the sizes below cannot overflow. */
nsd_status nsd_check_stated_extents(const nsd_gauge_header *header);

/* Refuses a file that does not end with its payload. */
nsd_status nsd_check_payload_ends_file(const nsd_gauge_file *file);

/* For a header that leaves the byte order open: big-endian, unless only the other order makes the
 * first row of the first link a unit vector. */
nsd_status nsd_detect_byte_order(nsd_gauge_file *file);

static inline uint64_t nsd_site_count(const unsigned extent[4])
{
    return (uint64_t)extent[0] * extent[1] * extent[2] * extent[3];
}

static inline size_t nsd_site_bytes(const nsd_gauge_header *header)
{
    return (size_t)4 * header->rows * NSD_ROW_REALS * header->real_bytes;
}

static inline uint64_t nsd_payload_bytes(const nsd_gauge_header *header)
{
    return nsd_site_count(header->extent) * nsd_site_bytes(header);
}

#endif
