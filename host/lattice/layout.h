/* How one box of sites lies in a device's memory: the host's half of cl/lattice/tiles.clh and
 * lanes.clh, which describe the two layouts. cells.clh says what a cell is. */
#ifndef NSD_LATTICE_LAYOUT_H
#define NSD_LATTICE_LAYOUT_H

#include "host/lattice/geometry.h"

enum {
    NSD_SPINOR_REALS = 24,
    NSD_HALF_SPINOR_REALS = 12
};

typedef struct {
    nsd_box box;
    bool cut[NSD_AXES]; /* the neighbours are in another partition or rank */
    nsd_precision precision;
    unsigned copies; /* of a spinor field: its right-hand sides */
    bool tiled;
    unsigned sides; /* 0: plain memory; 1: all on `side`; 2: half of t on each */
    unsigned side;

    /* Derived by nsd_layout_complete(). */
    unsigned pieces[NSD_AXES]; /* of the box, one a lane */
    unsigned lanes;
    unsigned extent[NSD_AXES]; /* in cells */
    size_t cells;
    size_t tile_cells;
    size_t first_on_side_1; /* `cells` unless sides is 2 */
} nsd_layout;

/* Fills the derived part, with as many lanes as fit the box, up to `most_lanes`. */
nsd_status nsd_layout_complete(nsd_layout *layout, unsigned most_lanes);

/* The global coordinates of the site of `parity` in a lane of a cell. */
void nsd_layout_site(const nsd_layout *layout, unsigned parity, const unsigned cell[NSD_AXES],
                     unsigned lane, unsigned at[NSD_AXES]);

/* Each of a field's `copies` has `records` of `reals` a site: one spinor, say, or four links. */
typedef struct {
    unsigned records, reals, copies;
} nsd_site_form;

/* Half precision computes in floats, and stores pairs of numbers in as many bytes. */
static inline size_t nsd_real_bytes(nsd_precision precision)
{
    return precision == NSD_DOUBLE ? sizeof(double) : sizeof(float);
}

static inline unsigned nsd_precision_bits(nsd_precision precision)
{
    return precision == NSD_HALF ? 16 : 8 * (unsigned)nsd_real_bytes(precision);
}

/* How many of nsd_real_bytes() a record of `reals` takes. */
static inline unsigned nsd_stored_reals(nsd_precision precision, unsigned reals)
{
    return precision == NSD_HALF ? reals / 2 + (reals == NSD_SPINOR_REALS) : reals;
}

/* With all its copies. */
size_t nsd_tile_bytes(const nsd_layout *layout, nsd_site_form form);

/* Within a tile, a stored real of the cell in place p and lane l is at byte
 * start + p stride + l size. */
typedef struct {
    size_t start, stride;
} nsd_real_place;

nsd_real_place nsd_layout_place(const nsd_layout *layout, nsd_site_form form, unsigned copy,
                                unsigned record, unsigned real);

#endif
