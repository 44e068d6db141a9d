/* A damaged or foreign file gives an error with its cause or the right field, never another. */
#include "host/runtime/system.h"
#include "tests/gauge/plain_files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const nsd_gauge_load_options unverified = {sizeof unverified, NULL, NULL, true};

static int make_field(void **state)
{
    static plain_field field;
    field = plain_random((const unsigned[4]){2, 4, 2, 2}, 6);
    *state = &field;
    return 0;
}

static int free_field(void **state)
{
    free(((plain_field *)*state)->links);
    return 0;
}

/* With and without verification. */
static void assert_never_read(const char *path, nsd_status status, const char *words)
{
    nsd_gauge *gauge;
    assert_fails(nsd_gauge_load(path, NULL, NULL, &gauge), status, words);
    assert_fails(nsd_gauge_load(path, NULL, &unverified, &gauge), status, words);
    assert_contains(nsd_last_error(), path);
    assert_null(gauge);
}

/* The info of a file that is refused for `words`, unless verification is off. */
static nsd_gauge_info overridden(const nsd_text *file, const char *words)
{
    nsd_gauge *gauge;
    assert_fails(nsd_gauge_load(store(file).chars, NULL, NULL, &gauge), NSD_BAD_DATA, words);
    assert_contains(nsd_last_error(), "--no-verify");
    assert_null(gauge);
    assert_ok(nsd_gauge_load(store(file).chars, NULL, &unverified, &gauge));
    const nsd_gauge_info info = *nsd_gauge_get_info(gauge);
    nsd_gauge_destroy(gauge);
    return info;
}

static size_t payload_start(const nsd_text *file, const plain_field *field, const file_kind *kind)
{
    nsd_text payload = plain_payload(field, kind);
    const char *start = memmem(file->chars, file->length, payload.chars, payload.length);
    free(payload.chars);
    assert_that(start, "%s: no payload", kind->name);
    return (size_t)(start - file->chars);
}

static void the_last_bit_of_a_number_fails_the_checksum(void **state)
{
    for (const file_kind *kind = file_kinds; kind->format != NSD_FORMAT_OPENQCD; kind++) {
        nsd_text file = plain_file(*state, kind);
        const size_t number = payload_start(&file, *state, kind) + 800;
        file.chars[number + (kind->little_endian ? 0 : kind->bits / 8 - 1)] ^= 1;
        assert_int_equal(overridden(&file, "checksum mismatch").checksum, NSD_CHECK_MISMATCH);
        free(file.chars);
    }
}

static void stated_figures_are_checked(void **state)
{
    static const struct {
        const char *kind, *figure, *key;
        size_t decimal; /* the one to change */
    } places[] = {{"nersc 64", "plaquette", "PLAQUETTE = ", 5},
                  {"nersc 64", "link trace", "LINK_TRACE = ", 5},
                  {"ildg 32", "plaquette", "plaquette = ", 5},
                  {"scidac 64", "plaquette", "<plaq>", 1},
                  {"scidac 64", "link trace", "<linktr>", 1}};
    for (size_t i = 0; i < NSD_COUNT_OF(places); i++) {
        nsd_text file = plain_file(*state, kind_named(places[i].kind));
        strchr(file.chars + find_in(&file, places[i].key), '.')[places[i].decimal] ^= 1;
        const nsd_gauge_info info = overridden(&file, places[i].figure);
        assert_int_equal(info.checksum, NSD_CHECK_OK);
        assert_int_equal(*places[i].figure == 'p' ? info.plaquette_check : info.link_trace_check,
                         NSD_CHECK_MISMATCH);
        free(file.chars);
    }
    nsd_text file = plain_file(*state, kind_named("openqcd"));
    file.chars[16 + 4] ^= 0x10;
    assert_int_equal(overridden(&file, "plaquette").plaquette_check, NSD_CHECK_MISMATCH);
    free(file.chars);
}

static void a_field_outside_su3_is_refused_whatever_its_checksum(void **state)
{
    const plain_field *field = *state;
    double complex *number = &plain_link_at(field, (const int[4]){1, 3, 0, 1}, 3)->at[1][1];
    const double complex good = *number, bad[] = {good + 0.01, NAN};
    for (size_t i = 0; i < NSD_COUNT_OF(bad); i++) {
        *number = bad[i];
        for (const file_kind *kind = file_kinds; kind->name; kind++) {
            nsd_text file = plain_file(field, kind);
            assert_never_read(store(&file).chars, NSD_BAD_DATA,
                              "t link at site (1,3,0,1) is not in SU(3)");
            free(file.chars);
        }
    }
    *number = good;
}

static void wrong_headers_are_explained(void **state)
{
    static const struct {
        const char *kind, *words, *replacement;
        nsd_status status;
        const char *message;
    } edits[] = {
        {"nersc 64", "_1 = 2", "_1 = 65536", NSD_BAD_DATA, "cut short"},
        {"nersc 64", "_1 = 2", "_1 = 4294967298", NSD_BAD_DATA, "no lattice has"},
        {"nersc 64", "_1 = 2", "_1 = -2", NSD_BAD_DATA, "no lattice has"},
        {"nersc 64", "_2 = 4", "_2 = 2", NSD_BAD_DATA, "too long"},
        {"nersc 64", "_2 = 4", "_2 = 3", NSD_UNSUPPORTED, "even extents"},
        {"nersc 64", "DIMENSION_3", "EXTENT_3", NSD_BAD_ARGUMENT, "--lattice"},
        {"nersc 64", "SU3_GAUGE_3x3", "SU2_GAUGE", NSD_BAD_DATA, "4D_SU2_GAUGE"},
        {"nersc 64", "IEEE64BIG", "TIDSP32", NSD_BAD_DATA, "TIDSP32"},
        {"nersc 64", "END_HEADER", "END", NSD_BAD_DATA, "END_HEADER"},
        {"ildg 64", "su3gauge", "su2gauge", NSD_BAD_DATA, "'su2gauge'"},
        {"ildg 64", "<lx>2</lx>", "<lx>65536<", NSD_BAD_DATA, "65536x4x2x2"},
        {"ildg 64", "<precision>64", "<precision>32", NSD_BAD_DATA, "single precision"},
        {"ildg 64", "ildg-binary-data", "some-binary-data", NSD_BAD_DATA, "no gauge field"},
        {"scidac 64", "<volfmt>0", "<volfmt>2", NSD_UNSUPPORTED, "several volumes"},
        {"scidac 64", "<spacetime>4", "<spacetime>5", NSD_UNSUPPORTED, "5 dimensions"},
        {"scidac 64", "<colors>3", "<colors>4", NSD_BAD_DATA, "4 colours"},
    };
    for (size_t i = 0; i < NSD_COUNT_OF(edits); i++) {
        nsd_text file = plain_file(*state, kind_named(edits[i].kind));
        replace_in(&file, edits[i].words, edits[i].replacement);
        assert_never_read(store(&file).chars, edits[i].status, edits[i].message);
        free(file.chars);
    }
}

static void files_that_could_be_misread_are_refused(void **state)
{
    nsd_text file = plain_file(*state, kind_named("milc 32 little"));
    file.chars[84] = 1;
    assert_never_read(store(&file).chars, NSD_UNSUPPORTED, "site list");
    for (int axis = 0; axis < 4; axis++)
        memcpy(file.chars + 4 + 4 * axis, (const char[4]){0, 0, 1, 0}, 4);
    assert_never_read(store(&file).chars, NSD_BAD_DATA, "65536x65536x65536x65536");
    free(file.chars);

    file = plain_file(*state, kind_named("ildg 64"));
    nsd_gauge *gauge;
    const nsd_lattice turned = lattice_of((const unsigned[4]){2, 2, 2, 4});
    assert_fails(nsd_gauge_load(store(&file).chars, &turned, NULL, &gauge), NSD_BAD_ARGUMENT,
                 "2x4x2x2, not 2x2x2x4");
    add_lime_record(&file, "ildg-binary-data", "another", 8);
    assert_never_read(store(&file).chars, NSD_UNSUPPORTED, "2 binary records");
    static const char dims[] = "<dims>2 2 2 4</dims>";
    add_lime_record(&file, "scidac-private-file-xml", dims, sizeof dims);
    assert_never_read(store(&file).chars, NSD_BAD_DATA, "both 2x4x2x2 and 2x2x2x4");
    free(file.chars);

    file = plain_file(*state, kind_named("openqcd"));
    memset(file.chars + 16, 0, file.length - 16);
    assert_never_read(store(&file).chars, NSD_BAD_DATA, "128 of its 128 links are zero");
    free(file.chars);
}

/* Versions 1 to 4 have two couplings where version 5 has its date, site order and sums. */
static void old_milc_files_are_not_taken_for_openqcd(void **state)
{
    const file_kind *kind = kind_named("milc 32 little");
    nsd_text file = plain_file(*state, kind);
    memmove(file.chars + 28, file.chars + 96, file.length - 96);
    file.length -= 96 - 28;
    memcpy(file.chars, (const unsigned char[]){0xda, 0xe7}, 2);
    memcpy(file.chars + 20, (const unsigned char[]){0x33, 0x33, 0xb3, 0x40, 0, 0, 0, 0}, 8);
    nsd_gauge *gauge;
    assert_ok(nsd_gauge_load(store(&file).chars, NULL, NULL, &gauge));
    assert_below(distance_from(*state, gauge), rounding_of(kind));
    assert_int_equal(nsd_gauge_get_info(gauge)->checksum, NSD_CHECK_ABSENT);
    nsd_gauge_destroy(gauge);

    file.length--;
    assert_never_read(store(&file).chars, NSD_BAD_DATA, "in milc format");
    memcpy(file.chars, (const unsigned char[]){0x2a, 0xd1}, 2);
    assert_never_read(store(&file).chars, NSD_UNSUPPORTED, "MILC's old format");
    file.chars[1] = 1;
    assert_never_read(store(&file).chars, NSD_BAD_DATA, "not a gauge file");
    free(file.chars);
}

static nsd_text antiperiodic_file(const plain_field *field)
{
    nsd_text file = plain_file(field, kind_named("nersc 32 two rows"));
    replace_in(&file, "BEGIN_HEADER", "BEGIN_HEADER\nBOUNDARY_4 = ANTIPERIODIC");
    return file;
}

/* The sign changes no plaquette, and the header is the same with and without it. */
static void a_boundary_sign_in_two_rows_is_named(void **state)
{
    nsd_text file = antiperiodic_file(*state);
    nsd_gauge *gauge;
    assert_ok(nsd_gauge_load(store(&file).chars, NULL, NULL, &gauge));
    nsd_gauge_destroy(gauge);
    replace_in(&file, "PLAQUETTE", "UNUSED_1");
    replace_in(&file, "LINK_TRACE", "UNUSED_2");
    assert_ok(nsd_gauge_load(store(&file).chars, NULL, NULL, &gauge));
    assert_true(nsd_gauge_get_info(gauge)->boundary_sign_unchecked);
    nsd_gauge_destroy(gauge);
    free(file.chars);

    const plain_field field = plain_random((const unsigned[4]){2, 4, 2, 2}, 6);
    for (size_t site = field.sites / 2; site < field.sites; site++)
        for (int i = 0; i < 9; i++)
            field.links[4 * site + 3].at[i / 3][i % 3] *= -1;
    file = antiperiodic_file(&field);
    assert_never_read(store(&file).chars, NSD_BAD_DATA, "t links seem to carry a boundary sign");
    free(file.chars);
    free(field.links);
}

static void other_things_than_gauge_files_are_named(void **state)
{
    (void)state;
    static const char *const contents[][2] = {{"", "empty"},
                                              {"\x1f\x8b\x08", "gunzip"},
                                              {"version https://git-lfs", "git lfs pull"},
                                              {"0.57 0.58\n", "not a gauge file"}};
    for (size_t i = 0; i < NSD_COUNT_OF(contents); i++) {
        const nsd_text file = {.chars = (char *)contents[i][0], .length = strlen(contents[i][0])};
        assert_never_read(store(&file).chars, NSD_BAD_DATA, contents[i][1]);
    }
    assert_never_read(scratch_path("").chars, NSD_IO_ERROR, "folder");
    assert_never_read(scratch_path("missing").chars, NSD_IO_ERROR, "No such file");
    assert_int_equal(mkfifo(scratch_path("pipe").chars, 0600), 0);
    assert_never_read(scratch_path("pipe").chars, NSD_IO_ERROR, "pipe");
}

/* Whether the file was refused; if it was read, its field is within `limit`. */
static bool refused_or_right(const nsd_text *file, const plain_field *field, double limit,
                             const char *name, size_t place)
{
    nsd_gauge *gauge;
    if (nsd_gauge_load(store(file).chars, NULL, NULL, &gauge) != NSD_OK) {
        assert_null(gauge);
        return true;
    }
    assert_that(distance_from(field, gauge) <= limit, "%s: misread after damage at byte %zu", name,
                place);
    nsd_gauge_destroy(gauge);
    return false;
}

/* A place in the header, anywhere, or near the end, in turn. */
static size_t draw_place(uint64_t trial, size_t header_bytes, size_t bytes)
{
    const uint64_t random = nsd_mix(trial);
    if (trial % 3 == 0)
        return random % header_bytes;
    return trial % 3 == 1 ? random % bytes : bytes - 1 - random % 200;
}

enum {
    TRIALS = 300
};

static void a_cut_anywhere_is_refused_or_harmless(void **state)
{
    uint64_t trial = 0;
    for (const file_kind *kind = file_kinds; kind->name; kind++) {
        const nsd_text whole = plain_file(*state, kind);
        const size_t start = payload_start(&whole, *state, kind);
        for (int i = 0; i < TRIALS; i++) {
            nsd_text cut = whole;
            cut.length = draw_place(trial++, start, whole.length);
            refused_or_right(&cut, *state, rounding_of(kind), kind->name, cut.length);
        }
        const nsd_text most = {.chars = whole.chars, .length = start + 1000};
        assert_never_read(store(&most).chars, NSD_BAD_DATA, "cut short");
        free(whole.chars);
    }
}

static void a_flipped_bit_anywhere_is_refused_or_harmless(void **state)
{
    uint64_t trial = 0;
    for (const file_kind *kind = file_kinds; kind->name; kind++) {
        const nsd_text file = plain_file(*state, kind);
        const size_t start = payload_start(&file, *state, kind);
        /* With no checksum, a low bit shows only in the plaquette and the SU(3) check. */
        const double limit = kind->format == NSD_FORMAT_OPENQCD ? 1e-4 : rounding_of(kind);
        int refusals = 0;
        for (int i = 0; i < TRIALS; i++, trial++) {
            const size_t place = draw_place(trial, start, file.length);
            unsigned char *byte = (unsigned char *)file.chars + place;
            const unsigned char good = *byte;
            *byte ^= (unsigned char)(1 << nsd_mix(~trial) % 8);
            refusals += refused_or_right(&file, *state, limit, kind->name, place);
            *byte = good;
        }
        assert_true(refusals > TRIALS / 4);
        free(file.chars);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_bit_of_a_number_fails_the_checksum),
        cmocka_unit_test(stated_figures_are_checked),
        cmocka_unit_test(a_field_outside_su3_is_refused_whatever_its_checksum),
        cmocka_unit_test(wrong_headers_are_explained),
        cmocka_unit_test(files_that_could_be_misread_are_refused),
        cmocka_unit_test(old_milc_files_are_not_taken_for_openqcd),
        cmocka_unit_test(a_boundary_sign_in_two_rows_is_named),
        cmocka_unit_test(other_things_than_gauge_files_are_named),
        cmocka_unit_test(a_cut_anywhere_is_refused_or_harmless),
        cmocka_unit_test(a_flipped_bit_anywhere_is_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, make_field, free_field);
}
