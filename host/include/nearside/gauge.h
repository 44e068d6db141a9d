/* SU(3) gauge fields on the host: generated, taken from an array, or read from a file. Each rank
 * holds its own box in double precision. Every call here that can fail is collective. */
#ifndef NEARSIDE_GAUGE_H
#define NEARSIDE_GAUGE_H

#include <nearside/lattice.h>

NSD_BEGIN_DECLS

typedef struct nsd_gauge nsd_gauge;

typedef struct {
    unsigned extent[4]; /* of the whole lattice */
    unsigned grid[4];
    nsd_box local;
    double plaquette;  /* the mean of Re tr / 3 */
    double link_trace; /* the same, of the links */
    /* The most that a number of a link's third row differs from conj(row 0 x row 1). */
    double third_row_error;
} nsd_gauge_info;

nsd_status nsd_gauge_create_unit(const nsd_lattice *lattice, nsd_gauge **gauge);

/* Haar-distributed links that depend only on the seed and the global site. */
nsd_status nsd_gauge_create_random(const nsd_lattice *lattice, uint64_t seed, nsd_gauge **gauge);

/* Copies the caller's links. Each must be in SU(3), or zero as at an open boundary. */
nsd_status nsd_gauge_create_from(const nsd_lattice *lattice, const void *links, nsd_order order,
                                 nsd_precision precision, nsd_gauge **gauge);

/* Copies this rank's links out. */
nsd_status nsd_gauge_copy_to(const nsd_gauge *gauge, void *links, nsd_order order,
                             nsd_precision precision);

const nsd_gauge_info *nsd_gauge_get_info(const nsd_gauge *gauge);

void nsd_gauge_destroy(nsd_gauge *gauge);

NSD_END_DECLS

#endif
