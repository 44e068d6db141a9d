/* The interior, the shell and the faces of a box of cells. */
#ifndef NSD_LATTICE_SHAPE_H
#define NSD_LATTICE_SHAPE_H

#include "host/lattice/layout.h"

/* The twin of cells.clh's `shape`. */
typedef struct {
    cl_uint extent[NSD_AXES];
    cl_uint cut[NSD_AXES];
    cl_uint brick[NSD_AXES];
    cl_uint block[NSD_AXES];
    cl_uint face_start[NSD_AXES];
    cl_uint face_cells[NSD_AXES];
    cl_uint first_on_side_1;
    cl_uint copies;
    cl_uint side;
    cl_uint order;
} nsd_shape;

/* How the interior should be visited; a box that they do not divide gets the nearest. */
typedef struct {
    size_t block_bytes;       /* of a spinor field in one time slice of a block; 0 for no blocks */
    unsigned brick[NSD_AXES]; /* powers of two; all 0 for no bricks */
} nsd_site_order;

nsd_shape nsd_shape_of(const nsd_layout *layout, const nsd_site_order *order);

/* The cells that touch no cut face. */
size_t nsd_interior_cells(const nsd_shape *shape);

/* Lists the others, in rising order. */
void nsd_list_shell(const nsd_shape *shape, cl_uint *cells);

#endif
