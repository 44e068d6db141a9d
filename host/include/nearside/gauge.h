/* SU(3) gauge fields on the host: generated, taken from an array, or read from a file. Each rank
 * holds its own box in double precision. Every call here that can fail is collective. */
#ifndef NEARSIDE_GAUGE_H
#define NEARSIDE_GAUGE_H

#include <nearside/gauge_format.h>
#include <nearside/lattice.h>

NSD_BEGIN_DECLS

typedef struct nsd_gauge nsd_gauge;

typedef struct {
    unsigned extent[4]; /* of the whole lattice */
    unsigned grid[4];
    nsd_box local;
    double plaquette;  /* the mean of Re tr / 3 */
    double link_trace; /* the same, of the links */
    /* The largest difference between an element of a third row and of conj(row 0 x row 1). */
    double third_row_error;
    uint64_t zero_links; /* as at an open boundary */
    /* The file that the field came from, if any. */
    nsd_gauge_format format;
    nsd_precision file_precision;
    uint64_t file_bytes;
    nsd_check checksum;
    nsd_check plaquette_check;
    nsd_check link_trace_check;
    /* The largest deviation of a link's first two rows from orthonormal. Zero links are left out.
     */
    double unitarity_error;
    /* For each axis mu, 1 + the last x_mu at which all mu links are zero, or 0 if there is none. */
    unsigned open_boundary[4];
    /* The file has two rows a link, calls a boundary antiperiodic, and states no plaquette or link
     * trace. If the links include that boundary's sign, their third rows are wrong. */
    bool boundary_sign_unchecked;
} nsd_gauge_info;

nsd_status nsd_gauge_create_unit(const nsd_lattice *lattice, nsd_gauge **gauge);

/* Haar-distributed links that depend only on the seed and the global site. */
nsd_status nsd_gauge_create_random(const nsd_lattice *lattice, uint64_t seed, nsd_gauge **gauge);

/* Copies the caller's links. Each must be in SU(3), or be zero as part of an open or Dirichlet
 * boundary, which zeroes all the mu links of a slice of constant x_mu. */
nsd_status nsd_gauge_create_from(const nsd_lattice *lattice, const void *links, nsd_order order,
                                 nsd_precision precision, nsd_gauge **gauge);

/* Copies this rank's links out. */
nsd_status nsd_gauge_copy_to(const nsd_gauge *gauge, void *links, nsd_order order,
                             nsd_precision precision);

/* Called often, on the caller's thread, with the fraction of the work that is done. */
typedef void (*nsd_gauge_progress)(void *context, double fraction);

typedef struct {
    size_t size;
    nsd_gauge_progress progress;
    void *progress_context;
    /* Keep a field whose checksum, plaquette or link trace is not what its file states. The info
     * then says so. A truncated file, links outside SU(3) and holes are still refused. */
    bool no_verify;
} nsd_gauge_load_options;

#define NSD_GAUGE_LOAD_OPTIONS_INIT NSD_DEFAULTS(nsd_gauge_load_options)

/* Reads a file in any of the formats, which is recognised by its content. Each rank reads its own
 * box. The extents of `lattice` are all zero or the file's own, and are needed only where the file
 * states none. A NULL `lattice` means the file's extents, in one process. */
nsd_status nsd_gauge_load(const char *path, const nsd_lattice *lattice,
                          const nsd_gauge_load_options *options, nsd_gauge **gauge);

typedef struct {
    size_t size;
    nsd_gauge_progress progress;
    void *progress_context;
    nsd_gauge_format format; /* ILDG, which is the default, or NERSC */
    bool single_precision;
    /* Optional text for the header, on where the field came from: up to NSD_MAX_GAUGE_LABEL
     * characters of printable ASCII, without <, > or &. */
    const char *label;
} nsd_gauge_save_options;

#define NSD_GAUGE_SAVE_OPTIONS_INIT NSD_DEFAULTS(nsd_gauge_save_options)

/* Writes a file, and gives it its name once it has been read back and found right. Each rank writes
 * its own box, so all of them must see the file's folder. */
nsd_status nsd_gauge_save(const nsd_gauge *gauge, const char *path,
                          const nsd_gauge_save_options *options);

const nsd_gauge_info *nsd_gauge_get_info(const nsd_gauge *gauge);

void nsd_gauge_destroy(nsd_gauge *gauge);

NSD_END_DECLS

#endif
