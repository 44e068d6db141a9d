/* MILC version 5: magic, extents, date, site order and two sums, in the writer's byte order. */
#include "host/runtime/error.h"
#include "io/gauge/formats.h"

enum {
    MAGIC = 20103,
    EXTENTS_AT = 4,
    ORDER_AT = 84,
    SUMS_AT = 88,
    HEADER_BYTES = 96
};

bool nsd_is_milc(const nsd_opening *opening)
{
    return nsd_load_32(opening->bytes, true) == MAGIC ||
           nsd_load_32(opening->bytes, false) == MAGIC;
}

nsd_status nsd_read_milc_header(nsd_gauge_file *file, const nsd_opening *opening)
{
    NSD_TRY(nsd_input_require(file, HEADER_BYTES));
    nsd_gauge_header *header = &file->header;
    const bool big_endian = nsd_load_32(opening->bytes, true) == MAGIC;
    header->format = NSD_FORMAT_MILC;
    header->big_endian = big_endian;
    header->payload_offset = HEADER_BYTES;
    header->has_sums = true;
    for (int i = 0; i < 2; i++)
        header->sums.word[i] = nsd_load_32(opening->bytes + SUMS_AT + 4 * i, big_endian);
    for (int axis = 0; axis < 4; axis++)
        header->extent[axis] = nsd_load_32(opening->bytes + EXTENTS_AT + 4 * axis, big_endian);
    NSD_TRY(nsd_check_stated_extents(header));
    NSD_REQUIRE(nsd_load_32(opening->bytes + ORDER_AT, big_endian) == 0, NSD_UNSUPPORTED,
                "it is a MILC checkpoint, whose sites are in the order of a site list: have MILC "
                "rewrite it with save_serial");

    /* MILC itself writes floats in any build. Only the size shows that a derived code did not. */
    header->real_bytes = sizeof(double);
    if (file->bytes != HEADER_BYTES + nsd_payload_bytes(header))
        header->real_bytes = sizeof(float);
    return nsd_check_payload_ends_file(file);
}
