/* The records follow "USQCD Dirac Propagator Format" in QIO's manual.
 *
 * MILC takes the pairs by their position, with the source's spin running fastest, and Chroma by
 * their labels. Callers may append them in any order. Twelve pairs of one size, which is the usual
 * case, are written straight to their places. Any other file is copied into order at the end. */
#include "io/gauge/propagator_file.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/gauge/formats.h"
#include "io/gauge/lime_write.h"
#include "io/gauge/payload.h"
#include "partition/comm/comm.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SPINOR_REALS = 4 * NSD_ROW_REALS,
    COLUMNS = 12,
    /* Version 1, which has no <nearsideLayout>, keeps the pairs in the order of the calls. */
    LAYOUT_VERSION = 2
};

/* Writes rank 0's records, and frees them. */
static nsd_status write_records(nsd_usqcd_file *file, uint64_t offset, nsd_text records)
{
    nsd_status status = records.failed ? NSD_FAIL(NSD_OUT_OF_MEMORY, "out of host memory") : NSD_OK;
    if (status == NSD_OK && nsd_comm_rank(file->comm) == 0)
        status = nsd_shared_draft_write(&file->draft, offset, records.chars, records.length);
    free(records.chars);
    return nsd_comm_agree(file->comm, status);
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
                                "<nearsideLayout>%d</nearsideLayout>"
                                "<info>%s</info></usqcdPropFile>",
                        LAYOUT_VERSION, escaped.failed ? "" : escaped.chars);
    free(escaped.chars);
    return records;
}

nsd_status nsd_usqcd_begin(nsd_usqcd_file *file, const char *path, const char *info)
{
    NSD_TRY(nsd_shared_draft_begin(file->comm, path, &file->draft));
    const nsd_text records = opening_records(file, info);
    file->head_bytes = records.length;
    nsd_status status = write_records(file, 0, records);
    if (status == NSD_OK)
        status = nsd_comm_broadcast(file->comm, 0, &file->head_bytes, sizeof file->head_bytes);
    file->bytes = file->head_bytes;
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

static uint64_t bytes_of_slices(const nsd_usqcd_file *file, unsigned slices)
{
    const nsd_gauge_header header = nsd_spinor_header(file->extent, file->real_bytes);
    return nsd_payload_bytes(&header) / file->extent[3] * slices;
}

/* The records before a field's data. Their length is the same on every rank and at any time. */
static nsd_text records_before(const nsd_usqcd_file *file, const nsd_usqcd_field *field)
{
    nsd_text records = {0};
    add_layout(&records, file, field);
    add_role(&records, field);
    nsd_lime_add_header(&records, NSD_WITHIN_MESSAGE, "scidac-binary-data",
                        bytes_of_slices(file, field->last_t - field->first_t + 1));
    return records;
}

/* Adds the size of a field, with all its records, to `bytes`. */
static nsd_status add_size(const nsd_usqcd_file *file, const nsd_usqcd_field *field,
                           uint64_t *bytes)
{
    nsd_text records = records_before(file, field);
    nsd_lime_add_checksum(&records, (nsd_sums){0});
    free(records.chars);
    NSD_REQUIRE_MEMORY(!records.failed);
    *bytes += records.length + bytes_of_slices(file, field->last_t - field->first_t + 1);
    return NSD_OK;
}

/* The draft has twelve slots of the first pair's size. A pair that does not fit its slot, or that
 * repeats a spin and colour, goes after them. */
static nsd_status place_pair(nsd_usqcd_file *file, const nsd_usqcd_field *source)
{
    nsd_usqcd_pair *pairs = realloc(file->pairs, (file->pair_count + 1) * sizeof *pairs);
    NSD_REQUIRE_MEMORY(pairs);
    file->pairs = pairs;
    nsd_usqcd_pair *pair = &pairs[file->pair_count++];
    const unsigned column = 4 * source->colour + source->spin;
    *pair = (nsd_usqcd_pair){.position = COLUMNS * file->repeats[column]++ + column};
    NSD_TRY(add_size(file, source, &pair->bytes));
    NSD_TRY(add_size(file, &(nsd_usqcd_field){.last_t = file->extent[3] - 1}, &pair->bytes));
    const uint64_t slot = pairs[0].bytes;
    pair->offset = pair->position < COLUMNS && pair->bytes == slot
                       ? file->head_bytes + pair->position * slot
                       : nsd_max(file->bytes, file->head_bytes + COLUMNS * slot);
    file->bytes = nsd_max(file->bytes, pair->offset + pair->bytes);
    file->next = pair->offset;
    return NSD_OK;
}

nsd_status nsd_usqcd_append(nsd_usqcd_file *file, const nsd_usqcd_field *field)
{
    if (field->is_source)
        NSD_TRY(nsd_comm_agree(file->comm, place_pair(file, field)));
    const nsd_text before = records_before(file, field);
    const uint64_t data = file->next + before.length;
    NSD_TRY(write_records(file, file->next, before));

    /* The checksum numbers sites in the whole lattice, so the payload is placed as if all slices
     * were stored. The offset may wrap around, and wraps back. */
    nsd_gauge_header header = nsd_spinor_header(file->extent, file->real_bytes);
    header.payload_offset = data - bytes_of_slices(file, field->first_t);
    const nsd_gauge_part whole = {file->comm, file->box, (double *)field->reals};
    const nsd_gauge_part part = nsd_spinor_slices(whole, field->first_t, field->last_t);
    NSD_TRY(nsd_write_payload(&file->draft, &header, &part, (nsd_progress){0}, &header.sums));

    nsd_text after = {0};
    nsd_lime_add_checksum(&after, header.sums);
    const uint64_t end = header.payload_offset + bytes_of_slices(file, field->last_t + 1);
    file->next = end + after.length;
    return write_records(file, end, after);
}

static int by_position(const void *a, const void *b)
{
    const nsd_usqcd_pair *first = a, *second = b;
    return (first->position > second->position) - (first->position < second->position);
}

static nsd_status append_range(const nsd_draft *from, uint64_t offset, uint64_t bytes,
                               nsd_shared_draft *to, uint64_t *length)
{
    char *piece = malloc(NSD_PIECE_BYTES);
    NSD_REQUIRE_MEMORY(piece);
    nsd_status status = NSD_OK;
    for (uint64_t done = 0; done < bytes && status == NSD_OK; done += NSD_PIECE_BYTES) {
        const size_t count = nsd_min(bytes - done, NSD_PIECE_BYTES);
        if (nsd_read_at(from->descriptor, offset + done, piece, count) == (ssize_t)count)
            status = nsd_shared_draft_write(to, *length + done, piece, count);
        else
            status = NSD_FAIL(NSD_IO_ERROR, "cannot read %s back to sort it", from->path);
    }
    *length += bytes;
    free(piece);
    return status;
}

/* For rank 0 alone. */
static nsd_status write_sorted_copy(const nsd_usqcd_file *file)
{
    const nsd_draft *from = &file->draft.file;
    nsd_shared_draft copy;
    uint64_t length = 0;
    NSD_TRY(nsd_shared_draft_begin(NULL, from->path, &copy));
    nsd_status status = append_range(from, 0, file->head_bytes, &copy, &length);
    for (size_t i = 0; i < file->pair_count && status == NSD_OK; i++)
        status = append_range(from, file->pairs[i].offset, file->pairs[i].bytes, &copy, &length);
    return nsd_shared_draft_end(&copy, length, status);
}

nsd_status nsd_usqcd_end(nsd_usqcd_file *file)
{
    qsort(file->pairs, file->pair_count, sizeof *file->pairs, by_position);
    size_t placed = 0;
    for (uint64_t at = file->head_bytes;
         placed < file->pair_count && file->pairs[placed].offset == at;)
        at += file->pairs[placed++].bytes;
    if (placed == file->pair_count) {
        free(file->pairs);
        return nsd_shared_draft_end(&file->draft, file->bytes, NSD_OK);
    }
    nsd_status status = nsd_shared_draft_verify(&file->draft, file->bytes);
    if (status == NSD_OK && nsd_comm_rank(file->comm) == 0)
        status = write_sorted_copy(file);
    nsd_usqcd_abandon(file);
    return nsd_comm_agree(file->comm, status);
}

void nsd_usqcd_abandon(nsd_usqcd_file *file)
{
    nsd_shared_draft_discard(&file->draft);
    free(file->pairs);
}
