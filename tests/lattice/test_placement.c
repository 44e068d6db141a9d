/* Placement by side, partitions and tuning change no result. */
#include "host/lattice/dirac/dslash.h"
#include "host/runtime/buffer.h"
#include "host/runtime/counters.h"
#include "host/runtime/device.h"
#include "partition/split.h"
#include "tests/lattice/plain_dslash.h"
#include "tests/support/made_up_sides.h"

static const unsigned extent[4] = {12, 6, 10, 6};
/* Its lanes are those of other tests, so it needs no kernels of its own. */
static const unsigned usual[4] = {4, 4, 12, 6};

static void sides_with_a_made_up_map(void **state)
{
    (void)state;
    nsd_device *device = open_device_with_made_up_sides();
    nsd_dslash_options options = {.placement = NSD_PLACE_SIDES, .link_reals = 18};
    assert_int_equal(assert_random_matches_plain(device, extent, options).placement,
                     NSD_PLACE_SIDES);
    options = (nsd_dslash_options){.placement = NSD_PLACE_SIDES, .precision = widest_precision()};
    assert_random_matches_plain(device, extent, options);
    assert_random_matches_plain(device, (unsigned[]){2, 2, 2, 2}, options);
    nsd_device_close(device);
}

static void without_sides_it_says_so_and_runs_unplaced(void **state)
{
    const nsd_sides_info *sides;
    assert_ok(nsd_sides_find(*state, &sides));
    const nsd_dslash_info used = assert_random_matches_plain(
        *state, usual, (nsd_dslash_options){.placement = NSD_PLACE_SIDES});
    assert_int_equal(used.placement, sides->found ? NSD_PLACE_SIDES : NSD_PLACE_OFF);
    assert_ptr_equal(used.placement_note, sides->reason);
}

/* Placement needs tiles, so a CPU that keeps its lanes has not considered it. test_tuning.c checks
 * the same on every device, from the choices that are saved. */
static void arithmetic_cases_are_placed_only_on_request(void **state)
{
    (void)state;
    nsd_device *device = open_device_with_made_up_sides();
    const bool has_lanes =
        device->info.type == NSD_DEVICE_CPU && !device->traits.loses_struct_stores;
    const nsd_dslash_options cases[] = {{.precision = NSD_HALF}, {.rhs = 4}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        nsd_dslash_options options = cases[i];
        assert_int_equal(assert_random_matches_plain(device, usual, options).layout,
                         has_lanes ? NSD_LAYOUT_LANES : NSD_LAYOUT_TILES);
        options.placement = NSD_PLACE_SIDES;
        assert_int_equal(assert_random_matches_plain(device, extent, options).placement,
                         NSD_PLACE_SIDES);
    }
    assert_int_equal(assert_random_matches_plain(device, extent, (nsd_dslash_options){0}).layout,
                     NSD_LAYOUT_TILES);
    nsd_device_close(device);
}

/* Halves of y, z and t are odd here. */
static void assert_cuts_along_every_axis(nsd_device *device)
{
    skip_unless(device->info.compute_units >= 2, "the device has one compute unit");
    for (int axis = 0; axis < 4; axis++) {
        nsd_dslash_options options = {.precision = widest_precision(),
                                      .time_boundary = NSD_ANTIPERIODIC,
                                      .placement = NSD_PLACE_PARTITIONS,
                                      .partition_grid = {1, 1, 1, 1}};
        options.partition_grid[axis] = 2;
        /* The first Dslash of a kind also exchanges halos for its self-check. */
        assert_random_matches_plain(device, extent, options);
        const uint64_t before = nsd_count_total(NSD_COUNT_HALO_BYTES);
        const nsd_dslash_info used = assert_random_matches_plain(device, extent, options);
        /* Two partitions send two faces each, of half spinors on half of a slice's sites. */
        assert_int_equal(used.halo_bytes,
                         4 * (plain_volume(extent) / extent[axis] / 2) * (has_fp64() ? 96 : 48));
        assert_int_equal(nsd_count_total(NSD_COUNT_HALO_BYTES) - before, 8 * used.halo_bytes);
    }
}

static void partitions_along_every_axis(void **state)
{
    assert_cuts_along_every_axis(*state);
}

/* Software partitions can outnumber the cores, which allows cuts along all axes at once. */
static void sixteen_software_partitions(void **state)
{
    (void)state;
    nsd_device *device;
    assert_ok(nsd_device_open(NULL, &device));
    device->info.sub_devices = false;
    device->info.compute_units = device->info.compute_units < 16 ? 16 : device->info.compute_units;
    const nsd_dslash_options options = {.time_boundary = NSD_DIRICHLET,
                                        .placement = NSD_PLACE_PARTITIONS,
                                        .partitions = 16,
                                        .partition_grid = {2, 2, 2, 2},
                                        .layout = NSD_LAYOUT_TILES};
    assert_random_matches_plain(device, extent, options);
    assert_random_matches_plain(device, (unsigned[]){4, 2, 2, 2}, options);
    nsd_device_close(device);
}

static void partitions_that_are_sides(void **state)
{
    skip_unless(nsd_device_get_info(*state)->compute_units >= 2, "the device has one compute unit");
    nsd_device *device = open_device_with_sides();
    assert_random_matches_plain(
        device, extent,
        (nsd_dslash_options){.placement = NSD_PLACE_PARTITIONS, .layout = NSD_LAYOUT_TILES});
    nsd_device_close(device);
}

static void the_boundary_may_have_a_launch_of_its_own(void **state)
{
    (void)state;
    nsd_device *device;
    assert_ok(nsd_device_open(NULL, &device));
    device->info.sub_devices = false;
    device->traits.separate_boundary = true;
    assert_cuts_along_every_axis(device);
    nsd_device_close(device);
}

/* Tasks are done from either end in turn, so two applications are checked. */
static void faces_stay_on_the_device_and_take_two_launches_a_partition(void **state)
{
    skip_unless(nsd_device_get_info(*state)->compute_units >= 2, "the device has one compute unit");
    static const nsd_count_kind kinds[] = {NSD_COUNT_COMMANDS, NSD_COUNT_LAUNCHES};
    nsd_device *device = open_device_with_sides();
    device->traits.max_launch_seconds = 0;
    device->traits.separate_boundary = false;
    nsd_gauge *gauge = random_gauge(extent, 1);
    const nsd_dslash_options options = {
        .size = sizeof options, .placement = NSD_PLACE_PARTITIONS, .layout = NSD_LAYOUT_TILES};
    nsd_dslash *dslash;
    nsd_spinor *in, *out;
    assert_ok(nsd_dslash_create(device, gauge, &options, &dslash));
    assert_ok(nsd_spinor_create(dslash, NSD_ODD, &in));
    assert_ok(nsd_spinor_create(dslash, NSD_EVEN, &out));
    for (uint64_t i = 0; i < NSD_COUNT_OF(kinds); i++) {
        double error;
        assert_ok(nsd_spinor_randomize(in, i));
        const uint64_t before = nsd_count_total(kinds[i]);
        assert_ok(nsd_dslash_apply(dslash, out, in, false));
        assert_int_equal(nsd_count_total(kinds[i]) - before, 4);
        assert_ok(nsd_dslash_check(out, gauge, i, &error, NULL));
        assert_below(error, 1e-5);
    }
    nsd_spinor_destroy(in);
    nsd_spinor_destroy(out);
    nsd_dslash_destroy(dslash);
    nsd_gauge_destroy(gauge);
    nsd_device_close(device);
}

static void a_partition_that_is_a_side_keeps_its_fields_there(void **state)
{
    skip_unless(nsd_device_get_info(*state)->compute_units >= 2, "the device has one compute unit");
    nsd_device *device = open_device_with_sides(), *parts[2];
    nsd_gauge *gauge = random_gauge(extent, 1);
    const nsd_dslash_options options = {.size = sizeof options, .placement = NSD_PLACE_SIDES};
    assert_ok(nsd_split_by_locality(device, 2, parts));
    for (unsigned side = 0; side < 2; side++) {
        nsd_dslash *dslash;
        assert_ok(nsd_dslash_create(parts[side], gauge, &options, &dslash));
        assert_int_equal(dslash->decomposition->domains[0].layout.sides, 1);
        assert_int_equal(dslash->decomposition->domains[0].layout.side, side);
        assert_passes_own_check(dslash, gauge, side);
        nsd_dslash_destroy(dslash);
    }
    nsd_close_parts(parts, 2);
    nsd_gauge_destroy(gauge);
    nsd_device_close(device);
}

static void blocks_visit_every_site(void **state)
{
    nsd_gauge *gauge = random_gauge((unsigned[]){12, 12, 60, 2}, 1);
    nsd_dslash *dslash;
    assert_ok(nsd_dslash_create(*state, gauge, NULL, &dslash));
    for (size_t bytes = 1; bytes < 1 << 20; bytes *= 4) {
        const nsd_site_order order = {.block_bytes = bytes};
        assert_ok(
            nsd_dslash_build(dslash, (nsd_stencil_tuning){.orders = &order, .order_count = 1}));
        assert_passes_own_check(dslash, gauge, bytes);
    }
    nsd_dslash_destroy(dslash);
    nsd_gauge_destroy(gauge);
}

static void blocks_are_as_square_as_their_size_allows(void **state)
{
    (void)state;
    /* Rows allowed in a slice, and the block's y and z. An uncut axis has no faces. */
    const unsigned cases[][3] = {
        {1024, 32, 32}, {1023, 32, 16}, {128, 16, 8}, {113, 8, 8}, {1, 4, 4}};
    nsd_layout layout = {.box.extent = {32, 32, 32, 64}, .tiled = true};
    assert_ok(nsd_layout_complete(&layout, 1));
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++) {
        const nsd_site_order order = {.block_bytes = (size_t)cases[i][0] * 16 * 96};
        const nsd_shape shape = nsd_shape_of(&layout, nsd_spinor_format(NSD_SINGLE, 1), order);
        assert_int_equal(shape.block[NSD_Y], cases[i][1]);
        assert_int_equal(shape.block[NSD_Z], cases[i][2]);
    }
}

/* A CPU poses as a device with memory of its own. Each field is two pieces, and a bit. */
static void long_copies_go_through_pinned_memory(void **state)
{
    (void)state;
    nsd_device *device = open_device_with_sides();
    device->info.shares_host_memory = false;
    nsd_gauge *gauge = random_gauge((unsigned[]){16, 16, 16, 18}, 1);
    const nsd_dslash_options options = {
        .size = sizeof options, .placement = NSD_PLACE_SIDES, .link_reals = 18, .rhs = 20};
    nsd_dslash *dslash;
    assert_ok(nsd_dslash_create(device, gauge, &options, &dslash));
    assert_passes_own_check(dslash, gauge, 1);
    nsd_dslash_destroy(dslash);

    void *first, *second;
    assert_ok(nsd_staging_take(device, NSD_STAGING_BYTES, &first));
    nsd_staging_give_back(device, first);
    assert_ok(nsd_staging_take(device, SIZE_MAX, &second));
    assert_ptr_equal(first, second);
    nsd_staging_give_back(device, second);
    assert_int_equal(device->references, 1);
    nsd_gauge_destroy(gauge);
    nsd_device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sides_with_a_made_up_map),
        cmocka_unit_test(without_sides_it_says_so_and_runs_unplaced),
        cmocka_unit_test(arithmetic_cases_are_placed_only_on_request),
        cmocka_unit_test(partitions_along_every_axis),
        cmocka_unit_test(sixteen_software_partitions),
        cmocka_unit_test(partitions_that_are_sides),
        cmocka_unit_test(the_boundary_may_have_a_launch_of_its_own),
        cmocka_unit_test(faces_stay_on_the_device_and_take_two_launches_a_partition),
        cmocka_unit_test(a_partition_that_is_a_side_keeps_its_fields_there),
        cmocka_unit_test(long_copies_go_through_pinned_memory),
        cmocka_unit_test(blocks_visit_every_site),
        cmocka_unit_test(blocks_are_as_square_as_their_size_allows),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
