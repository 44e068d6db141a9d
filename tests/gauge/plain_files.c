#include "tests/gauge/plain_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

const file_kind file_kinds[] = {
    {"ildg 64", NSD_FORMAT_ILDG, 64, 3, false},
    {"ildg 32", NSD_FORMAT_ILDG, 32, 3, false},
    {"ildg 64 little", NSD_FORMAT_ILDG, 64, 3, true},
    {"ildg 32 little", NSD_FORMAT_ILDG, 32, 3, true},
    {"ildg 64 two rows", NSD_FORMAT_ILDG, 64, 2, false},
    {"scidac 64", NSD_FORMAT_SCIDAC, 64, 3, false},
    {"scidac 32", NSD_FORMAT_SCIDAC, 32, 3, false},
    {"scidac 64 little", NSD_FORMAT_SCIDAC, 64, 3, true},
    {"scidac 32 little", NSD_FORMAT_SCIDAC, 32, 3, true},
    {"nersc 64", NSD_FORMAT_NERSC, 64, 3, false},
    {"nersc 32", NSD_FORMAT_NERSC, 32, 3, false},
    {"nersc 64 little", NSD_FORMAT_NERSC, 64, 3, true},
    {"nersc 32 little", NSD_FORMAT_NERSC, 32, 3, true},
    {"nersc 64 two rows", NSD_FORMAT_NERSC, 64, 2, false},
    {"nersc 32 two rows", NSD_FORMAT_NERSC, 32, 2, false},
    {"nersc 64 little two rows", NSD_FORMAT_NERSC, 64, 2, true},
    {"nersc 32 little two rows", NSD_FORMAT_NERSC, 32, 2, true},
    {"milc 32", NSD_FORMAT_MILC, 32, 3, false},
    {"milc 32 little", NSD_FORMAT_MILC, 32, 3, true},
    {"milc 64", NSD_FORMAT_MILC, 64, 3, false},
    {"milc 64 little", NSD_FORMAT_MILC, 64, 3, true},
    {"openqcd", NSD_FORMAT_OPENQCD, 64, 3, true},
    {"openqcd big", NSD_FORMAT_OPENQCD, 64, 3, false},
    {0},
};

const file_kind *kind_named(const char *name)
{
    const file_kind *kind = file_kinds;
    while (kind->name && strcmp(kind->name, name) != 0)
        kind++;
    assert_that(kind->name, "no kind of file is named '%s'", name);
    return kind;
}

double rounding_of(const file_kind *kind)
{
    if (kind->bits == 64)
        return kind->rows == 3 ? 0 : 1e-15;
    return kind->rows == 3 ? 0x1p-25 : 2e-7;
}

static void add_number(nsd_text *file, uint64_t number, unsigned bytes, bool little_endian)
{
    char stored[8];
    for (unsigned i = 0; i < bytes; i++)
        stored[little_endian ? i : bytes - 1 - i] = (char)(number >> 8 * i);
    nsd_text_append(file, stored, bytes);
}

static void add_real(nsd_text *file, double real, const file_kind *kind)
{
    const union {
        double real;
        uint64_t bits;
    } wide = {real};
    const union {
        float real;
        uint32_t bits;
    } narrow = {(float)real};
    add_number(file, kind->bits == 64 ? wide.bits : narrow.bits, kind->bits / 8,
               kind->little_endian);
}

static void add_link(nsd_text *file, const plain_link *link, const file_kind *kind)
{
    for (unsigned row = 0; row < kind->rows; row++) {
        for (int col = 0; col < 3; col++) {
            add_real(file, creal(link->at[row][col]), kind);
            add_real(file, cimag(link->at[row][col]), kind);
        }
    }
}

static void add_odd_site(nsd_text *file, const plain_field *field, int at[4], const file_kind *kind)
{
    for (int turn = 0; turn < 4; turn++) {
        const int mu = (turn + 3) % 4;
        add_link(file, plain_link_at(field, at, mu), kind);
        at[mu]--;
        add_link(file, plain_link_at(field, at, mu), kind);
        at[mu]++;
    }
}

nsd_text plain_payload(const plain_field *field, const file_kind *kind)
{
    nsd_text payload = {0};
    if (kind->format != NSD_FORMAT_OPENQCD) {
        for (size_t link = 0; link < 4 * field->sites; link++)
            add_link(&payload, &field->links[link], kind);
        return payload;
    }
    for (int t = 0; t < (int)field->extent[3]; t++)
        for (int x = 0; x < (int)field->extent[0]; x++)
            for (int y = 0; y < (int)field->extent[1]; y++)
                for (int z = (t + x + y + 1) % 2; z < (int)field->extent[2]; z += 2)
                    add_odd_site(&payload, field, (int[4]){x, y, z, t}, kind);
    return payload;
}

static uint32_t word_at(const nsd_text *payload, size_t index, bool little_endian)
{
    uint32_t word = 0;
    for (size_t i = 0; i < 4; i++)
        word = word << 8 | (unsigned char)payload->chars[4 * index + (little_endian ? 3 - i : i)];
    return word;
}

static void add_rotated(uint32_t sums[2], uint64_t word, size_t index)
{
    sums[0] ^= (uint32_t)(word << index % 29 | word >> (32 - index % 29));
    sums[1] ^= (uint32_t)(word << index % 31 | word >> (32 - index % 31));
}

void add_lime_record(nsd_text *file, const char *type, const char *data, size_t bytes)
{
    char name[128] = {0};
    snprintf(name, sizeof name, "%s", type);
    add_number(file, 0x456789ab, 4, false);
    add_number(file, 1, 2, false);
    add_number(file, 0, 2, false);
    add_number(file, bytes, 8, false);
    nsd_text_append(file, name, sizeof name);
    nsd_text_append(file, data, bytes);
    while (file->length % 8)
        add_number(file, 0, 1, false);
}

__attribute__((format(printf, 3, 4))) static void add_text_record(nsd_text *file, const char *type,
                                                                  const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    add_lime_record(file, type, text, strlen(text));
}

static void add_lime(nsd_text *file, const plain_field *field, const nsd_text *payload,
                     const file_kind *kind)
{
    const unsigned *n = field->extent;
    const bool ildg = kind->format == NSD_FORMAT_ILDG;
    if (ildg) {
        add_text_record(file, "xlf-info", "plaquette = %.6f\n", plain_plaquette(field));
        add_text_record(file, "ildg-format",
                        "<ildgFormat>\n <field> su3gauge </field>%s<precision>%u</precision>"
                        "<lx>%u</lx><ly>%u</ly><lz>%u</lz><lt> %u </lt></ildgFormat>",
                        kind->rows == 2 ? "<rows>2</rows>" : "", kind->bits, n[0], n[1], n[2],
                        n[3]);
    } else {
        add_text_record(file, "scidac-private-file-xml",
                        "<spacetime>4</spacetime><dims>%u %u %u %u </dims><volfmt>0</volfmt>", n[0],
                        n[1], n[2], n[3]);
        add_text_record(file, "scidac-private-record-xml",
                        "<precision>%c</precision><colors>3</colors>",
                        kind->bits == 64 ? 'D' : 'F');
        add_text_record(file, "scidac-record-xml",
                        "<usqcdInfo><plaq>%.6e</plaq><linktr>%.6e</linktr></usqcdInfo>",
                        plain_plaquette(field), plain_link_trace(field));
    }
    add_lime_record(file, ildg ? "ildg-binary-data" : "scidac-binary-data", payload->chars,
                    payload->length);
    uint32_t sums[2] = {0};
    const size_t bytes = payload->length / field->sites;
    for (size_t site = 0; site < field->sites; site++)
        add_rotated(sums, crc32(0, (const Bytef *)payload->chars + site * bytes, (uInt)bytes),
                    site);
    add_text_record(file, "scidac-checksum", "<suma>%x</suma><sumb>%x</sumb>", sums[0], sums[1]);
}

static void add_nersc_header(nsd_text *file, const plain_field *field, const nsd_text *payload,
                             const file_kind *kind)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < payload->length / 4; i++)
        sum += word_at(payload, i, kind->little_endian);
    nsd_text_printf(file, "BEGIN_HEADER\nDATATYPE = 4D_SU3_GAUGE%s\n",
                    kind->rows == 3 ? "_3x3" : "");
    for (int axis = 0; axis < 4; axis++)
        nsd_text_printf(file, "DIMENSION_%d = %u\n", axis + 1, field->extent[axis]);
    nsd_text_printf(file,
                    "CHECKSUM = %x\nPLAQUETTE = %.10f\nLINK_TRACE = %.10f\n"
                    "FLOATING_POINT = IEEE%u%s\nEND_HEADER\n",
                    sum, plain_plaquette(field), plain_link_trace(field), kind->bits,
                    kind->little_endian ? "LITTLE" : "BIG");
}

static void add_milc_header(nsd_text *file, const plain_field *field, const nsd_text *payload,
                            const file_kind *kind)
{
    const char date[64] = "Thu Jan  1 00:00:00 1970";
    uint32_t sums[2] = {0};
    for (size_t i = 0; i < payload->length / 4; i++)
        add_rotated(sums, word_at(payload, i, kind->little_endian), i);
    add_number(file, 20103, 4, kind->little_endian);
    for (int axis = 0; axis < 4; axis++)
        add_number(file, field->extent[axis], 4, kind->little_endian);
    nsd_text_append(file, date, sizeof date);
    add_number(file, 0, 4, kind->little_endian);
    add_number(file, sums[0], 4, kind->little_endian);
    add_number(file, sums[1], 4, kind->little_endian);
}

static void add_openqcd_header(nsd_text *file, const plain_field *field, const file_kind *kind)
{
    for (int turn = 0; turn < 4; turn++)
        add_number(file, field->extent[(turn + 3) % 4], 4, kind->little_endian);
    add_real(file, 3 * plain_plaquette(field), kind);
}

nsd_text plain_file(const plain_field *field, const file_kind *kind)
{
    nsd_text file = {0}, payload = plain_payload(field, kind);
    if (kind->format == NSD_FORMAT_NERSC)
        add_nersc_header(&file, field, &payload, kind);
    else if (kind->format == NSD_FORMAT_MILC)
        add_milc_header(&file, field, &payload, kind);
    else if (kind->format == NSD_FORMAT_OPENQCD)
        add_openqcd_header(&file, field, kind);
    if (file.length)
        nsd_text_append(&file, payload.chars, payload.length);
    else
        add_lime(&file, field, &payload, kind);
    free(payload.chars);
    assert_false(file.failed || payload.failed);
    return file;
}

size_t find_in(const nsd_text *file, const char *words)
{
    const char *found = memmem(file->chars, file->length, words, strlen(words));
    assert_that(found, "'%s' is not in the file", words);
    return (size_t)(found - file->chars);
}

void replace_in(nsd_text *file, const char *words, const char *replacement)
{
    const size_t start = find_in(file, words), end = start + strlen(words);
    nsd_text changed = {0};
    nsd_text_append(&changed, file->chars, start);
    nsd_text_append(&changed, replacement, strlen(replacement));
    nsd_text_append(&changed, file->chars + end, file->length - end);
    free(file->chars);
    *file = changed;
}

test_path store(const nsd_text *file)
{
    const test_path path = scratch_path("field");
    /* Overwriting a file in place makes ext4 flush it. */
    remove(path.chars);
    FILE *out = fopen(path.chars, "wb");
    assert_that(out, "cannot create %s", path.chars);
    const size_t written = fwrite(file->chars, 1, file->length, out);
    assert_that(fclose(out) == 0 && written == file->length, "cannot write %s", path.chars);
    return path;
}
