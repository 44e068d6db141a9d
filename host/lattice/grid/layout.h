/* How a box of sites is divided into cells, tiles and faces, whatever is stored at a site.
 * cl/lattice/cells.clh says what a cell is, and tiles.clh and lanes.clh describe the two layouts.
 */
#ifndef NSD_LATTICE_LAYOUT_H
#define NSD_LATTICE_LAYOUT_H

#include "host/lattice/grid/geometry.h"

enum {
    NSD_WORD_BYTES = 16 /* that a cell has in each chunk of a GPU's tile */
};

typedef struct {
    nsd_box box;
    bool cut[NSD_AXES]; /* the neighbours are in another partition or rank */
    bool tiled;
    unsigned sides; /* 0: unplaced; 1: all on `side`; 2: half of t on each */
    unsigned side;
    /* Its high faces lie before its low ones. One partition of two then finds its faces where the
     * other has packed them. */
    bool swaps_faces;

    /* Derived by nsd_layout_complete(). */
    unsigned pieces[NSD_AXES]; /* of the box, one a lane */
    unsigned lanes;
    unsigned extent[NSD_AXES]; /* in cells */
    size_t cells;
    size_t tile_cells;
    size_t first_on_side_1; /* `cells` unless sides is 2 */
    /* A halo buffer holds the two faces of each cut axis. These count cells. */
    unsigned face_start[NSD_AXES], face_cells[NSD_AXES];
    size_t halo_cells;
} nsd_layout;

/* Fills the derived part, with as many lanes as fit the box, up to `max_lanes`. */
nsd_status nsd_layout_complete(nsd_layout *layout, unsigned max_lanes);

/* Kernels count the sites of all right-hand sides in 32 bits. */
nsd_status nsd_layout_check_size(const nsd_layout *layout, unsigned rhs);

/* The global coordinates of the site of `parity` in a lane of a cell. */
void nsd_layout_site(const nsd_layout *layout, unsigned parity, const unsigned cell[NSD_AXES],
                     unsigned lane, unsigned at[NSD_AXES]);

/* The cell of a halo buffer at which a face begins. Face f is across axis f / 2, and low if even.
 */
size_t nsd_face_start(const nsd_layout *layout, unsigned face);

/* Interior cells touch no cut face. The others are boundary cells. */
unsigned nsd_interior_extent(const nsd_layout *layout, int axis);
size_t nsd_interior_cells(const nsd_layout *layout);

/* Lists the boundary cells in rising order. */
void nsd_list_boundary(const nsd_layout *layout, uint32_t *cells);

#endif
