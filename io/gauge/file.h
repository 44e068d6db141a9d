/* Gauge files as the lattice module sees them: a header, and boxes of links to read or write.
 * Messages from reading leave out the file's name, which the caller puts in front. */
#ifndef NSD_IO_GAUGE_FILE_H
#define NSD_IO_GAUGE_FILE_H

#include "host/runtime/text.h"
#include "io/gauge/progress.h"

#include <nearside/gauge_format.h>
#include <nearside/lattice.h>

/* A checksum. NERSC's has one word, and the other stays zero. */
typedef struct {
    uint32_t word[2];
} nsd_sums;

/* What a file says about its field, whatever the format. */
typedef struct {
    nsd_gauge_format format;
    unsigned extent[4];
    uint64_t payload_offset;
    unsigned real_bytes; /* 4 or 8 */
    unsigned rows;       /* of each link: 2 or 3; a spinor is stored as four links of 1 */
    bool big_endian;
    bool has_sums;
    nsd_sums sums;
    double plaquette, link_trace; /* NaN where not stated */
    double tolerance;             /* of those two */
    char antiperiodic_axis;       /* 'x' to 't' where the header calls one antiperiodic, else 0 */
    nsd_label date;               /* of a file being written */
    char label[NSD_MAX_GAUGE_LABEL + 1]; /* of such a file too; may be empty */
} nsd_gauge_header;

typedef struct {
    int descriptor;
    uint64_t bytes;
    nsd_gauge_header header;
} nsd_gauge_file;

/* One rank's share of a field. */
typedef struct {
    const nsd_comm *comm;
    nsd_box box;
    double *links; /* [site][mu][row][col] */
} nsd_gauge_part;

/* Collective. Recognises the file, and checks its size against its header. `extent` is all zero, or
 * what the user says it is. */
nsd_status nsd_gauge_file_open(const char *path, const unsigned extent[4], const nsd_comm *comm,
                               nsd_gauge_file *file);
void nsd_gauge_file_close(nsd_gauge_file *file);

/* Collective. Fills the part's links, and gives the checksum of the whole payload. */
nsd_status nsd_gauge_file_read(const nsd_gauge_file *file, const nsd_gauge_part *part,
                               nsd_progress progress, nsd_sums *sums);

/* Collective. `header` needs its format (ILDG or NERSC), extents, real_bytes, plaquette and link
 * trace. */
nsd_status nsd_gauge_file_write(const char *path, nsd_gauge_header header,
                                const nsd_gauge_part *part, nsd_progress progress);

#endif
