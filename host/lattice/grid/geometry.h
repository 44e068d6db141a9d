/* Boxes of sites, and the grids that cut a lattice into them. */
#ifndef NSD_LATTICE_GEOMETRY_H
#define NSD_LATTICE_GEOMETRY_H

#include <nearside/lattice.h>

enum {
    NSD_X,
    NSD_Y,
    NSD_Z,
    NSD_T,
    NSD_AXES
};

/* A lattice as one rank sees it. */
typedef struct {
    unsigned extent[NSD_AXES];
    unsigned grid[NSD_AXES];
    nsd_box local;
    const nsd_comm *comm;
} nsd_geometry;

/* Checks a caller's lattice, chooses its grid if need be, and finds this rank's box. */
nsd_status nsd_geometry_from(const nsd_lattice *lattice, nsd_geometry *geometry);

/* Checks `grid` as a way to cut `extent` into `count` equal boxes, whose x extent must stay even;
 * if it is all zero, fills in the best way. `parts` names the boxes in messages: "ranks". */
nsd_status nsd_settle_grid(const unsigned extent[NSD_AXES], unsigned count, const char *parts,
                           unsigned grid[NSD_AXES]);

/* Box number `index` of `whole` as `grid` cuts it, x fastest. */
nsd_box nsd_grid_box(const nsd_box *whole, const unsigned grid[NSD_AXES], unsigned index);

/* The rank one `step` (+1 or -1) along `axis`, around the torus. */
unsigned nsd_neighbour_rank(const nsd_geometry *geometry, unsigned axis, int step);

static inline size_t nsd_volume(const unsigned extent[NSD_AXES])
{
    return (size_t)extent[NSD_X] * extent[NSD_Y] * extent[NSD_Z] * extent[NSD_T];
}

static inline size_t nsd_site_index(const unsigned extent[NSD_AXES], const unsigned at[NSD_AXES])
{
    size_t index = 0;
    for (int axis = NSD_T; axis >= NSD_X; axis--)
        index = index * extent[axis] + at[axis];
    return index;
}

static inline void nsd_site_coordinates(const unsigned extent[NSD_AXES], size_t index,
                                        unsigned at[NSD_AXES])
{
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        at[axis] = (unsigned)(index % extent[axis]);
        index /= extent[axis];
    }
}

static inline unsigned nsd_parity_of(const unsigned at[NSD_AXES])
{
    return (at[NSD_X] + at[NSD_Y] + at[NSD_Z] + at[NSD_T]) & 1;
}

#endif
