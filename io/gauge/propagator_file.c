/* The records follow "USQCD Dirac Propagator Format" in QIO's manual. */
#include "io/gauge/propagator_file.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/gauge/formats.h"
#include "io/gauge/lime_write.h"
#include "io/gauge/payload.h"
#include "partition/comm.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SPINOR_REALS = 4 * NSD_ROW_REALS
};

static nsd_status write_text(nsd_usqcd_file *file, const nsd_text *text)
{
    NSD_REQUIRE_MEMORY(!text->failed);
    NSD_TRY(nsd_draft_write(&file->draft, file->bytes, text->chars, text->length));
    file->bytes += text->length;
    return NSD_OK;
}

/* Appends rank 0's records, and frees them. */
static nsd_status append_records(nsd_usqcd_file *file, nsd_text records)
{
    const nsd_status status = nsd_comm_rank(file->comm) == 0 ? write_text(file, &records) : NSD_OK;
    free(records.chars);
    NSD_TRY(nsd_comm_agree(file->comm, status));
    return nsd_comm_broadcast(file->comm, 0, &file->bytes, sizeof file->bytes);
}

/* Bytes outside ASCII are replaced, as they need not be UTF-8. */
static void add_escaped(nsd_text *out, const char *text)
{
    nsd_text_append(out, "", 0);
    for (; *text; text++) {
        if (strchr("<>&", *text))
            nsd_text_printf(out, "&#%d;", *text);
        else
            nsd_text_append(out, (*text >= ' ' && *text <= '~') || *text == '\n' ? text : "?", 1);
    }
}

static nsd_text opening_records(const nsd_usqcd_file *file, const char *info)
{
    nsd_text escaped = {0};
    add_escaped(&escaped, info);
    nsd_text records = {.failed = escaped.failed};
    nsd_lime_add_lattice(&records, file->extent);
    nsd_lime_add_record(&records, NSD_ENDS_MESSAGE, "scidac-file-xml",
                        NSD_XML "<usqcdPropFile><version>1.0</version>"
                                "<type>USQCD_DiracFermion_Source_Sink_Pairs</type>"
                                "<info>%s</info></usqcdPropFile>",
                        escaped.failed ? "" : escaped.chars);
    free(escaped.chars);
    return records;
}

static nsd_gauge_header payload_header(const nsd_usqcd_file *file)
{
    nsd_gauge_header header = {.format = NSD_FORMAT_SCIDAC,
                               .real_bytes = file->real_bytes,
                               .rows = 1,
                               .big_endian = true,
                               .has_sums = true};
    memcpy(header.extent, file->extent, sizeof header.extent);
    return header;
}

/* Writing no sites shows at once whether every rank can reach the file. */
static nsd_status open_draft(nsd_usqcd_file *file, const char *info)
{
    nsd_gauge_header header = payload_header(file);
    const nsd_gauge_part nothing = {.comm = file->comm};
    NSD_TRY(nsd_shared_draft_write(&file->draft, &header, &nothing, (nsd_progress){0}));
    return append_records(file, opening_records(file, info));
}

nsd_status nsd_usqcd_begin(nsd_usqcd_file *file, const char *path, const char *info)
{
    file->bytes = 0;
    NSD_TRY(nsd_shared_draft_begin(file->comm, path, &file->draft));
    const nsd_status status = open_draft(file, info);
    if (status != NSD_OK)
        nsd_usqcd_abandon(file);
    return status;
}

/* Fewer than all slices make a "hypercube" record. */
static void add_layout(nsd_text *out, const nsd_usqcd_file *file, const nsd_usqcd_field *field)
{
    const unsigned *extent = file->extent;
    const bool whole = field->last_t - field->first_t + 1 == extent[3];
    const char precision = file->real_bytes == 4 ? 'F' : 'D';
    char corners[192] = "";
    if (!whole)
        snprintf(corners, sizeof corners,
                 "<spacetime>4</spacetime><hyperlower>0 0 0 %u </hyperlower>"
                 "<hyperupper>%u %u %u %u </hyperupper>",
                 field->first_t, extent[0] - 1, extent[1] - 1, extent[2] - 1, field->last_t);
    nsd_lime_add_record(out, NSD_BEGINS_MESSAGE, "scidac-private-record-xml",
                        NSD_XML "<scidacRecord><version>1.1</version><date>%s</date>"
                                "<recordtype>%d</recordtype>%s"
                                "<datatype>USQCD_%c3_DiracFermion</datatype>"
                                "<precision>%c</precision><colors>3</colors><spins>4</spins>"
                                "<typesize>%u</typesize><datacount>1</datacount></scidacRecord>",
                        nsd_date_now().chars, whole ? 0 : 2, corners, precision, precision,
                        SPINOR_REALS * file->real_bytes);
}

static void add_role(nsd_text *out, const nsd_usqcd_field *field)
{
    const char *tag = field->is_source ? "usqcdSourceInfo" : "usqcdPropInfo";
    nsd_lime_add_record(out, NSD_WITHIN_MESSAGE, "scidac-record-xml",
                        NSD_XML "<%s><version>1.0</version><spin>%u</spin><color>%u</color>"
                                "<info>nearside %s</info></%s>",
                        tag, field->spin, field->colour, nsd_version(), tag);
}

/* What this rank holds of the field's slices. The payload's writer only reads it. */
static nsd_gauge_part part_of(const nsd_usqcd_file *file, const nsd_usqcd_field *field)
{
    nsd_gauge_part part = {file->comm, file->box, (double *)field->reals};
    const unsigned origin = part.box.origin[3], depth = part.box.extent[3];
    const size_t first = nsd_max(origin, field->first_t);
    const size_t end = nsd_min(origin + depth, field->last_t + 1);
    if (first >= end)
        return (nsd_gauge_part){.comm = file->comm};
    part.links += (first - origin) * (nsd_site_count(part.box.extent) / depth) * SPINOR_REALS;
    part.box.origin[3] = (unsigned)first;
    part.box.extent[3] = (unsigned)(end - first);
    return part;
}

nsd_status nsd_usqcd_append(nsd_usqcd_file *file, const nsd_usqcd_field *field)
{
    nsd_gauge_header header = payload_header(file);
    const uint64_t slice_bytes = nsd_payload_bytes(&header) / file->extent[3];
    const uint64_t bytes = (field->last_t - field->first_t + 1) * slice_bytes;
    nsd_text before = {0}, after = {0};
    add_layout(&before, file, field);
    add_role(&before, field);
    nsd_lime_add_header(&before, NSD_WITHIN_MESSAGE, "scidac-binary-data", bytes);
    NSD_TRY(append_records(file, before));

    /* The checksum numbers sites in the whole lattice, so the payload is placed as if all slices
     * were stored. The offset may wrap around, and wraps back. */
    header.payload_offset = file->bytes - field->first_t * slice_bytes;
    const nsd_gauge_part part = part_of(file, field);
    NSD_TRY(nsd_shared_draft_write(&file->draft, &header, &part, (nsd_progress){0}));
    file->bytes += bytes;
    nsd_lime_add_checksum(&after, header.sums);
    return append_records(file, after);
}

nsd_status nsd_usqcd_end(nsd_usqcd_file *file)
{
    return nsd_shared_draft_end(file->comm, &file->draft, NSD_OK);
}

void nsd_usqcd_abandon(nsd_usqcd_file *file)
{
    nsd_shared_draft_leave(file->comm, &file->draft, NSD_IO_ERROR);
}
