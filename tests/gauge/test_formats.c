/* Sound files of every kind are read link for link, and written files are what others expect. */
#include "host/runtime/files.h"
#include "tests/gauge/plain_files.h"

#include <stdlib.h>
#include <string.h>

static const unsigned extent[4] = {6, 4, 10, 2};

static int make_field(void **state)
{
    static plain_field field;
    field = plain_random(extent, 5);
    *state = &field;
    return 0;
}

static int free_field(void **state)
{
    free(((plain_field *)*state)->links);
    return 0;
}

static nsd_gauge_info read_back(const nsd_text *file, const nsd_lattice *lattice,
                                const plain_field *field, const file_kind *kind)
{
    nsd_gauge *gauge;
    assert_that(nsd_gauge_load(store(file).chars, lattice, NULL, &gauge) == NSD_OK, "%s: %s",
                kind->name, nsd_last_error());
    assert_that(distance_from(field, gauge) <= rounding_of(kind), "%s: wrong links", kind->name);
    const nsd_gauge_info info = *nsd_gauge_get_info(gauge);
    nsd_gauge_destroy(gauge);
    assert_int_equal(info.format, kind->format);
    assert_int_equal(info.file_precision, kind->bits == 64 ? NSD_DOUBLE : NSD_SINGLE);
    assert_int_equal(info.file_bytes, file->length);
    return info;
}

static void every_kind_reads_link_for_link(void **state)
{
    (void)state;
    /* The last two take several threads, and several pieces for one line. */
    static const unsigned extents[][4] = {
        {2, 2, 2, 2}, {6, 4, 10, 2}, {4, 2, 6, 8}, {8, 10, 6, 12}, {2, 2, 500, 2}};
    for (size_t i = 0; i < NSD_COUNT_OF(extents); i++) {
        const plain_field field = plain_random(extents[i], i);
        for (const file_kind *kind = file_kinds; kind->name; kind++) {
            nsd_text file = plain_file(&field, kind);
            const nsd_gauge_info info = read_back(&file, NULL, &field, kind);
            assert_int_equal(info.checksum,
                             kind->format == NSD_FORMAT_OPENQCD ? NSD_CHECK_ABSENT : NSD_CHECK_OK);
            assert_int_equal(info.plaquette_check,
                             kind->format == NSD_FORMAT_MILC ? NSD_CHECK_ABSENT : NSD_CHECK_OK);
            free(file.chars);
        }
        free(field.links);
    }
}

static void nersc_headers_may_be_untidy(void **state)
{
    static const struct {
        const char *kind, *words, *replacement;
        nsd_check checksum;
    } edits[] = {
        {"nersc 64", "BIG\nEND_HEADER\n", "BIG\r\n\r\nEND_HEADER \r\n", NSD_CHECK_OK},
        {"nersc 64", "\nDIMENSION_2 = 4\n", "\r\n  DIMENSION_2=4\t\r\n", NSD_CHECK_OK},
        {"nersc 64", "\nDATATYPE", "\nNOTE = END_HEADER, PLAQUETTE = 3\nDATATYPE", NSD_CHECK_OK},
        {"nersc 64", "\nDATATYPE", "\nPLAQUETTE_SPATIAL = 3\nDATATYPE", NSD_CHECK_OK},
        {"nersc 64", "CHECKSUM = ", "CHECKSUM = 0x", NSD_CHECK_OK},
        {"nersc 64", "CHECKSUM = ", "CHECKSUM = 0\nOLD = ", NSD_CHECK_ABSENT},
        {"nersc 64", "CHECKSUM = ", "OLD = ", NSD_CHECK_ABSENT},
        {"nersc 64", "LINK_TRACE = ", "LINK_TRACE = 0.0\nOLD = ", NSD_CHECK_OK},
        {"nersc 64", "IEEE64BIG", "IEEE64", NSD_CHECK_OK},
        {"nersc 64 little", "IEEE64LITTLE", "IEEE64", NSD_CHECK_OK},
        {"nersc 32 little two rows", "IEEE32LITTLE", "IEEE32", NSD_CHECK_OK},
        {"nersc 32 two rows", "FLOATING_POINT = IEEE32BIG\n", "", NSD_CHECK_OK},
    };
    for (size_t i = 0; i < NSD_COUNT_OF(edits); i++) {
        const file_kind *kind = kind_named(edits[i].kind);
        nsd_text file = plain_file(*state, kind);
        replace_in(&file, edits[i].words, edits[i].replacement);
        assert_int_equal(read_back(&file, NULL, *state, kind).checksum, edits[i].checksum);
        free(file.chars);
    }
}

static void a_newline_may_follow_any_file(void **state)
{
    static const char *const names[] = {"ildg 64", "nersc 32", "milc 32", "openqcd"};
    for (size_t i = 0; i < NSD_COUNT_OF(names); i++) {
        nsd_text file = plain_file(*state, kind_named(names[i]));
        nsd_text_printf(&file, "\n");
        read_back(&file, NULL, *state, kind_named(names[i]));
        free(file.chars);
    }
}

static void a_bare_payload_needs_its_extents(void **state)
{
    static const char *const names[] = {"ildg 64", "ildg 32"};
    const nsd_lattice lattice = lattice_of(extent);
    const nsd_lattice wrong = lattice_of((const unsigned[4]){6, 4, 10, 6});
    for (size_t i = 0; i < NSD_COUNT_OF(names); i++) {
        nsd_text file = {0}, payload = plain_payload(*state, kind_named(names[i]));
        add_lime_record(&file, "ildg-binary-data", payload.chars, payload.length);
        nsd_gauge *gauge;
        assert_fails(nsd_gauge_load(store(&file).chars, NULL, NULL, &gauge), NSD_BAD_ARGUMENT,
                     "give them with --lattice");
        assert_fails(nsd_gauge_load(store(&file).chars, &wrong, NULL, &gauge), NSD_BAD_DATA,
                     "--lattice is wrong");
        assert_int_equal(read_back(&file, &lattice, *state, kind_named(names[i])).checksum,
                         NSD_CHECK_ABSENT);
        free(file.chars);
        free(payload.chars);
    }
}

static nsd_text saved(const plain_field *field, const file_kind *kind)
{
    const nsd_lattice lattice = lattice_of(field->extent);
    nsd_gauge_save_options options = NSD_GAUGE_SAVE_OPTIONS_INIT;
    options.format = kind->format;
    options.single_precision = kind->bits == 32;
    nsd_gauge *gauge;
    assert_ok(
        nsd_gauge_create_from(&lattice, field->links, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, &gauge));
    assert_ok(nsd_gauge_save(gauge, scratch_path("saved").chars, &options));
    nsd_gauge_destroy(gauge);
    nsd_text file = {0};
    assert_ok(nsd_read_file(scratch_path("saved").chars, 1 << 26, &file.chars, &file.length));
    return file;
}

static void saved_files_hold_the_plain_payload_and_pass_every_check(void **state)
{
    static const char *const names[] = {"ildg 64", "ildg 32", "nersc 64", "nersc 32"};
    for (size_t i = 0; i < NSD_COUNT_OF(names); i++) {
        const file_kind *kind = kind_named(names[i]);
        nsd_text file = saved(*state, kind), payload = plain_payload(*state, kind);
        const size_t start = kind->format == NSD_FORMAT_ILDG
                                 ? find_in(&file, "ildg-binary-data") + 128
                                 : find_in(&file, "END_HEADER\n") + strlen("END_HEADER\n");
        assert_true(start + payload.length <= file.length);
        assert_memory_equal(file.chars + start, payload.chars, payload.length);
        const nsd_gauge_info info = read_back(&file, NULL, *state, kind);
        assert_true(info.checksum == NSD_CHECK_OK && info.plaquette_check == NSD_CHECK_OK &&
                    info.link_trace_check == NSD_CHECK_OK);
        free(file.chars);
        free(payload.chars);
    }
}

static void saved_ildg_has_the_records_and_messages_that_qio_writes(void **state)
{
    static const struct {
        const char *type;
        unsigned char flags;
    } records[] = {{"scidac-private-file-xml", 0x80},
                   {"scidac-file-xml", 0x40},
                   {"scidac-private-record-xml", 0x80},
                   {"scidac-record-xml", 0},
                   {"ildg-format", 0},
                   {"ildg-data-lfn", 0},
                   {"ildg-binary-data", 0},
                   {"scidac-checksum", 0x40}};
    nsd_text file = saved(*state, kind_named("ildg 64"));
    size_t offset = 0;
    for (size_t i = 0; i < NSD_COUNT_OF(records); i++) {
        assert_true(offset + 144 <= file.length);
        const unsigned char *record = (const unsigned char *)file.chars + offset;
        assert_memory_equal(record, "\x45\x67\x89\xab\0\1", 6);
        assert_int_equal(record[6], records[i].flags);
        assert_string_equal((const char *)record + 16, records[i].type);
        size_t length = 0;
        for (int byte = 8; byte < 16; byte++)
            length = length << 8 | record[byte];
        offset += 144 + (length + 7) / 8 * 8;
    }
    assert_int_equal(offset, file.length);
    find_in(&file, "<precision>64</precision><lx>6</lx><ly>4</ly><lz>10</lz><lt>2</lt>");
    find_in(&file, "<typesize>144</typesize><datacount>4</datacount>");
    free(file.chars);
}

static void note_progress(void *context, double fraction)
{
    double *latest = context;
    assert_true(fraction >= *latest && fraction <= 1);
    *latest = fraction;
}

static void progress_rises_to_one(void **state)
{
    (void)state;
    const plain_field field = plain_random((const unsigned[4]){8, 8, 8, 16}, 1);
    nsd_text file = plain_file(&field, kind_named("openqcd"));
    double loaded = 0, written = 0;
    const nsd_gauge_load_options load = {sizeof load, note_progress, &loaded, false};
    const nsd_gauge_save_options save = {sizeof save, note_progress, .progress_context = &written};
    nsd_gauge *gauge;
    assert_ok(nsd_gauge_load(store(&file).chars, NULL, &load, &gauge));
    assert_ok(nsd_gauge_save(gauge, scratch_path("saved").chars, &save));
    assert_true(loaded == 1 && written == 1);
    nsd_gauge_destroy(gauge);
    free(file.chars);
    free(field.links);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_reads_link_for_link),
        cmocka_unit_test(nersc_headers_may_be_untidy),
        cmocka_unit_test(a_newline_may_follow_any_file),
        cmocka_unit_test(a_bare_payload_needs_its_extents),
        cmocka_unit_test(saved_files_hold_the_plain_payload_and_pass_every_check),
        cmocka_unit_test(saved_ildg_has_the_records_and_messages_that_qio_writes),
        cmocka_unit_test(progress_rises_to_one),
    };
    return cmocka_run_group_tests(tests, make_field, free_field);
}
