/* Reading LIME containers: ILDG and SciDAC.
 *
 * A record is a big-endian header (magic, version, flags, length, type) and data padded to 8 bytes.
 * Real files have unreliable flags, records in any order, and XML that no strict parser takes, so
 * the flags are ignored and values are found by their opening tag. */
#include "io/gauge/lime.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"

/* What is known from the records read so far. */
typedef struct {
    nsd_gauge_header *header;
    bool has_extents;
    unsigned payloads;
    uint64_t payload_bytes;
} findings;

bool nsd_is_lime(const nsd_opening *opening)
{
    return nsd_load_32(opening->bytes, true) == NSD_LIME_MAGIC;
}

const char *nsd_xml_value(const char *xml, const char *tag)
{
    const size_t length = strlen(tag);
    for (const char *at = strstr(xml, tag); at; at = strstr(at + 1, tag))
        if (at > xml && (at[-1] == '<' || at[-1] == ':') && at[length] == '>')
            return at + length + 1 + strspn(at + length + 1, " \t\r\n");
    return NULL;
}

bool nsd_xml_counts(const char *xml, const char *tag, unsigned counts[4])
{
    const char *text = nsd_xml_value(xml, tag);
    for (int axis = 0; text && axis < 4; axis++) {
        counts[axis] = nsd_stated_count(text);
        text += strspn(text, "0123456789");
        text += strspn(text, " \t\r\n");
    }
    return text != NULL;
}

nsd_sums nsd_xml_sums(const char *xml)
{
    return (nsd_sums){
        {nsd_stated_sum(nsd_xml_value(xml, "suma")), nsd_stated_sum(nsd_xml_value(xml, "sumb"))}};
}

nsd_status nsd_lime_text(const nsd_gauge_file *file, const nsd_lime_record *record, char *text,
                         size_t room)
{
    const size_t length = nsd_min(record->bytes, room - 1);
    text[length] = '\0';
    return nsd_input_read(file, record->offset, text, length);
}

static int value_length(const char *value)
{
    return (int)nsd_min(strcspn(value, "< \t\r\n"), 40);
}

static nsd_status take_extents(findings *found, const unsigned extent[4])
{
    nsd_gauge_header *header = found->header;
    NSD_REQUIRE(!found->has_extents || memcmp(extent, header->extent, sizeof header->extent) == 0,
                NSD_BAD_DATA, "its header is damaged: it states both %s and %s; copy it again",
                nsd_extent_label(header->extent).chars, nsd_extent_label(extent).chars);
    memcpy(header->extent, extent, sizeof header->extent);
    found->has_extents = true;
    return NSD_OK;
}

static nsd_status take_ildg_format(findings *found, const char *xml)
{
    const char *field = nsd_xml_value(xml, "field"), *rows = nsd_xml_value(xml, "rows");
    NSD_REQUIRE(!field || strncasecmp(field, "su3gauge", strlen("su3gauge")) == 0, NSD_BAD_DATA,
                "it holds the field '%.*s', and nearside reads only SU(3) gauge fields",
                value_length(field), field);
    if (nsd_stated_count(rows) == 2)
        found->header->rows = 2;
    const unsigned bits = nsd_stated_count(nsd_xml_value(xml, "precision"));
    if (bits == 32 || bits == 64)
        found->header->real_bytes = bits / 8;
    if (!nsd_xml_value(xml, "lx"))
        return NSD_OK;
    const unsigned extent[4] = {
        nsd_stated_count(nsd_xml_value(xml, "lx")), nsd_stated_count(nsd_xml_value(xml, "ly")),
        nsd_stated_count(nsd_xml_value(xml, "lz")), nsd_stated_count(nsd_xml_value(xml, "lt"))};
    return take_extents(found, extent);
}

static nsd_status take_scidac_file(findings *found, const char *xml)
{
    const unsigned dimensions = nsd_stated_count(nsd_xml_value(xml, "spacetime"));
    NSD_REQUIRE(dimensions == 0 || dimensions == 4, NSD_UNSUPPORTED,
                "its lattice has %u dimensions, and nearside needs 4", dimensions);
    NSD_REQUIRE(nsd_stated_count(nsd_xml_value(xml, "volfmt")) == 0, NSD_UNSUPPORTED,
                "it is one part of a SciDAC file in several volumes: join them into a single file "
                "first");
    unsigned extent[4];
    return nsd_xml_counts(xml, "dims", extent) ? take_extents(found, extent) : NSD_OK;
}

static nsd_status take_scidac_record(findings *found, const char *xml)
{
    const unsigned colours = nsd_stated_count(nsd_xml_value(xml, "colors"));
    NSD_REQUIRE(colours == 0 || colours == 3, NSD_BAD_DATA,
                "its field has %u colours, and nearside reads only SU(3) gauge fields", colours);
    const char *precision = nsd_xml_value(xml, "precision");
    if (precision && !found->header->real_bytes && (*precision == 'F' || *precision == 'D'))
        found->header->real_bytes = *precision == 'F' ? 4 : 8;
    return NSD_OK;
}

static nsd_status take_checksum(findings *found, const char *xml)
{
    found->header->has_sums = true;
    found->header->sums = nsd_xml_sums(xml);
    return NSD_OK;
}

/* Each code puts its own XML in this record, and only USQCD's has a known meaning. */
static nsd_status take_usqcd_info(findings *found, const char *xml)
{
    if (strstr(xml, "<usqcdInfo")) {
        found->header->plaquette = nsd_stated_figure(nsd_xml_value(xml, "plaq"));
        found->header->link_trace = nsd_stated_figure(nsd_xml_value(xml, "linktr"));
    }
    return NSD_OK;
}

/* tmLQCD's record, as "plaquette = 0.57" or as XML. */
static nsd_status take_xlf_info(findings *found, const char *text)
{
    const char *key = strstr(text, "plaquette");
    if (key) {
        key += strlen("plaquette");
        found->header->plaquette = nsd_stated_figure(key + strspn(key, " =>"));
    }
    return NSD_OK;
}

static nsd_status take_metadata(const nsd_gauge_file *file, const nsd_lime_record *next,
                                findings *found)
{
    static const struct {
        const char *type;
        nsd_status (*take)(findings *found, const char *text);
    } readers[] = {
        {"ildg-format", take_ildg_format},
        {"scidac-private-file-xml", take_scidac_file},
        {"scidac-private-record-xml", take_scidac_record},
        {"scidac-record-xml", take_usqcd_info},
        {"scidac-checksum", take_checksum},
        {"xlf-info", take_xlf_info},
    };
    for (size_t i = 0; i < NSD_COUNT_OF(readers); i++) {
        if (strcmp(next->type, readers[i].type) != 0)
            continue;
        char text[1 << 14];
        NSD_TRY(nsd_lime_text(file, next, text, sizeof text));
        return readers[i].take(found, text);
    }
    return NSD_OK;
}

static nsd_status take_record(const nsd_gauge_file *file, const nsd_lime_record *next,
                              findings *found)
{
    const bool ildg = strcmp(next->type, "ildg-binary-data") == 0;
    if (!ildg && strcmp(next->type, "scidac-binary-data") != 0)
        return take_metadata(file, next, found);
    found->header->format = ildg ? NSD_FORMAT_ILDG : NSD_FORMAT_SCIDAC;
    found->header->payload_offset = next->offset;
    found->payload_bytes = next->bytes;
    found->payloads++;
    return NSD_OK;
}

nsd_status nsd_lime_next(const nsd_gauge_file *file, uint64_t *offset, nsd_lime_record *next)
{
    unsigned char stored[NSD_LIME_HEADER_BYTES];
    NSD_TRY(nsd_input_read(file, *offset, stored, sizeof stored));
    *next = (nsd_lime_record){.offset = *offset + sizeof stored,
                              .bytes = nsd_load_64(stored + 8, true)};
    NSD_REQUIRE(nsd_load_32(stored, true) == NSD_LIME_MAGIC && next->bytes < INT64_MAX,
                NSD_BAD_DATA, "it is damaged: no LIME record starts at byte %ju; copy it again",
                (uintmax_t)*offset);
    memcpy(next->type, stored + sizeof stored - NSD_LIME_TYPE_BYTES, NSD_LIME_TYPE_BYTES);
    *offset = next->offset + nsd_divide_up(next->bytes, 8) * 8;
    return nsd_input_require(file, next->offset + next->bytes);
}

static nsd_status require_extents(const findings *found)
{
    const unsigned smallest_site = 4 * found->header->rows * NSD_ROW_REALS * sizeof(float);
    if (found->has_extents)
        return nsd_check_stated_extents(found->header);
    NSD_REQUIRE(found->payload_bytes > 0 && found->payload_bytes % smallest_site == 0, NSD_BAD_DATA,
                "it is not an SU(3) gauge field: its %ju bytes of data are no whole number of "
                "sites with four 3x3 links",
                (uintmax_t)found->payload_bytes);
    NSD_REQUIRE(found->header->extent[0], NSD_BAD_ARGUMENT,
                "it does not state its extents: give them with --lattice (it holds %ju sites in "
                "double precision, or twice that in single)",
                (uintmax_t)(found->payload_bytes / smallest_site / 2));
    return NSD_OK;
}

static nsd_status settle_precision(const findings *found)
{
    nsd_gauge_header *header = found->header;
    if (!header->real_bytes) {
        header->real_bytes = 4;
        if (nsd_payload_bytes(header) != found->payload_bytes)
            header->real_bytes = 8;
    }
    NSD_REQUIRE(nsd_payload_bytes(header) == found->payload_bytes, NSD_BAD_DATA,
                "it holds %ju bytes of data, and a %s SU(3) gauge field in %s precision takes %ju: "
                "%s, or it is another kind of field",
                (uintmax_t)found->payload_bytes, nsd_extent_label(header->extent).chars,
                header->real_bytes == 4 ? "single" : "double", (uintmax_t)nsd_payload_bytes(header),
                found->has_extents ? "its header is wrong" : "--lattice is wrong");
    return NSD_OK;
}

nsd_status nsd_read_lime_header(nsd_gauge_file *file)
{
    findings found = {.header = &file->header};
    for (uint64_t offset = 0; !nsd_input_ends_at(file, offset);) {
        nsd_lime_record next;
        NSD_TRY(nsd_lime_next(file, &offset, &next));
        NSD_TRY(take_record(file, &next, &found));
    }
    NSD_REQUIRE(found.payloads > 0, NSD_BAD_DATA,
                "it is cut short (truncated) or holds no gauge field: none of its LIME records is "
                "ildg-binary-data or scidac-binary-data");
    NSD_REQUIRE(found.payloads == 1, NSD_UNSUPPORTED,
                "it holds %u binary records, and nearside cannot tell which is meant: save the "
                "gauge field in a file of its own",
                found.payloads);
    NSD_TRY(require_extents(&found));
    NSD_TRY(settle_precision(&found));
    return nsd_detect_byte_order(file);
}
