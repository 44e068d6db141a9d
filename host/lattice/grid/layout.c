#include "host/lattice/grid/layout.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/runtime/text.h"

#include <nearside/sides.h>

enum {
    GPU_TILE_CELLS = NSD_CHUNK_BYTES / NSD_WORD_BYTES,
    CPU_TILE_CELLS = 64,
    MAX_LANES = 16
};

/* Halves the longest side of a piece, if one can be: pieces stay even, so that all lanes have one
 * parity. Time is left whole, which keeps time slices small enough for the cache; and so are cut
 * axes, so that a face is made of whole cells. */
static bool halve_pieces(nsd_layout *layout)
{
    unsigned longest = 0, chosen = 0;
    for (unsigned axis = NSD_X; axis < NSD_T; axis++) {
        const unsigned length = layout->box.extent[axis] / layout->pieces[axis];
        if (!layout->cut[axis] && length % 4 == 0 && length >= longest) {
            longest = length;
            chosen = axis;
        }
    }
    if (longest)
        layout->pieces[chosen] *= 2;
    return longest;
}

nsd_status nsd_layout_check_size(const nsd_layout *layout, unsigned rhs)
{
    const bool fits = nsd_volume(layout->box.extent) * rhs < UINT32_MAX;
    NSD_REQUIRE(
        fits, NSD_UNSUPPORTED, "a box of %s%s is over the limit of 2^32 sites: use more ranks",
        nsd_extent_label(layout->box.extent).chars, rhs > 1 ? ", times its right-hand sides," : "");
    return NSD_OK;
}

/* Only every second row has a site of one parity on a face of x. */
static void place_faces(nsd_layout *layout)
{
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        const size_t across = layout->cut[axis] ? layout->cells / layout->extent[axis] : 0;
        layout->face_start[axis] = (unsigned)layout->halo_cells;
        layout->face_cells[axis] = (unsigned)(axis == NSD_X ? nsd_divide_up(across, 2) : across);
        layout->halo_cells += 2 * (size_t)layout->face_cells[axis];
    }
}

nsd_status nsd_layout_complete(nsd_layout *layout, unsigned max_lanes)
{
    NSD_TRY(nsd_layout_check_size(layout, 1));
    max_lanes = layout->tiled ? 1 : (unsigned)nsd_min(max_lanes, MAX_LANES);
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        layout->pieces[axis] = 1;
    for (layout->lanes = 1; 2 * layout->lanes <= max_lanes && halve_pieces(layout);)
        layout->lanes *= 2;

    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        layout->extent[axis] = layout->box.extent[axis] / layout->pieces[axis];
    layout->extent[NSD_X] /= 2;
    layout->cells = nsd_volume(layout->extent);
    layout->tile_cells = layout->tiled ? GPU_TILE_CELLS : CPU_TILE_CELLS;
    const unsigned slices = layout->extent[NSD_T];
    layout->first_on_side_1 =
        layout->sides == 2 ? layout->cells / slices * ((slices + 1) / 2) : layout->cells;
    place_faces(layout);
    return NSD_OK;
}

void nsd_layout_site(const nsd_layout *layout, unsigned parity, const unsigned cell[NSD_AXES],
                     unsigned lane, unsigned at[NSD_AXES])
{
    for (int axis = NSD_X; axis < NSD_AXES; axis++) {
        /* Pieces come in powers of two, and this runs for every site, so it does not divide. */
        const unsigned piece = lane & (layout->pieces[axis] - 1);
        const unsigned in_box = cell[axis] + piece * layout->extent[axis];
        at[axis] = layout->box.origin[axis] + (axis == NSD_X ? 2 * in_box : in_box);
        lane >>= __builtin_ctz(layout->pieces[axis]);
    }
    at[NSD_X] += nsd_parity_of(at) ^ parity;
}

size_t nsd_face_start(const nsd_layout *layout, unsigned face)
{
    const bool is_second = face % 2 != layout->swaps_faces;
    return layout->face_start[face / 2] + (is_second ? (size_t)layout->face_cells[face / 2] : 0);
}

unsigned nsd_interior_extent(const nsd_layout *layout, int axis)
{
    const unsigned margins = 2 * layout->cut[axis];
    return layout->extent[axis] > margins ? layout->extent[axis] - margins : 0;
}

size_t nsd_interior_cells(const nsd_layout *layout)
{
    size_t cells = 1;
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        cells *= nsd_interior_extent(layout, axis);
    return cells;
}

void nsd_list_boundary(const nsd_layout *layout, uint32_t *cells)
{
    for (size_t cell = 0; cell < layout->cells; cell++) {
        unsigned at[NSD_AXES];
        nsd_site_coordinates(layout->extent, cell, at);
        bool on_face = false;
        for (int axis = NSD_X; axis < NSD_AXES; axis++)
            on_face |= layout->cut[axis] && (at[axis] == 0 || at[axis] == layout->extent[axis] - 1);
        if (on_face)
            *cells++ = (uint32_t)cell;
    }
}
