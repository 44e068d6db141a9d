#include "host/lattice/shape.h"

#include "host/runtime/system.h"

#include <math.h>

static unsigned interior_extent(const nsd_shape *shape, int axis)
{
    const unsigned margins = 2 * shape->cut[axis];
    return shape->extent[axis] > margins ? shape->extent[axis] - margins : 0;
}

size_t nsd_interior_cells(const nsd_shape *shape)
{
    size_t cells = 1;
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        cells *= interior_extent(shape, axis);
    return cells;
}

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

/* Cuts y and z so that a slice has up to `most_rows` rows, or failing that as few as can be; and
 * of those ways, the one that overlaps least. */
static void cut_across_rows(size_t most_rows, cl_uint block[NSD_AXES])
{
    const unsigned ys = block[NSD_Y], zs = block[NSD_Z];
    double least = INFINITY;
    for (unsigned y = ys; y > 0; y--) {
        if (!can_cut(ys, y))
            continue;
        for (unsigned z = zs; z > 0; z--) {
            const double excess = fmax((double)y * z - (double)most_rows, 0);
            const double cost = excess + overlap(y, ys) + overlap(z, zs);
            if (can_cut(zs, z) && cost < least) {
                least = cost;
                block[NSD_Y] = y;
                block[NSD_Z] = z;
            }
        }
    }
}

static void choose_blocks(const nsd_layout *layout, size_t block_bytes, nsd_shape *shape)
{
    cl_uint *block = shape->block;
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        block[axis] = (cl_uint)nsd_max(interior_extent(shape, axis), 1);
    const size_t row_bytes = block[NSD_X] * nsd_real_bytes(layout->precision) * layout->lanes *
                             layout->copies * nsd_stored_reals(layout->precision, NSD_SPINOR_REALS);
    if (block_bytes)
        cut_across_rows(block_bytes / row_bytes, block);
    /* So that the first half of the visits is side 0. */
    if (layout->sides == 2 && block[NSD_T] % 2 == 0)
        block[NSD_T] /= 2;
}

static void choose_bricks(const unsigned wanted[NSD_AXES], nsd_shape *shape)
{
    enum {
        CELLS_IN_A_CACHE_LINE = 8
    };
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        shape->brick[axis] = (cl_uint)nsd_max(wanted[axis], 1);
        while (shape->block[axis] % shape->brick[axis] != 0)
            shape->brick[axis] /= 2;
    }
    if (shape->brick[NSD_X] < CELLS_IN_A_CACHE_LINE)
        shape->brick[NSD_X] = shape->block[NSD_X];
}

nsd_shape nsd_shape_of(const nsd_layout *layout, const nsd_site_order *order)
{
    nsd_shape shape = {.first_on_side_1 = (cl_uint)layout->first_on_side_1,
                       .copies = layout->copies,
                       .side = layout->side};
    cl_uint slots = 0;
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        const size_t across = layout->cells / layout->extent[axis];
        shape.extent[axis] = layout->extent[axis];
        shape.cut[axis] = layout->cut[axis];
        shape.face_start[axis] = slots;
        if (layout->cut[axis])
            shape.face_cells[axis] = (cl_uint)(axis == NSD_X ? nsd_divide_up(across, 2) : across);
        slots += 2 * shape.face_cells[axis];
    }
    choose_blocks(layout, order->block_bytes, &shape);
    choose_bricks(order->brick, &shape);
    return shape;
}

void nsd_list_shell(const nsd_shape *shape, cl_uint *cells)
{
    for (size_t cell = 0; cell < nsd_volume(shape->extent); cell++) {
        unsigned at[NSD_AXES];
        nsd_site_coordinates(shape->extent, cell, at);
        bool on_face = false;
        for (int axis = NSD_X; axis < NSD_AXES; axis++)
            on_face |= shape->cut[axis] && (at[axis] == 0 || at[axis] == shape->extent[axis] - 1);
        if (on_face)
            *cells++ = (cl_uint)cell;
    }
}
