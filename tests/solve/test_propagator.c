/* The propagator file, alone and under mpiexec. A failed assertion ends the process. */
#include "host/cli/command.h"
#include "host/runtime/files.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"
#include "tests/solve/correlators.h"
#include "tests/solve/plain_propagator.h"

#include <nearside/propagator.h>

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Halves of y, z and t are odd, so that a box can begin on an odd site. */
static const unsigned extent[4] = {4, 6, 2, 6};

enum {
    SLICE = 4 * 6 * 2,
    SITES = 6 * SLICE,
    SOURCE_T = 4
};

static nsd_comm *comm;

static test_path shared_path(const char *name)
{
    test_path path = scratch_path(name);
    assert_ok(nsd_comm_broadcast(comm, 0, &path, sizeof path));
    return path;
}

static nsd_lattice lattice_cut_along(int axis)
{
    nsd_lattice lattice = {.size = sizeof lattice, .grid = {1, 1, 1, 1}, .comm = comm};
    memcpy(lattice.extent, extent, sizeof extent);
    lattice.grid[axis] = nsd_comm_size(comm);
    return lattice;
}

/* The first lies in one slice, and the others everywhere. */
static site_spinor *source_of(unsigned pair)
{
    site_spinor *source = random_spinors(SITES, 100 + pair);
    for (size_t site = 0; pair == 0 && site < SITES; site++)
        if (site / SLICE != SOURCE_T)
            memset(source[site], 0, sizeof *source);
    return source;
}

/* The box's part of `whole`, which is freed, as a caller would hold it. */
static void *callers_array(site_spinor *whole, const nsd_box *box, nsd_order order,
                           nsd_precision precision)
{
    const size_t sites = plain_volume(box->extent);
    site_spinor *part = part_in_box(whole, extent, box);
    void *array = calloc(sites, sizeof *part);
    assert_that(array, "out of memory");
    for (size_t i = 0; i < 12 * sites; i++) {
        const size_t site = i / 12;
        unsigned at[4], parity = 0;
        plain_coordinates(box->extent, site, at);
        for (int mu = 0; mu < 4; mu++)
            parity ^= (box->origin[mu] + at[mu]) & 1;
        const size_t place = order == NSD_ORDER_QDP ? parity * sites / 2 + site / 2 : site;
        if (precision == NSD_DOUBLE)
            ((double complex *)array)[12 * place + i % 12] = part[site][i / 3 % 4][i % 3];
        else
            ((float complex *)array)[12 * place + i % 12] =
                (float complex)part[site][i / 3 % 4][i % 3];
    }
    free(part);
    free(whole);
    return array;
}

static nsd_propagator_file *written(const char *path, int axis, nsd_order order,
                                    nsd_precision precision, bool single_file)
{
    const nsd_lattice lattice = lattice_cut_along(axis);
    const nsd_propagator_options options = {sizeof options, "m < 0 & more", single_file};
    nsd_propagator_file *file;
    nsd_box box;
    assert_ok(nsd_lattice_local_box(&lattice, &box));
    assert_ok(nsd_propagator_create(path, &lattice, &options, &file));
    for (unsigned pair = 0; pair < 4; pair++) {
        void *b = callers_array(source_of(pair), &box, order, precision);
        void *x = callers_array(random_spinors(SITES, pair), &box, order, precision);
        assert_ok(nsd_propagator_append(file, pair / 3, pair % 3, x, b, order, precision));
        free(b);
        free(x);
    }
    return file;
}

static void assert_holds(const plain_spinors *stored, site_spinor *expected, double limit)
{
    assert_below(relative_difference(stored->sites, expected, SITES), limit);
    free(expected);
}

static void assert_same_array(const void *found, void *expected, const nsd_box *box,
                              nsd_precision precision)
{
    assert_memory_equal(found, expected,
                        plain_volume(box->extent) * sizeof(site_spinor) /
                            (precision == NSD_DOUBLE ? 1 : 2));
    free(expected);
}

static void assert_reads_back(const char *path, int axis, nsd_order order, nsd_precision precision)
{
    static site_spinor x[SITES], b[SITES];
    const nsd_lattice lattice = lattice_cut_along(axis);
    nsd_propagator_reader *reader;
    assert_ok(nsd_propagator_open(path, &lattice, &reader));
    const nsd_propagator_info *info = nsd_propagator_get_info(reader);
    assert_true(info->pairs == 4 && info->sets[1][0] == 1 && info->sets[1][1] == 0);
    assert_string_equal(info->info, "m < 0 & more");
    for (unsigned pair = 4; pair-- > 0;) {
        const nsd_box *box = &info->local;
        assert_ok(nsd_propagator_read(reader, 0, pair / 3, pair % 3, x, b, order, precision));
        assert_same_array(b, callers_array(source_of(pair), box, order, precision), box, precision);
        assert_same_array(x, callers_array(random_spinors(SITES, pair), box, order, precision), box,
                          precision);
    }
    assert_fails(nsd_propagator_read(reader, 1, 0, 0, x, NULL, order, precision), NSD_BAD_ARGUMENT,
                 "no set 1");
    nsd_propagator_close(reader);
}

/* The plain reader works out each checksum for the whole lattice, knowing of no grid. */
static void assert_round_trip(int axis, nsd_order order, nsd_precision precision, bool single_file)
{
    const test_path path = shared_path("round.prop");
    nsd_propagator_file *file = written(path.chars, axis, order, precision, single_file);
    assert_ok(nsd_propagator_commit(file));
    assert_fails(nsd_propagator_commit(file), NSD_BAD_ARGUMENT, "closed");
    nsd_propagator_destroy(file);

    assert_reads_back(path.chars, (axis + 1) % 4, order, single_file ? NSD_SINGLE : precision);

    plain_propagator found = read_propagator(path.chars);
    const double limit = precision == NSD_SINGLE || single_file ? 1e-7 : 1e-300;
    assert_int_equal(found.pairs, 4);
    assert_memory_equal(found.extent, extent, sizeof extent);
    assert_contains(found.info, "m &#60; 0 &#38; more</info>");
    static const unsigned spin_fastest[] = {0, 3, 1, 2};
    assert_memory_equal(found.column, spin_fastest, sizeof spin_fastest);
    for (unsigned pair = 0; pair < found.pairs; pair++) {
        assert_int_equal(found.source[pair].slices, pair == 0 ? 1 : extent[3]);
        assert_int_equal(found.solution[pair].real_bytes, single_file ? 4 : 8);
        assert_holds(&found.source[pair], source_of(found.column[pair]), limit);
        assert_holds(&found.solution[pair], random_spinors(SITES, found.column[pair]), limit);
    }
    free_propagator(&found);
}

static void every_grid_order_and_precision_gives_the_same_file(void **state)
{
    (void)state;
    for (int axis = 0; axis < 4; axis++) {
        assert_round_trip(axis, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, false);
        assert_round_trip(axis, NSD_ORDER_QDP, NSD_DOUBLE, true);
        assert_round_trip(axis, NSD_ORDER_QDP, NSD_SINGLE, false);
    }
}

static size_t files_named(const char *pattern)
{
    const test_path path = shared_path(pattern);
    glob_t found = {0};
    glob(path.chars, 0, NULL, &found);
    const size_t count = found.gl_pathc;
    globfree(&found);
    assert_ok(nsd_comm_agree(comm, NSD_OK));
    return count;
}

/* Columns come in steps of `stride`, and set 1 repeats those of set 0. Source 0 is the short one.
 */
static void assert_sorted_for_milc(unsigned stride, unsigned sets, unsigned first_source)
{
    const test_path path = shared_path("sorted.prop");
    const nsd_lattice lattice = lattice_cut_along((int)(stride % 4));
    nsd_propagator_file *file;
    nsd_box box;
    assert_ok(nsd_lattice_local_box(&lattice, &box));
    assert_ok(nsd_propagator_create(path.chars, &lattice, NULL, &file));
    for (unsigned call = 0; call < 12 * sets; call++) {
        const unsigned column = call * stride % 12, id = call / 12 * 12 + column;
        void *b = callers_array(source_of(first_source + id), &box, NSD_ORDER_QDP, NSD_DOUBLE);
        void *x = callers_array(random_spinors(SITES, id), &box, NSD_ORDER_QDP, NSD_DOUBLE);
        assert_ok(
            nsd_propagator_append(file, column / 3, column % 3, x, b, NSD_ORDER_QDP, NSD_DOUBLE));
        free(b);
        free(x);
    }
    assert_ok(nsd_propagator_commit(file));
    nsd_propagator_destroy(file);

    plain_propagator found = read_propagator(path.chars);
    assert_int_equal(found.pairs, 12 * sets);
    for (unsigned set = 0; set < sets; set++)
        assert_milc_reads(&found, 12 * set);
    for (unsigned pair = 0; pair < found.pairs; pair++) {
        const unsigned id = pair / 12 * 12 + found.column[pair];
        assert_holds(&found.source[pair], source_of(first_source + id), 1e-300);
        assert_holds(&found.solution[pair], random_spinors(SITES, id), 1e-300);
    }
    free_propagator(&found);
    assert_int_equal(files_named("sorted.prop*"), 1);
}

static void milc_reads_pairs_that_were_appended_in_any_order(void **state)
{
    (void)state;
    assert_sorted_for_milc(1, 1, 1);
    assert_sorted_for_milc(7, 1, 1);
    assert_sorted_for_milc(5, 1, 0);
    assert_sorted_for_milc(11, 2, 1);
}

static void a_file_appears_whole_or_not_at_all(void **state)
{
    (void)state;
    const test_path path = shared_path("partial.prop");
    nsd_propagator_file *file = written(path.chars, 3, NSD_ORDER_QDP, NSD_DOUBLE, false);
    assert_int_equal(files_named("partial.prop"), 0);
    assert_int_equal(files_named("partial.prop*"), 1);

    /* One rank's mistake is everyone's. */
    site_spinor *x = random_spinors(SITES, 1);
    const unsigned colour = nsd_comm_rank(comm) + 1 == nsd_comm_size(comm) ? 3 : 0;
    assert_fails(nsd_propagator_append(file, 0, colour, x, x, NSD_ORDER_QDP, NSD_DOUBLE),
                 NSD_BAD_ARGUMENT, "colour 3");
    assert_fails(nsd_propagator_commit(file), NSD_BAD_ARGUMENT, "lacks a pair");
    nsd_propagator_destroy(file);
    assert_int_equal(files_named("partial.prop*"), 0);
    free(x);
}

static void empty_and_unwritable_files_are_refused(void **state)
{
    (void)state;
    const nsd_lattice lattice = lattice_cut_along(3);
    nsd_propagator_file *file;
    assert_fails(nsd_propagator_create(shared_path("absent/a.prop").chars, &lattice, NULL, &file),
                 NSD_IO_ERROR, "absent/a.prop");
    assert_null(file);
    assert_ok(nsd_propagator_create(shared_path("empty.prop").chars, &lattice, NULL, &file));
    assert_fails(nsd_propagator_commit(file), NSD_BAD_ARGUMENT, "nothing was appended");
    nsd_propagator_destroy(file);
    assert_int_equal(files_named("empty.prop*"), 0);
}

/* Its pairs have colour running fastest. Each source must be the point that its label names. */
static void a_released_file_gives_its_released_correlator(void **state)
{
    (void)state;
    site_spinor x[32], b[32];
    correlator found = {.count = 4};
    nsd_propagator_reader *reader;
    assert_ok(nsd_propagator_open(RELEASED "/ef9abb9/columns.prop", NULL, &reader));
    const nsd_propagator_info *info = nsd_propagator_get_info(reader);
    assert_true(info->precision == NSD_SINGLE && plain_volume(info->extent) == 32);
    for (unsigned spin = 0; spin < 4; spin++)
        for (unsigned colour = 0; colour < 3; colour++) {
            assert_ok(nsd_propagator_read(reader, 0, spin, colour, x, b, NSD_ORDER_LEXICOGRAPHIC,
                                          NSD_DOUBLE));
            assert_true(b[0][spin][colour] == 1 && creal(x[0][spin][colour]) > 0.5);
            add_slices(&found, x, &info->local, 3);
        }
    nsd_propagator_close(reader);
    json_t *document = json_load_file(RELEASED "/ef9abb9/solve.json", 0, NULL);
    const json_t *result = json_array_get(json_object_get(document, "results"), 0);
    assert_below(disagreement(found, 1, correlator_in(result)), 1e-6);
    json_decref(document);
}

/* The sum of the solutions' squares, or NaN if the file is refused. */
static double norm2_of_file(const char *path)
{
    site_spinor x[32] = {0}, b[32];
    correlator sums = {.count = 4};
    nsd_propagator_reader *reader;
    const nsd_lattice lattice = {.size = sizeof lattice, .extent = {2, 2, 2, 4}};
    nsd_status status = nsd_propagator_open(path, &lattice, &reader);
    for (unsigned i = 0; i < 12 && status == NSD_OK; i++) {
        status = nsd_propagator_read(reader, 0, i / 3, i % 3, x, b, NSD_ORDER_MILC, NSD_DOUBLE);
        add_slices(&sums, x, &(nsd_box){{0}, {2, 2, 2, 4}}, 3);
    }
    nsd_propagator_close(reader);
    return status == NSD_OK ? sums.at[0] + sums.at[1] + sums.at[2] + sums.at[3] : NAN;
}

static void damage_is_refused_or_harmless(void **state)
{
    (void)state;
    const test_path path = scratch_path("damaged.prop");
    const double whole = norm2_of_file(RELEASED "/ef9abb9/columns.prop");
    char *bytes;
    size_t count, refused = 0;
    assert_ok(nsd_read_file(RELEASED "/ef9abb9/columns.prop", 1 << 20, &bytes, &count));
    for (uint64_t trial = 0; trial < 400; trial++) {
        const size_t at = nsd_mix(trial) % count, written = trial % 4 ? count : at;
        const char kept = bytes[at];
        bytes[at] = (char)(kept ^ 1 << trial % 7);
        FILE *file = fopen(path.chars, "w");
        assert_true(file && fwrite(bytes, 1, written, file) == written && !fclose(file));
        bytes[at] = kept;
        const double found = norm2_of_file(path.chars);
        assert_that(isnan(found) || (written == count && found == whole), "byte %zu", at);
        refused += isnan(found) != 0;
    }
    assert_true(refused > 200 && refused < 400);
    free(bytes);
    nsd_propagator_reader *reader;
    assert_fails(nsd_propagator_open(RELEASED "/ef9abb9/field.ildg", NULL, &reader), NSD_BAD_DATA,
                 "field.ildg: it is not a USQCD propagator");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_grid_order_and_precision_gives_the_same_file),
        cmocka_unit_test(milc_reads_pairs_that_were_appended_in_any_order),
        cmocka_unit_test(a_file_appears_whole_or_not_at_all),
        cmocka_unit_test(a_released_file_gives_its_released_correlator),
        cmocka_unit_test(damage_is_refused_or_harmless),
        cmocka_unit_test(empty_and_unwritable_files_are_refused),
    };
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    assert_ok(cli_join_world(&comm));
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cli_leave_world(comm);
    return failures;
}
