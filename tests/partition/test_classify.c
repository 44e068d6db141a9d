/* The side classifier, on synthetic latencies. */
#include "host/runtime/system.h"
#include "partition/classify.h"
#include "tests/support/support.h"

enum {
    UNITS = 132
};

typedef struct {
    double near, far, jitter;
    unsigned spikes_per_100;
    unsigned side_1_per_100;
} machine;

static uint32_t cycles[UNITS][NSD_PROBED_CHUNKS];
static uint8_t true_side[UNITS], found_side[UNITS];

static void simulate(machine model, uint64_t seed)
{
    for (unsigned unit = 0; unit < UNITS; unit++) {
        true_side[unit] = unit > 0 && nsd_mix(seed * 1000 + unit) % 100 < model.side_1_per_100;
        for (unsigned chunk = 0; chunk < NSD_PROBED_CHUNKS; chunk++) {
            const uint64_t draw = (uint64_t)unit * NSD_PROBED_CHUNKS + chunk;
            const unsigned chunk_side = (nsd_mix(seed + chunk / 2) ^ chunk) & 1;
            const bool spike = nsd_mix(draw ^ seed << 32) % 100 < model.spikes_per_100;
            cycles[unit][chunk] =
                (uint32_t)((chunk_side == true_side[unit] ? model.near : model.far) +
                           model.jitter * nsd_random_at(seed, draw) + 5000 * spike);
        }
    }
}

static nsd_sides_info classify(void)
{
    nsd_sides_info info;
    nsd_classify_sides((const uint32_t(*)[NSD_PROBED_CHUNKS])cycles, UNITS, found_side, &info);
    return info;
}

static void two_sides_are_found_through_noise(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 50; seed++) {
        simulate((machine){315, 510, 60, 2, 50}, seed);
        const nsd_sides_info info = classify();
        assert_that(info.found, "seed %ju: %s", (uintmax_t)seed, info.reason);
        assert_memory_equal(found_side, true_side, sizeof true_side);
        assert_int_equal(info.units[0] + info.units[1], UNITS);
        assert_in_range(info.near_cycles, 300, 330);
        assert_in_range(info.far_cycles, 495, 525);
    }
}

static void assert_no_sides(const char *words)
{
    const nsd_sides_info info = classify();
    assert_false(info.found);
    assert_contains(info.reason, words);
}

static void unclear_devices_say_why(void **state)
{
    (void)state;
    simulate((machine){400, 400, 30, 0, 50}, 1);
    assert_no_sides("equally far");
    simulate((machine){400, 430, 5, 0, 50}, 1);
    assert_no_sides("equally far");
    simulate((machine){400, 400, 300, 0, 50}, 1);
    assert_no_sides("do not agree");
    simulate((machine){315, 510, 20, 0, 5}, 1);
    assert_no_sides("two halves");
    simulate((machine){315, 510, 20, 0, 50}, 1);
    cycles[7][0] = 0;
    assert_no_sides("did not reach");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_sides_are_found_through_noise),
        cmocka_unit_test(unclear_devices_say_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
