#include "host/lattice/field/shape.h"

#include "host/runtime/system.h"

#include <math.h>

/* The share of a block's spinors that it reads again at its faces along one axis. */
static double overlap(unsigned thickness, unsigned length)
{
    return thickness == length ? 0 : 2.0 / thickness;
}

/* A thinner block than 4 would reload more of its own faces than it saves. */
static bool can_cut(unsigned length, unsigned thickness)
{
    return thickness == length || (thickness >= 4 && length % thickness == 0);
}

/* Cuts y and z so that a slice has up to `max_rows` rows, or failing that as few as can be; and
 * of those ways, the one that overlaps least. */
static void cut_across_rows(size_t max_rows, unsigned block[NSD_AXES])
{
    const unsigned ys = block[NSD_Y], zs = block[NSD_Z];
    double least = INFINITY;
    for (unsigned y = ys; y > 0; y--) {
        if (!can_cut(ys, y))
            continue;
        for (unsigned z = zs; z > 0; z--) {
            const double excess = fmax((double)y * z - (double)max_rows, 0);
            const double cost = excess + overlap(y, ys) + overlap(z, zs);
            if (can_cut(zs, z) && cost < least) {
                least = cost;
                block[NSD_Y] = y;
                block[NSD_Z] = z;
            }
        }
    }
}

static void choose_blocks(const nsd_layout *layout, nsd_site_format format, size_t block_bytes,
                          nsd_shape *shape)
{
    unsigned *block = shape->block;
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        block[axis] = (unsigned)nsd_max(nsd_interior_extent(layout, axis), 1);
    const size_t row_bytes = nsd_format_bytes(format) * layout->lanes * block[NSD_X];
    if (block_bytes)
        cut_across_rows(block_bytes / row_bytes, block);
    /* Halving t makes the first half of the visits those of side 0. */
    if (layout->sides == 2 && block[NSD_T] % 2 == 0)
        block[NSD_T] /= 2;
}

static void choose_bricks(const unsigned wanted[NSD_AXES], nsd_shape *shape)
{
    enum {
        CELLS_IN_A_CACHE_LINE = 8
    };
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        shape->brick[axis] = (unsigned)nsd_max(wanted[axis], 1);
        while (shape->block[axis] % shape->brick[axis] != 0)
            shape->brick[axis] /= 2;
    }
    if (shape->brick[NSD_X] < CELLS_IN_A_CACHE_LINE)
        shape->brick[NSD_X] = shape->block[NSD_X];
}

nsd_shape nsd_shape_of(const nsd_layout *layout, nsd_site_format format, nsd_site_order order)
{
    nsd_shape shape = {.first_on_side_1 = (unsigned)layout->first_on_side_1,
                       .rhs_count = format.rhs,
                       .side = layout->side,
                       .swaps_faces = layout->swaps_faces};
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        shape.extent[axis] = layout->extent[axis];
        shape.cut[axis] = layout->cut[axis];
        shape.face_start[axis] = layout->face_start[axis];
        shape.face_cells[axis] = layout->face_cells[axis];
    }
    choose_blocks(layout, format, order.block_bytes, &shape);
    choose_bricks(order.brick, &shape);
    return shape;
}
