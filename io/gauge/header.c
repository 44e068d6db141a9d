/* The checks on a header that every format needs. */
#include "host/runtime/error.h"
#include "io/gauge/formats.h"
#include "io/gauge/payload.h"

#include <math.h>

const char *nsd_gauge_format_name(nsd_gauge_format format)
{
    static const char *const names[] = {"none", "ildg", "scidac", "nersc", "milc", "openqcd"};
    return names[(size_t)format < NSD_COUNT_OF(names) ? format : NSD_FORMAT_NONE];
}

nsd_status nsd_check_stated_extents(const nsd_gauge_header *header)
{
    const nsd_label lattice = nsd_extent_label(header->extent);
    double sites = 1;
    bool even = true;
    for (int axis = 0; axis < 4; axis++) {
        const unsigned length = header->extent[axis];
        sites *= length;
        even &= length % 2 == 0;
        NSD_REQUIRE(length >= 1 && length <= NSD_MAX_EXTENT && sites <= (double)NSD_MAX_SITES,
                    NSD_BAD_DATA,
                    "its header is damaged: no lattice has the extents %s; copy the file again",
                    lattice.chars);
    }
    NSD_REQUIRE(even, NSD_UNSUPPORTED, "its lattice is %s, and nearside needs even extents",
                lattice.chars);
    return NSD_OK;
}

nsd_status nsd_check_payload_ends_file(const nsd_gauge_file *file)
{
    const nsd_gauge_header *header = &file->header;
    const uint64_t end = header->payload_offset + nsd_payload_bytes(header);
    NSD_REQUIRE(end <= file->bytes && nsd_input_ends_at(file, end), NSD_BAD_DATA,
                "the file is %s, or its header is wrong: it has %ju bytes, and a %s field in %s "
                "format takes %ju; copy it again",
                end > file->bytes ? "cut short (truncated)" : "too long", (uintmax_t)file->bytes,
                nsd_extent_label(header->extent).chars, nsd_gauge_format_name(header->format),
                (uintmax_t)end);
    return NSD_OK;
}

static bool starts_with_unit_row(const nsd_gauge_header *header, const unsigned char *stored)
{
    double link[NSD_LINK_REALS];
    nsd_decode_links(header, stored, 1, link);
    return fabs(nsd_row_norm2(link) - 1) < 1e-3;
}

nsd_status nsd_detect_byte_order(nsd_gauge_file *file)
{
    unsigned char stored[NSD_LINK_REALS * sizeof(double)];
    NSD_TRY(nsd_input_read(file, file->header.payload_offset, stored, sizeof stored));
    nsd_gauge_header big = file->header, little = file->header;
    big.big_endian = true;
    little.big_endian = false;
    file->header.big_endian =
        starts_with_unit_row(&big, stored) || !starts_with_unit_row(&little, stored);
    return NSD_OK;
}
