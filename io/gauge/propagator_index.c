/* Pairs are found by their labels, so the order of the file does not matter. A field is four
 * records: its layout, its role, its data and its checksum. */
#include "io/gauge/propagator_index.h"

#include "host/runtime/error.h"
#include "io/gauge/lime.h"
#include "io/gauge/payload.h"

#include <stdlib.h>

enum {
    MAX_XML_BYTES = 1 << 15,
    MAX_PAIRS = 1 << 20,
    NEWEST_LAYOUT = 2,
    SPINOR_REALS = 4 * NSD_ROW_REALS
};

/* What the records of the field in hand have said so far. */
typedef struct {
    nsd_usqcd_index *index;
    nsd_usqcd_entry pair;
    nsd_usqcd_record field;
    bool is_spinor, is_solution, has_data;
} scan;

static nsd_status take_lattice(scan *job, const char *xml)
{
    nsd_gauge_header *header = &job->index->file.header;
    NSD_REQUIRE(!header->extent[0] && nsd_xml_counts(xml, "dims", header->extent), NSD_BAD_DATA,
                "it does not state its extents once");
    NSD_REQUIRE(nsd_stated_count(nsd_xml_value(xml, "volfmt")) == 0, NSD_UNSUPPORTED,
                "it is one part of a SciDAC file in several volumes: join them first");
    return nsd_check_stated_extents(header);
}

/* Undoes the writer's escapes, which are "&#" and two digits. */
static void unescape(char *text)
{
    for (const char *from = text; (*text = *from); text++, from++)
        if (!strncmp(from, "&#", 2) && strspn(from + 2, "0123456789") == 2 && from[4] == ';') {
            *text = (char)strtol(from + 2, NULL, 10);
            from += 4;
        }
}

static nsd_status take_description(scan *job, const char *xml)
{
    if (job->index->info || !strstr(xml, "<usqcdPropFile"))
        return NSD_OK;
    const unsigned layout = nsd_stated_count(nsd_xml_value(xml, "nearsideLayout"));
    NSD_REQUIRE(layout <= NEWEST_LAYOUT, NSD_UNSUPPORTED,
                "it has layout %u, and this version reads up to %d: use a newer nearside", layout,
                NEWEST_LAYOUT);
    const char *opening = strstr(xml, "<info>"), *info = opening ? opening + strlen("<info>") : "";
    const char *end = strstr(info, "</info>");
    job->index->info = strndup(info, end ? (size_t)(end - info) : strlen(info));
    NSD_REQUIRE_MEMORY(job->index->info);
    unescape(job->index->info);
    return NSD_OK;
}

static nsd_status take_layout(scan *job, const char *xml)
{
    const unsigned *extent = job->index->file.header.extent;
    NSD_REQUIRE(job->index->info && extent[0], NSD_BAD_DATA, "it is not a USQCD propagator file");
    NSD_REQUIRE(!job->has_data, NSD_BAD_DATA, "one of its fields has no checksum");
    const char *precision = nsd_xml_value(xml, "precision");
    unsigned lower[4] = {0},
             upper[4] = {extent[0] - 1, extent[1] - 1, extent[2] - 1, extent[3] - 1};
    nsd_xml_counts(xml, "hyperlower", lower);
    nsd_xml_counts(xml, "hyperupper", upper);
    job->field = (nsd_usqcd_record){.real_bytes = precision && *precision == 'F' ? 4 : 8,
                                    .first_t = lower[3],
                                    .last_t = upper[3]};
    job->is_solution = false;
    job->is_spinor = strstr(xml, "DiracFermion") && lower[3] <= upper[3] && upper[3] < extent[3];
    for (int axis = 0; axis < 3; axis++)
        job->is_spinor &= lower[axis] == 0 && upper[axis] == extent[axis] - 1;
    return NSD_OK;
}

static nsd_status take_role(scan *job, const char *xml)
{
    job->is_solution = strstr(xml, "<usqcdPropInfo");
    if (!job->is_solution)
        return NSD_OK;
    const char *spin = nsd_xml_value(xml, "spin"), *colour = nsd_xml_value(xml, "color");
    job->pair.spin = nsd_stated_count(spin);
    job->pair.colour = nsd_stated_count(colour);
    NSD_REQUIRE(spin && colour && job->pair.spin < 4 && job->pair.colour < 3 && job->is_spinor,
                NSD_BAD_DATA, "one of its solutions is no spinor field of a known spin and colour");
    return NSD_OK;
}

static uint64_t slice_bytes(const nsd_usqcd_index *index, const nsd_usqcd_record *record)
{
    const unsigned *extent = index->file.header.extent;
    return (uint64_t)extent[0] * extent[1] * extent[2] * SPINOR_REALS * record->real_bytes;
}

static nsd_status take_data(scan *job, const nsd_lime_record *data)
{
    nsd_usqcd_record *field = &job->field;
    NSD_REQUIRE(field->real_bytes && !job->has_data, NSD_BAD_DATA,
                "it is not a USQCD propagator file: a field has no description");
    job->has_data = true;
    if (!job->is_spinor)
        return NSD_OK;
    const uint64_t bytes = slice_bytes(job->index, field) * (field->last_t - field->first_t + 1);
    NSD_REQUIRE(data->bytes == bytes, NSD_BAD_DATA,
                "it is damaged: a field has %ju bytes and should have %ju; copy it again",
                (uintmax_t)data->bytes, (uintmax_t)bytes);
    field->offset = data->offset;
    return NSD_OK;
}

static nsd_status add_pair(nsd_usqcd_index *index, nsd_usqcd_entry pair)
{
    NSD_REQUIRE(index->pair_count < MAX_PAIRS, NSD_UNSUPPORTED, "it has over %d pairs", MAX_PAIRS);
    nsd_usqcd_entry *pairs = realloc(index->pairs, (index->pair_count + 1) * sizeof *pairs);
    NSD_REQUIRE_MEMORY(pairs);
    index->pairs = pairs;
    pairs[index->pair_count++] = pair;
    return NSD_OK;
}

static nsd_status take_checksum(scan *job, const char *xml)
{
    NSD_REQUIRE(job->has_data, NSD_BAD_DATA, "it is damaged: a checksum follows no field");
    job->field.sums = nsd_xml_sums(xml);
    *(job->is_solution ? &job->pair.solution : &job->pair.source) = job->field;
    if (!job->is_solution) {
        *job = (scan){.index = job->index, .pair = job->pair};
        return NSD_OK;
    }
    NSD_TRY(add_pair(job->index, job->pair));
    *job = (scan){.index = job->index};
    return NSD_OK;
}

static nsd_status take_record(scan *job, const nsd_lime_record *next)
{
    static const struct {
        const char *type;
        nsd_status (*take)(scan *job, const char *xml);
    } readers[] = {{"scidac-private-file-xml", take_lattice},
                   {"scidac-file-xml", take_description},
                   {"scidac-private-record-xml", take_layout},
                   {"scidac-record-xml", take_role},
                   {"scidac-checksum", take_checksum}};
    for (size_t i = 0; i < NSD_COUNT_OF(readers); i++)
        if (strcmp(next->type, readers[i].type) == 0) {
            char xml[MAX_XML_BYTES];
            NSD_TRY(nsd_lime_text(&job->index->file, next, xml, sizeof xml));
            return readers[i].take(job, xml);
        }
    return strcmp(next->type, "scidac-binary-data") == 0 ? take_data(job, next) : NSD_OK;
}

nsd_status nsd_usqcd_open(const char *path, nsd_usqcd_index *index)
{
    *index = (nsd_usqcd_index){0};
    const nsd_gauge_file *file = &index->file;
    nsd_opening opening = {0};
    NSD_TRY(nsd_input_open(path, &index->file));
    NSD_TRY(nsd_input_read(file, 0, opening.bytes, sizeof(uint32_t)));
    NSD_REQUIRE(nsd_is_lime(&opening), NSD_BAD_DATA, "it is not a USQCD propagator file");
    scan job = {.index = index};
    for (uint64_t offset = 0; !nsd_input_ends_at(file, offset);) {
        nsd_lime_record next;
        NSD_TRY(nsd_lime_next(file, &offset, &next));
        NSD_TRY(take_record(&job, &next));
    }
    NSD_REQUIRE(index->pair_count > 0 && !job.field.real_bytes && !job.pair.source.real_bytes,
                NSD_BAD_DATA, "it is cut short (truncated) or holds no propagator; copy it again");
    return NSD_OK;
}

void nsd_usqcd_close(nsd_usqcd_index *index)
{
    nsd_gauge_file_close(&index->file);
    free(index->info);
    free(index->pairs);
}

nsd_status nsd_usqcd_read(const nsd_usqcd_index *index, const nsd_usqcd_record *record,
                          const nsd_gauge_part *part)
{
    NSD_REQUIRE(record->offset, NSD_UNSUPPORTED,
                "this pair's source is not stored as time slices of a spinor field");
    nsd_gauge_file file = index->file;
    file.header = nsd_spinor_header(index->file.header.extent, record->real_bytes);
    /* As when it was written, the payload is placed as if all slices were stored. */
    file.header.payload_offset = record->offset - record->first_t * slice_bytes(index, record);
    if (record->last_t - record->first_t + 1 < file.header.extent[3])
        memset(part->links, 0, nsd_site_count(part->box.extent) * SPINOR_REALS * sizeof(double));
    const nsd_gauge_part stored = nsd_spinor_slices(*part, record->first_t, record->last_t);
    nsd_sums found;
    NSD_TRY(nsd_read_payload(&file, &stored, (nsd_progress){0}, &found));
    NSD_REQUIRE(memcmp(&found, &record->sums, sizeof found) == 0, NSD_BAD_DATA,
                "checksum mismatch: a field states %08x %08x and its data give %08x %08x; copy the "
                "file again",
                record->sums.word[0], record->sums.word[1], found.word[0], found.word[1]);
    return NSD_OK;
}
