/* MILC's binary files, in the writer's byte order. Since version 5 the header is a magic number,
 * the extents, a date, the site order and two sums. Before, two couplings followed the extents. */
#include "host/runtime/error.h"
#include "io/gauge/formats.h"

enum {
    MAGIC = 20103,
    MAGIC_BEFORE_5 = 59354,
    MAGIC_OF_1996 = 53546,
    HEADER_BYTES_BEFORE_5 = 28,
    EXTENTS_AT = 4,
    ORDER_AT = 84,
    SUMS_AT = 88,
    HEADER_BYTES = 96
};

static bool is_magic(uint32_t word)
{
    return word == MAGIC || word == MAGIC_BEFORE_5 || word == MAGIC_OF_1996;
}

bool nsd_is_milc(const nsd_opening *opening)
{
    return is_magic(nsd_load_32(opening->bytes, true)) ||
           is_magic(nsd_load_32(opening->bytes, false));
}

nsd_status nsd_read_milc_header(nsd_gauge_file *file, const nsd_opening *opening)
{
    nsd_gauge_header *header = &file->header;
    const bool big_endian = is_magic(nsd_load_32(opening->bytes, true));
    const uint32_t magic = nsd_load_32(opening->bytes, big_endian);
    NSD_REQUIRE(magic != MAGIC_OF_1996, NSD_UNSUPPORTED,
                "it is in MILC's old format of 1996: have MILC rewrite it with save_serial");
    NSD_TRY(nsd_input_require(file, HEADER_BYTES));
    header->format = NSD_FORMAT_MILC;
    header->big_endian = big_endian;
    header->payload_offset = magic == MAGIC ? HEADER_BYTES : HEADER_BYTES_BEFORE_5;
    header->has_sums = magic == MAGIC;
    for (int i = 0; i < 2 && header->has_sums; i++)
        header->sums.word[i] = nsd_load_32(opening->bytes + SUMS_AT + 4 * i, big_endian);
    for (int axis = 0; axis < 4; axis++)
        header->extent[axis] = nsd_load_32(opening->bytes + EXTENTS_AT + 4 * axis, big_endian);
    NSD_TRY(nsd_check_stated_extents(header));
    NSD_REQUIRE(magic != MAGIC || nsd_load_32(opening->bytes + ORDER_AT, big_endian) == 0,
                NSD_UNSUPPORTED,
                "it is a MILC checkpoint, whose sites are in the order of a site list: have MILC "
                "rewrite it with save_serial");

    /* MILC itself writes floats in any build. Only the size shows that a derived code did not. */
    header->real_bytes = sizeof(double);
    if (file->bytes != header->payload_offset + nsd_payload_bytes(header))
        header->real_bytes = sizeof(float);
    return nsd_check_payload_ends_file(file);
}
