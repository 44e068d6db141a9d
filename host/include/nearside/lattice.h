/* The lattice, how ranks share it, and how host arrays are ordered.
 *
 * Axes are x, y, z, t, and sites run x fastest. A site's parity is (x + y + z + t) mod 2 in global
 * coordinates. Its checkerboard index is its lexicographic index over 2. Under MPI a host array
 * holds the calling rank's box, indexed by coordinates within that box. */
#ifndef NEARSIDE_LATTICE_H
#define NEARSIDE_LATTICE_H

#include <nearside/ranks.h>

NSD_BEGIN_DECLS

typedef enum {
    NSD_EVEN = 0,
    NSD_ODD = 1
} nsd_parity;

typedef enum {
    NSD_SINGLE = 0,
    NSD_DOUBLE = 1,
    NSD_HALF = 2 /* only on a device: 16-bit fixed point, with a scale for each site's spinor */
} nsd_precision;

/* Every element is a complex number: real part, then imaginary part.
 *
 *                       links                          spinors
 *   LEXICOGRAPHIC       [site][mu][row][col]           [site][spin][colour]
 *   QDP                 [mu][parity][site][row][col]   [parity][site][spin][colour]
 *   MILC                [parity][site][mu][row][col]   [parity][site][spin][colour]
 *   ONE_PARITY          -                              [site][spin][colour], half the sites */
typedef enum {
    NSD_ORDER_LEXICOGRAPHIC = 0,
    NSD_ORDER_QDP = 1,
    NSD_ORDER_MILC = 2,
    NSD_ORDER_ONE_PARITY = 3
} nsd_order;

/* A lattice has at most this many sites, and no extent above NSD_MAX_EXTENT. */
#define NSD_MAX_SITES (UINT64_C(1) << 40)
#define NSD_MAX_EXTENT 65536u

typedef struct {
    size_t size;
    unsigned extent[4]; /* of the whole lattice: even, from 2 up */
    unsigned grid[4];   /* ranks along each axis; all zero for that of `comm`, else the best */
    const nsd_comm *comm;
} nsd_lattice;

#define NSD_LATTICE_INIT NSD_DEFAULTS(nsd_lattice)

/* A block of sites, in global coordinates. */
typedef struct {
    unsigned origin[4];
    unsigned extent[4];
} nsd_box;

/* The box that the calling rank holds, for laying out host arrays. */
nsd_status nsd_lattice_local_box(const nsd_lattice *lattice, nsd_box *box);

NSD_END_DECLS

#endif
