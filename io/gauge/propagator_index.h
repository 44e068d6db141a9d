/* Reading USQCD's propagator files: where each pair's fields are, and their sites. Messages leave
 * out the file's name. */
#ifndef NSD_IO_GAUGE_PROPAGATOR_INDEX_H
#define NSD_IO_GAUGE_PROPAGATOR_INDEX_H

#include "io/gauge/file.h"

typedef struct {
    uint64_t offset;     /* of its data; 0 if the field is absent, or not whole slices of spinors */
    unsigned real_bytes; /* 4 or 8 */
    unsigned first_t, last_t;
    nsd_sums sums;
} nsd_usqcd_record;

typedef struct {
    unsigned spin, colour;
    nsd_usqcd_record source, solution;
} nsd_usqcd_entry;

typedef struct {
    nsd_gauge_file file; /* its header has the extents */
    char *info;
    nsd_usqcd_entry *pairs; /* in the file's order; there is at least one */
    size_t pair_count;
} nsd_usqcd_index;

/* Not collective. Close the index after a failure too. */
nsd_status nsd_usqcd_open(const char *path, nsd_usqcd_index *index);
void nsd_usqcd_close(nsd_usqcd_index *index);

/* Collective. Fills the part with [site][spin][colour], zero outside the stored slices, and checks
 * the checksum. */
nsd_status nsd_usqcd_read(const nsd_usqcd_index *index, const nsd_usqcd_record *record,
                          const nsd_gauge_part *part);

#endif
