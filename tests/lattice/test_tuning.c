/* The Dslash's tuner, on the smallest lattice that it works on. */
#include "host/lattice/dirac/dslash.h"
#include "host/runtime/device.h"
#include "host/runtime/files.h"
#include "host/tune/choices.h"
#include "tests/lattice/plain_dslash.h"
#include "tests/support/made_up_sides.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const unsigned extent[4] = {16, 16, 16, 32};

/* How many saved choices hold `words`. */
static unsigned saved_choices(const char *words)
{
    char *text;
    size_t bytes;
    unsigned count = 0;
    assert_ok(nsd_read_file(scratch_path(NSD_CHOICES_FILE).chars, 1 << 20, &text, &bytes));
    for (const char *at = text; (at = strstr(at, words)); at++)
        count++;
    free(text);
    return count;
}

static nsd_dslash_info create_and_check(nsd_device *device, const nsd_gauge *gauge,
                                        nsd_dslash_options options)
{
    nsd_dslash *dslash;
    options.size = sizeof options;
    assert_ok(nsd_dslash_create(device, gauge, &options, &dslash));
    assert_passes_own_check(dslash, gauge, 1);
    const nsd_dslash_info used = dslash->info;
    nsd_dslash_destroy(dslash);
    return used;
}

static void lanes_choose_their_links_once(void **state)
{
    const nsd_dslash_options options = {.layout = NSD_LAYOUT_LANES};
    nsd_gauge *gauge = random_gauge(extent, 1);
    unlink(scratch_path(NSD_CHOICES_FILE).chars);
    for (int run = 0; run < 2; run++) {
        const unsigned reals = create_and_check(*state, gauge, options).link_reals;
        assert_int_equal(saved_choices("blocks"), 1);
        assert_int_equal(saved_choices(" reals"), 1);
        assert_int_equal(saved_choices(reals == 12 ? "12 reals" : "18 reals"), 1);
    }
    nsd_gauge_destroy(gauge);
}

static void placement_is_tried_unless_arithmetic_sets_the_time(void **state)
{
    (void)state;
    const nsd_dslash_options cases[] = {{.precision = NSD_HALF}, {.rhs = 4}, {0}};
    nsd_device *device = open_device_with_made_up_sides();
    nsd_gauge *gauge = random_gauge(extent, 1);
    unlink(scratch_path(NSD_CHOICES_FILE).chars);
    for (unsigned i = 0; i < NSD_COUNT_OF(cases); i++) {
        nsd_dslash_options options = cases[i];
        options.layout = NSD_LAYOUT_TILES;
        const nsd_placement placement = create_and_check(device, gauge, options).placement;
        assert_int_equal(saved_choices("blocks"), i + 1);
        assert_int_equal(saved_choices(" off") + saved_choices(" sides"), i == 2);
        assert_int_equal(saved_choices(" sides"), placement == NSD_PLACE_SIDES);
    }
    nsd_gauge_destroy(gauge);
    nsd_device_close(device);
}

/* A CPU poses as a GPU, whose kernels are compiled for their shape and know their unit. */
static void partitions_of_own_units_choose_their_groups(void **state)
{
    skip_unless(nsd_device_get_info(*state)->compute_units >= 2, "the device has one compute unit");
    nsd_device *device = open_device_with_sides();
    device->info.unit_ids = device->traits.specialize_kernels = true;
    nsd_gauge *gauge = random_gauge(extent, 1);
    unlink(scratch_path(NSD_CHOICES_FILE).chars);
    create_and_check(
        device, gauge,
        (nsd_dslash_options){.placement = NSD_PLACE_PARTITIONS, .layout = NSD_LAYOUT_TILES});
    assert_int_equal(saved_choices(" a unit") + saved_choices("all groups"), 1);
    nsd_gauge_destroy(gauge);
    nsd_device_close(device);
}

/* Whichever one wins on another machine must be right too. */
static void every_candidate_is_right(void **state)
{
    const nsd_dslash_options cases[] = {{.layout = NSD_LAYOUT_LANES},
                                        {.layout = NSD_LAYOUT_TILES},
                                        {.layout = NSD_LAYOUT_TILES, .rhs = 4}};
    nsd_gauge *gauge = random_gauge((unsigned[]){32, 32, 16, 2}, 1);
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++) {
        nsd_dslash_options options = cases[i];
        nsd_dslash *dslash;
        options.size = sizeof options;
        assert_ok(nsd_dslash_create(*state, gauge, &options, &dslash));
        for (const nsd_stencil_candidate *c = nsd_stencil_candidates(&dslash->options); c->name;
             c++) {
            assert_ok(nsd_dslash_build(dslash, c->tuning));
            assert_passes_own_check(dslash, gauge, 1);
        }
        nsd_dslash_destroy(dslash);
    }
    nsd_gauge_destroy(gauge);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_choose_their_links_once),
        cmocka_unit_test(placement_is_tried_unless_arithmetic_sets_the_time),
        cmocka_unit_test(partitions_of_own_units_choose_their_groups),
        cmocka_unit_test(every_candidate_is_right),
    };
    setenv("NEARSIDE_CACHE", scratch_path("").chars, 1);
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
