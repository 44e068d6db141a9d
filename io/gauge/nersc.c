/* NERSC archives: lines of KEY = VALUE from BEGIN_HEADER to END_HEADER, then the payload. */
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/gauge/formats.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_HEADER_BYTES = 1 << 20
};

static const char blanks[] = " \t\r";

bool nsd_is_nersc(const nsd_opening *opening)
{
    return memcmp(opening->bytes, "BEGIN_HEADER", strlen("BEGIN_HEADER")) == 0;
}

/* The text after `key` on the first line that starts with that word, or NULL. Skips line 1. */
static const char *after_key(const char *text, const char *key)
{
    for (const char *line = strchr(text, '\n'); line; line = strchr(line, '\n')) {
        line += 1 + strspn(line + 1, blanks);
        if (strcspn(line, "= \t\r\n") == strlen(key) && strncmp(line, key, strlen(key)) == 0)
            return line + strlen(key);
    }
    return NULL;
}

/* The first word of a key's value; empty where there is none. */
static nsd_label value_of(const char *text, const char *key)
{
    nsd_label word = {""};
    const char *value = after_key(text, key);
    if (value) {
        value += strspn(value, "= \t");
        snprintf(word.chars, sizeof word.chars, "%.*s", (int)strcspn(value, " \t\r\n"), value);
    }
    return word;
}

/* Finds the payload, and ends `text` there. */
static nsd_status end_header(nsd_gauge_file *file, char *text)
{
    const char *last = after_key(text, "END_HEADER");
    if (last)
        last += strspn(last, blanks);
    NSD_REQUIRE(last && *last == '\n', NSD_BAD_DATA,
                "its NERSC header has no END_HEADER line: the file is cut short (truncated), or "
                "the header holds a NUL byte or ends its lines with CR alone; copy it again");
    file->header.payload_offset = (uint64_t)(last + 1 - text);
    text[file->header.payload_offset] = '\0';
    return NSD_OK;
}

static nsd_status take_shape(const char *text, nsd_gauge_header *header)
{
    const nsd_label type = value_of(text, "DATATYPE");
    header->rows = strcasecmp(type.chars, "4D_SU3_GAUGE") == 0 ? 2 : 3;
    NSD_REQUIRE(header->rows == 2 || strcasecmp(type.chars, "4D_SU3_GAUGE_3x3") == 0, NSD_BAD_DATA,
                "its DATATYPE is '%s', and nearside reads only SU(3) gauge fields: 4D_SU3_GAUGE or "
                "4D_SU3_GAUGE_3x3",
                type.chars);
    for (int axis = 0; axis < 4; axis++) {
        char key[] = "DIMENSION_1";
        key[strlen(key) - 1] = "1234"[axis];
        const nsd_label length = value_of(text, key);
        NSD_REQUIRE(*length.chars || header->extent[axis], NSD_BAD_ARGUMENT,
                    "its header has no %s: give the extents with --lattice", key);
        if (*length.chars)
            header->extent[axis] = nsd_stated_count(length.chars);
    }
    return nsd_check_stated_extents(header);
}

/* Codes disagree on the byte order of a bare IEEE32 or IEEE64, and the oldest files, which are in
 * single precision, have no such line. In both cases the data decides. */
static nsd_status take_encoding(const char *text, nsd_gauge_file *file)
{
    nsd_gauge_header *header = &file->header;
    const nsd_label encoding = value_of(text, "FLOATING_POINT");
    const bool wide = strncasecmp(encoding.chars, "IEEE64", strlen("IEEE64")) == 0;
    const bool named = wide || strncasecmp(encoding.chars, "IEEE32", strlen("IEEE32")) == 0;
    const char *order = encoding.chars + (named ? strlen("IEEE32") : 0);
    header->real_bytes = wide ? 8 : 4;
    header->big_endian = strcasecmp(order, "BIG") == 0;
    NSD_REQUIRE(!*order || (named && (header->big_endian || strcasecmp(order, "LITTLE") == 0)),
                NSD_BAD_DATA,
                "its FLOATING_POINT is '%s', and nearside reads IEEE32 and IEEE64, BIG or LITTLE",
                encoding.chars);
    NSD_TRY(nsd_check_payload_ends_file(file));
    return *order ? NSD_OK : nsd_detect_byte_order(file);
}

static nsd_status take_header(nsd_gauge_file *file, char *text, size_t length)
{
    nsd_gauge_header *header = &file->header;
    header->format = NSD_FORMAT_NERSC;
    NSD_TRY(nsd_input_read(file, 0, text, length));
    text[length] = '\0';
    NSD_TRY(end_header(file, text));
    NSD_TRY(take_shape(text, header));
    const nsd_label checksum = value_of(text, "CHECKSUM");
    header->has_sums = *checksum.chars;
    header->sums.word[0] = nsd_stated_sum(checksum.chars);
    header->plaquette = nsd_stated_figure(value_of(text, "PLAQUETTE").chars);
    header->link_trace = nsd_stated_figure(value_of(text, "LINK_TRACE").chars);
    for (int axis = 0; axis < 4; axis++) {
        char key[] = "BOUNDARY_1";
        key[strlen(key) - 1] = "1234"[axis];
        if (strncasecmp(value_of(text, key).chars, "ANTI", strlen("ANTI")) == 0)
            header->antiperiodic_axis = "xyzt"[axis];
    }
    return take_encoding(text, file);
}

nsd_status nsd_read_nersc_header(nsd_gauge_file *file)
{
    const size_t length = nsd_min(file->bytes, MAX_HEADER_BYTES);
    char *text = malloc(length + 1);
    NSD_REQUIRE_MEMORY(text);
    const nsd_status status = take_header(file, text, length);
    free(text);
    return status;
}

void nsd_frame_nersc(const nsd_gauge_header *header, nsd_text *before)
{
    nsd_text_printf(before, "BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = 4D_SU3_GAUGE_3x3\n"
                            "STORAGE_FORMAT = 1.0\n");
    for (int axis = 0; axis < 4; axis++)
        nsd_text_printf(before, "DIMENSION_%d = %u\n", axis + 1, header->extent[axis]);
    for (int axis = 0; axis < 4; axis++)
        nsd_text_printf(before, "BOUNDARY_%d = PERIODIC\n", axis + 1);
    nsd_text_printf(before, "CHECKSUM = %08x\nLINK_TRACE = %.12f\nPLAQUETTE = %.12f\n",
                    header->sums.word[0], header->link_trace, header->plaquette);
    /* Grid fails on a header without a sequence number. */
    nsd_text_printf(before,
                    "ENSEMBLE_ID = unknown\nENSEMBLE_LABEL = %s\nSEQUENCE_NUMBER = 0\n"
                    "CREATOR = nearside %s\nCREATOR_HARDWARE = unknown\nCREATION_DATE = %s\n"
                    "ARCHIVE_DATE = %s\nFLOATING_POINT = IEEE%uBIG\nEND_HEADER\n",
                    *header->label ? header->label : "unknown", nsd_version(), header->date.chars,
                    header->date.chars, 8 * header->real_bytes);
}
