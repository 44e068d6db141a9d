/* On real ranks, every grid gives the field, the figures and the files of one process. */
#include "host/lattice/grid/geometry.h"
#include "partition/comm/comm.h"
#include "tests/gauge/plain_files.h"

#include <nearside/mpi.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Among their boxes are some of odd extent, and some one site thick. */
static const unsigned extents[][4] = {{8, 6, 2, 4}, {4, 4, 12, 2}, {6, 6, 6, 6}};

static nsd_comm *world;

static bool is_first(void)
{
    return nsd_comm_rank(world) == 0;
}

static test_path as_first_has_it(test_path path)
{
    assert_ok(nsd_comm_broadcast(world, 0, &path, sizeof path));
    return path;
}

static test_path shared_file(const plain_field *field, const file_kind *kind)
{
    nsd_text file = is_first() ? plain_file(field, kind) : (nsd_text){0};
    const test_path path = as_first_has_it(is_first() ? store(&file) : (test_path){""});
    free(file.chars);
    return path;
}

/* Steps `lattice`, whose grid starts as all zero, through the grids that fit it. */
static bool next_grid(nsd_lattice *lattice)
{
    const unsigned most = nsd_comm_size(world), choices[4] = {most, most, most, most};
    unsigned *grid = lattice->grid, at[4] = {grid[0] - 1, grid[1] - 1, grid[2] - 1, grid[3] - 1};
    lattice->comm = world;
    for (size_t i = grid[0] ? nsd_site_index(choices, at) + 1 : 0; i < nsd_volume(choices); i++) {
        nsd_site_coordinates(choices, i, at);
        for (int axis = 0; axis < 4; axis++)
            grid[axis] = at[axis] + 1;
        nsd_box box;
        if (nsd_lattice_local_box(lattice, &box) == NSD_OK)
            return true;
    }
    return false;
}

static void check_arrays(const plain_field *field, const nsd_gauge *gauge,
                         const nsd_lattice *lattice)
{
    const nsd_box *box = &nsd_gauge_get_info(gauge)->local;
    const size_t sites = nsd_volume(box->extent);
    plain_link *links = malloc(4 * sites * sizeof *links);
    assert_ok(nsd_gauge_copy_to(gauge, links, NSD_ORDER_MILC, NSD_DOUBLE));
    const int corner[4] = {(int)box->origin[0], (int)box->origin[1], (int)box->origin[2],
                           (int)box->origin[3]};
    assert_memory_equal(links + nsd_parity_of(box->origin) * 2 * sites,
                        plain_link_at(field, corner, 0), 4 * sizeof *links);
    nsd_gauge *copy;
    assert_ok(nsd_gauge_create_from(lattice, links, NSD_ORDER_MILC, NSD_DOUBLE, &copy));
    assert_true(distance_from(field, copy) == 0);
    nsd_gauge_destroy(copy);
    free(links);
}

static void random_fields_do_not_depend_on_the_grid(void **state)
{
    (void)state;
    bool cut[4] = {false};
    for (size_t i = 0; i < NSD_COUNT_OF(extents); i++) {
        const plain_field field = plain_random(extents[i], 9);
        const double plaquette = plain_plaquette(&field), link_trace = plain_link_trace(&field);
        for (nsd_lattice lattice = lattice_of(extents[i]); next_grid(&lattice);) {
            nsd_gauge *gauge;
            assert_ok(nsd_gauge_create_random(&lattice, 9, &gauge));
            assert_true(distance_from(&field, gauge) == 0);
            assert_near(nsd_gauge_get_info(gauge)->plaquette, plaquette, 1e-15);
            assert_near(nsd_gauge_get_info(gauge)->link_trace, link_trace, 1e-15);
            check_arrays(&field, gauge, &lattice);
            nsd_gauge_destroy(gauge);
            for (int axis = 0; axis < 4; axis++)
                cut[axis] |= lattice.grid[axis] == nsd_comm_size(world);
        }
        free(field.links);
    }
    assert_true(cut[0] && cut[1] && cut[2] && cut[3]);
}

static void check_file(const char *path, const nsd_lattice *lattice, const plain_field *field,
                       const file_kind *kind)
{
    nsd_gauge *gauge;
    assert_ok(nsd_gauge_load(path, lattice, NULL, &gauge));
    assert_that(distance_from(field, gauge) <= rounding_of(kind), "%s: wrong links", kind->name);
    assert_int_equal(nsd_gauge_get_info(gauge)->checksum,
                     kind->format == NSD_FORMAT_OPENQCD ? NSD_CHECK_ABSENT : NSD_CHECK_OK);
    nsd_gauge_destroy(gauge);
}

static void every_format_reads_on_every_grid(void **state)
{
    (void)state;
    static const char *const names[] = {"ildg 64", "scidac 32", "nersc 32 little two rows",
                                        "milc 32", "openqcd"};
    for (size_t i = 0; i < NSD_COUNT_OF(extents); i++) {
        const plain_field field = plain_random(extents[i], 10);
        for (size_t k = 0; k < NSD_COUNT_OF(names); k++) {
            const test_path path = shared_file(&field, kind_named(names[k]));
            for (nsd_lattice lattice = lattice_of(extents[i]); next_grid(&lattice);)
                check_file(path.chars, &lattice, &field, kind_named(names[k]));
        }
        free(field.links);
    }
}

static void a_file_from_any_grid_reads_in_one_process(void **state)
{
    (void)state;
    const plain_field field = plain_random(extents[0], 11);
    const test_path path = as_first_has_it(scratch_path("saved"));
    const file_kind *const kinds[] = {kind_named("ildg 64"), kind_named("nersc 32")};
    for (nsd_lattice lattice = lattice_of(extents[0]); next_grid(&lattice);) {
        nsd_gauge *gauge;
        assert_ok(nsd_gauge_create_random(&lattice, 11, &gauge));
        for (size_t k = 0; k < NSD_COUNT_OF(kinds); k++) {
            const nsd_gauge_save_options options = {.size = sizeof options,
                                                    .format = kinds[k]->format,
                                                    .single_precision = kinds[k]->bits == 32};
            assert_ok(nsd_gauge_save(gauge, path.chars, &options));
            check_file(path.chars, NULL, &field, kinds[k]);
        }
        nsd_gauge_destroy(gauge);
    }
    free(field.links);
}

static void a_failure_on_one_rank_fails_all(void **state)
{
    (void)state;
    const plain_field field = plain_random(extents[0], 12);
    const bool last = nsd_comm_rank(world) + 1 == nsd_comm_size(world);
    nsd_lattice lattice = lattice_of(extents[0]);
    lattice.comm = world;
    nsd_gauge *gauge;
    test_path path = shared_file(&field, kind_named("ildg 64"));
    assert_fails(
        nsd_gauge_load(last ? scratch_path("missing").chars : path.chars, &lattice, NULL, &gauge),
        NSD_IO_ERROR, "No such file");
    assert_fails(nsd_gauge_load(last ? NULL : path.chars, &lattice, NULL, &gauge), NSD_BAD_ARGUMENT,
                 "empty");

    assert_ok(nsd_gauge_load(path.chars, &lattice, NULL, &gauge));
    assert_fails(nsd_gauge_save(gauge, scratch_path("missing/saved").chars, NULL), NSD_IO_ERROR,
                 "No such file");
    assert_fails(nsd_gauge_copy_to(gauge, last ? NULL : field.links, NSD_ORDER_QDP, NSD_SINGLE),
                 NSD_BAD_ARGUMENT, "NULL");
    nsd_gauge_destroy(gauge);
    free(field.links);

    const plain_field damaged = plain_random(extents[0], 12);
    damaged.links[4 * damaged.sites - 1].at[2][2] = NAN;
    path = shared_file(&damaged, kind_named("nersc 64"));
    assert_fails(nsd_gauge_load(path.chars, &lattice, NULL, &gauge), NSD_BAD_DATA, "(7,5,1,3)");
    assert_null(gauge);
    free(damaged.links);
}

static nsd_status create_from_box(const plain_field *field, const nsd_lattice *lattice)
{
    nsd_box box;
    assert_ok(nsd_lattice_local_box(lattice, &box));
    plain_link *links = malloc(4 * nsd_volume(box.extent) * sizeof *links);
    assert_that(links, "out of memory");
    for (size_t site = 0; site < nsd_volume(box.extent); site++) {
        unsigned at[4];
        nsd_site_coordinates(box.extent, site, at);
        for (int axis = 0; axis < 4; axis++)
            at[axis] += box.origin[axis];
        memcpy(links + 4 * site, field->links + 4 * nsd_site_index(field->extent, at),
               4 * sizeof *links);
    }
    nsd_gauge *gauge;
    const nsd_status status =
        nsd_gauge_create_from(lattice, links, NSD_ORDER_LEXICOGRAPHIC, NSD_DOUBLE, &gauge);
    nsd_gauge_destroy(gauge);
    free(links);
    return status;
}

static void zero_links_must_form_a_boundary_on_every_grid(void **state)
{
    (void)state;
    static const struct {
        bool is_boundary;
        struct {
            int axis;
            unsigned position, directions;
        } slices[2];
    } cases[] = {
        {true, {{3, 3, 8}}},             /* open in t */
        {true, {{0, 3, 1}, {1, 5, 2}}},  /* Dirichlet in x and y */
        {true, {{3, 2, 8}, {3, 3, 15}}}, /* a slice that is cut off on both sides */
        {false, {{3, 1, 15}}},           /* a time slice that was not written */
        {false, {{3, 3, 15}}},           /* the same at the file's end */
        {false, {{3, 3, 8}, {0, 7, 8}}}, /* a hole beside a real boundary */
    };
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++) {
        const plain_field field = plain_random(extents[0], 13);
        for (int k = 0; k < 2; k++)
            zero_slice(&field, cases[i].slices[k].axis, cases[i].slices[k].position,
                       cases[i].slices[k].directions);
        const test_path path = shared_file(&field, kind_named("ildg 64"));
        for (nsd_lattice lattice = lattice_of(extents[0]); next_grid(&lattice);) {
            nsd_gauge *gauge;
            if (cases[i].is_boundary) {
                check_file(path.chars, &lattice, &field, kind_named("ildg 64"));
                assert_ok(create_from_box(&field, &lattice));
                continue;
            }
            assert_fails(nsd_gauge_load(path.chars, &lattice, NULL, &gauge), NSD_BAD_DATA,
                         "no boundary");
            assert_fails(create_from_box(&field, &lattice), NSD_BAD_DATA, "no boundary");
        }
        assert_ok(nsd_comm_agree(world, NSD_OK));
        free(field.links);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_fields_do_not_depend_on_the_grid),
        cmocka_unit_test(every_format_reads_on_every_grid),
        cmocka_unit_test(a_file_from_any_grid_reads_in_one_process),
        cmocka_unit_test(zero_links_must_form_a_boundary_on_every_grid),
        cmocka_unit_test(a_failure_on_one_rank_fails_all),
    };
    /* A rank that went on to its next test would leave the others waiting. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    assert_ok(nsd_comm_from_mpi(MPI_COMM_WORLD, &world));
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nsd_comm_destroy(world);
    MPI_Finalize();
    return failures;
}
