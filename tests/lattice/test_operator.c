/* Every form of the kernel against the tests' own Dslash. */
#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "tests/lattice/plain_dslash.h"

static void assert_every_form(nsd_device *device, const unsigned extent[4], nsd_layout_kind layout)
{
    for (unsigned form = 0; form < (has_fp64() ? 4 : 2); form++) {
        const nsd_dslash_options options = {.precision = form / 2,
                                            .link_reals = form % 2 ? 12 : 18,
                                            .time_boundary = form % 3,
                                            .layout = layout};
        assert_int_equal(assert_random_matches_plain(device, extent, options).link_reals,
                         options.link_reals);
    }
}

static void the_smallest_and_most_awkward_lattices(void **state)
{
    assert_every_form(*state, (unsigned[]){2, 2, 2, 2}, NSD_LAYOUT_AUTO);
    assert_every_form(*state, (unsigned[]){6, 4, 10, 2}, NSD_LAYOUT_AUTO);
}

static void the_same_without_vendor_extras(void **state)
{
    (void)state;
    void *device;
    open_test_device(&device);
    nsd_device_forgo_extras(device);
    assert_every_form(device, (unsigned[]){6, 4, 10, 2}, NSD_LAYOUT_AUTO);
    close_test_device(&device);
}

static void tiles_on_any_device(void **state)
{
    assert_every_form(*state, (unsigned[]){6, 4, 10, 6}, NSD_LAYOUT_TILES);
}

static void lanes_along_one_axis_or_several(void **state)
{
    const nsd_dslash_options lanes = {.layout = NSD_LAYOUT_LANES, .time_boundary = NSD_DIRICHLET};
    assert_random_matches_plain(*state, (unsigned[]){4, 4, 4, 6}, lanes);
    assert_random_matches_plain(*state, (unsigned[]){32, 2, 2, 2}, lanes);
    assert_random_matches_plain(*state, (unsigned[]){2, 16, 12, 2}, lanes);
}

static void random_shapes_and_boundaries(void **state)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        unsigned extent[4];
        for (unsigned mu = 0; mu < 4; mu++)
            extent[mu] = 2 + 2 * (unsigned)(nsd_mix(4 * seed + mu) % 4);
        const nsd_dslash_options options = {
            .precision = widest_precision(), .time_boundary = seed % 3, .layout = NSD_LAYOUT_TILES};
        assert_random_matches_plain(*state, extent, options);
    }
}

static void twists_keep_all_18_reals(void **state)
{
    const nsd_dslash_options options = {.precision = widest_precision(),
                                        .link_reals = 12,
                                        .time_boundary = NSD_ANTIPERIODIC,
                                        .twist = {0.3, -1.1, 2, 0.7}};
    assert_int_equal(
        assert_random_matches_plain(*state, (unsigned[]){6, 4, 10, 2}, options).link_reals, 18);
}

static void a_device_with_small_groups(void **state)
{
    (void)state;
    nsd_device *device;
    assert_ok(nsd_device_open(NULL, &device));
    device->info.max_group_size = 24;
    assert_random_matches_plain(device, (unsigned[]){4, 4, 2, 6},
                                (nsd_dslash_options){.layout = NSD_LAYOUT_TILES});
    nsd_device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_smallest_and_most_awkward_lattices),
        cmocka_unit_test(the_same_without_vendor_extras),
        cmocka_unit_test(tiles_on_any_device),
        cmocka_unit_test(lanes_along_one_axis_or_several),
        cmocka_unit_test(random_shapes_and_boundaries),
        cmocka_unit_test(twists_keep_all_18_reals),
        cmocka_unit_test(a_device_with_small_groups),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
