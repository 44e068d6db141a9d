#include "host/lattice/layout.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/runtime/text.h"

#include <nearside/sides.h>

enum {
    WORD_BYTES = 16,
    GPU_TILE_CELLS = NSD_CHUNK_BYTES / WORD_BYTES,
    CPU_TILE_CELLS = 64,
    WIDEST_VECTOR = 16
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

nsd_status nsd_layout_complete(nsd_layout *layout, unsigned most_lanes)
{
    const size_t sites = nsd_volume(layout->box.extent) * layout->copies;
    const char *counting = layout->copies > 1 ? ", times its right-hand sides," : "";
    NSD_REQUIRE(sites < UINT32_MAX, NSD_UNSUPPORTED,
                "a box of %s%s is over the limit of 2^32 sites: use more ranks",
                nsd_extent_label(layout->box.extent).chars, counting);
    most_lanes = layout->tiled ? 1 : (unsigned)nsd_min(most_lanes, WIDEST_VECTOR);
    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        layout->pieces[axis] = 1;
    for (layout->lanes = 1; 2 * layout->lanes <= most_lanes && halve_pieces(layout);)
        layout->lanes *= 2;

    for (int axis = NSD_X; axis < NSD_AXES; axis++)
        layout->extent[axis] = layout->box.extent[axis] / layout->pieces[axis];
    layout->extent[NSD_X] /= 2;
    layout->cells = nsd_volume(layout->extent);
    layout->tile_cells = layout->tiled ? GPU_TILE_CELLS : CPU_TILE_CELLS;
    const unsigned slices = layout->extent[NSD_T];
    layout->first_on_side_1 =
        layout->sides == 2 ? layout->cells / slices * ((slices + 1) / 2) : layout->cells;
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

static size_t record_bytes(const nsd_layout *layout, nsd_site_form form)
{
    return nsd_stored_reals(layout->precision, form.reals) * nsd_real_bytes(layout->precision) *
           layout->lanes;
}

size_t nsd_tile_bytes(const nsd_layout *layout, nsd_site_form form)
{
    const size_t bytes = layout->tile_cells * form.records * record_bytes(layout, form);
    const size_t step = layout->tiled ? NSD_CHUNK_BYTES : 1;
    return form.copies * nsd_divide_up(bytes, step) * step;
}

nsd_real_place nsd_layout_place(const nsd_layout *layout, nsd_site_form form, unsigned copy,
                                unsigned record, unsigned real)
{
    const size_t bytes = record_bytes(layout, form);
    const size_t offset = real * nsd_real_bytes(layout->precision) * layout->lanes;
    if (!layout->tiled)
        return (nsd_real_place){(record * layout->tile_cells + copy) * bytes + offset,
                                form.copies * bytes};
    const size_t words = bytes / WORD_BYTES, tail = bytes % WORD_BYTES, word = offset / WORD_BYTES;
    const size_t start = nsd_tile_bytes(layout, form) / form.copies * copy + offset % WORD_BYTES;
    if (word < words)
        return (nsd_real_place){start + (record * words + word) * NSD_CHUNK_BYTES, WORD_BYTES};
    return (nsd_real_place){
        start + form.records * words * NSD_CHUNK_BYTES + record * layout->tile_cells * tail, tail};
}
