#include "tests/solve/plain_propagator.h"

#include "host/runtime/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    BEGINS = 0x8000,
    ENDS = 0x4000
};

typedef struct {
    const char *next, *end;
    size_t bytes; /* of the record that was taken last */
} reader;

static uint64_t big_endian(const char *bytes, unsigned count)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < count; i++)
        value = value << 8 | (unsigned char)bytes[i];
    return value;
}

static const char *take_record(reader *file, const char *type, unsigned flags)
{
    const char *header = file->next;
    assert_that(file->end - header >= 144, "the file ends before %s", type);
    assert_int_equal(big_endian(header, 6), 0x456789ab0001);
    assert_int_equal(big_endian(header + 6, 2), flags);
    assert_string_equal(header + 16, type);
    file->bytes = big_endian(header + 8, 8);
    file->next += 144 + (file->bytes + 7) / 8 * 8;
    assert_true(file->next <= file->end);
    return header + 144;
}

static const char *after(const char *xml, const char *tag)
{
    const char *found = strstr(xml, tag);
    assert_that(found, "no %s in %s", tag, xml);
    return found + strlen(tag);
}

static unsigned number_after(const char *xml, const char *tag, int base)
{
    return (unsigned)strtoul(after(xml, tag), NULL, base);
}

static void four_after(const char *xml, const char *tag, unsigned numbers[4])
{
    char *text = (char *)after(xml, tag);
    for (int mu = 0; mu < 4; mu++)
        numbers[mu] = (unsigned)strtoul(text, &text, 10);
}

static double real_at(const char *bytes, unsigned real_bytes)
{
    const union {
        uint64_t word;
        double real;
    } wide = {big_endian(bytes, real_bytes)};
    const union {
        uint32_t word;
        float real;
    } narrow = {(uint32_t)wide.word};
    return real_bytes == 8 ? wide.real : narrow.real;
}

static uint32_t turned(uint32_t word, size_t by)
{
    return by ? word << by | word >> (32 - by) : word;
}

static void take_sites(reader *file, size_t first, size_t count, const plain_spinors *field)
{
    const unsigned size = field->real_bytes;
    const char *stored = take_record(file, "scidac-binary-data", 0);
    assert_int_equal(file->bytes, count * 24 * size);
    uint32_t suma = 0, sumb = 0;
    for (size_t site = first; site < first + count; site++) {
        const uint32_t crc = (uint32_t)crc32(0, (const Bytef *)stored, 24 * size);
        suma ^= turned(crc, site % 29);
        sumb ^= turned(crc, site % 31);
        for (int i = 0; i < 12; i++, stored += 2 * size)
            field->sites[site][i / 3][i % 3] =
                real_at(stored, size) + I * real_at(stored + size, size);
    }
    const char *sums = take_record(file, "scidac-checksum", ENDS);
    assert_int_equal(number_after(sums, "<suma>", 16), suma);
    assert_int_equal(number_after(sums, "<sumb>", 16), sumb);
}

/* Sets `column` to 3 * spin + colour, as the record is labelled. */
static plain_spinors take_field(reader *file, const plain_propagator *whole, const char *role,
                                unsigned *column)
{
    const unsigned *extent = whole->extent;
    const char *layout = take_record(file, "scidac-private-record-xml", BEGINS);
    unsigned lower[4] = {0},
             upper[4] = {extent[0] - 1, extent[1] - 1, extent[2] - 1, extent[3] - 1};
    if (number_after(layout, "<recordtype>", 10) == 2) {
        four_after(layout, "<hyperlower>", lower);
        four_after(layout, "<hyperupper>", upper);
    }
    for (int mu = 0; mu < 3; mu++)
        assert_true(lower[mu] == 0 && upper[mu] == extent[mu] - 1);
    assert_true(lower[3] <= upper[3] && upper[3] < extent[3]);
    const plain_spinors field = {calloc(plain_volume(extent), sizeof(site_spinor)),
                                 upper[3] - lower[3] + 1,
                                 number_after(layout, "<typesize>", 10) / 24};
    assert_that(field.sites, "out of memory");
    assert_contains(layout, field.real_bytes == 8
                                ? "USQCD_D3_DiracFermion</datatype><precision>D<"
                                : "USQCD_F3_DiracFermion</datatype><precision>F<");

    const char *about = after(take_record(file, "scidac-record-xml", 0), role);
    *column = 3 * number_after(about, "<spin>", 10) + number_after(about, "<color>", 10);
    assert_true(*column < 12);
    const size_t slice = plain_volume(extent) / extent[3];
    take_sites(file, lower[3] * slice, field.slices * slice, &field);
    return field;
}

plain_propagator read_propagator(const char *path)
{
    char *bytes;
    size_t size;
    assert_ok(nsd_read_file(path, (size_t)1 << 28, &bytes, &size));
    reader file = {bytes, bytes + size, 0};
    plain_propagator whole = {0};
    four_after(take_record(&file, "scidac-private-file-xml", BEGINS), "<dims>", whole.extent);
    const char *about = take_record(&file, "scidac-file-xml", ENDS);
    assert_contains(about, "<type>USQCD_DiracFermion_Source_Sink_Pairs</type>");
    snprintf(whole.info, sizeof whole.info, "%s", after(about, "<info>"));
    assert_int_equal(number_after(about, "<nearsideLayout>", 10), 2);
    for (; file.next < file.end; whole.pairs++) {
        unsigned column;
        assert_that(whole.pairs < MAX_PLAIN_PAIRS, "too many pairs");
        whole.source[whole.pairs] = take_field(&file, &whole, "<usqcdSourceInfo>", &column);
        whole.solution[whole.pairs] =
            take_field(&file, &whole, "<usqcdPropInfo>", &whole.column[whole.pairs]);
        assert_int_equal(column, whole.column[whole.pairs]);
    }
    free(bytes);
    return whole;
}

void assert_milc_reads(const plain_propagator *propagator, unsigned first)
{
    unsigned pair = first;
    assert_true(first + 12 <= propagator->pairs);
    for (unsigned colour = 0; colour < 3; colour++)
        for (unsigned spin = 0; spin < 4; spin++)
            assert_int_equal(propagator->column[pair++], 3 * spin + colour);
}

void free_propagator(plain_propagator *propagator)
{
    for (unsigned pair = 0; pair < propagator->pairs; pair++) {
        free(propagator->source[pair].sites);
        free(propagator->solution[pair].sites);
    }
}
