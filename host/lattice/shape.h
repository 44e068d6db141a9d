/* The interior, the shell and the faces of a box of cells. */
#ifndef NSD_LATTICE_SHAPE_H
#define NSD_LATTICE_SHAPE_H

#include "host/lattice/layout.h"

/* The twin of cells.clh's `shape`. */
typedef struct {
    cl_uint extent[NSD_AXES];
    cl_uint cut[NSD_AXES];
    cl_uint block[NSD_AXES];
    cl_uint face_start[NSD_AXES];
    cl_uint face_cells[NSD_AXES];
    cl_uint first_on_side_1;
    cl_uint side;
} nsd_shape;

/* One time slice of a block holds at most `block_bytes` of a spinor field; 0 means no blocks. */
nsd_shape nsd_shape_of(const nsd_layout *layout, size_t block_bytes);

/* The cells that touch no cut face. */
size_t nsd_interior_cells(const nsd_shape *shape);

/* Lists the others, in rising order. */
void nsd_list_shell(const nsd_shape *shape, cl_uint *cells);

#endif
