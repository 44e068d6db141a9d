/* The host's counterpart of find_real() in cl/lattice/tiles.clh and lanes.clh. */
#include "host/lattice/field/format.h"

#include "host/runtime/system.h"

#include <nearside/sides.h>

static size_t record_bytes(nsd_site_format format)
{
    return nsd_stored_reals(format) * nsd_real_bytes(format.precision);
}

size_t nsd_format_bytes(nsd_site_format format)
{
    return record_bytes(format) * format.records * format.rhs;
}

size_t nsd_tile_bytes(const nsd_layout *layout, nsd_site_format format)
{
    const size_t bytes = layout->tile_cells * layout->lanes * format.records * record_bytes(format);
    const size_t step = layout->tiled ? NSD_CHUNK_BYTES : 1;
    return format.rhs * nsd_divide_up(bytes, step) * step;
}

nsd_real_place nsd_place_in_tile(const nsd_layout *layout, nsd_site_format format, unsigned rhs,
                                 unsigned record, unsigned real)
{
    const size_t bytes = record_bytes(format) * layout->lanes;
    const size_t offset = real * nsd_real_bytes(format.precision) * layout->lanes;
    if (!layout->tiled)
        return (nsd_real_place){(record * layout->tile_cells * format.rhs + rhs) * bytes + offset,
                                format.rhs * bytes};
    const size_t words = bytes / NSD_WORD_BYTES, tail = bytes % NSD_WORD_BYTES;
    const size_t word = offset / NSD_WORD_BYTES;
    const size_t start =
        nsd_tile_bytes(layout, format) / format.rhs * rhs + offset % NSD_WORD_BYTES;
    if (word < words)
        return (nsd_real_place){start + (record * words + word) * NSD_CHUNK_BYTES, NSD_WORD_BYTES};
    return (nsd_real_place){start + format.records * words * NSD_CHUNK_BYTES +
                                record * layout->tile_cells * tail,
                            tail};
}
