#include "partition/comm/rank_placement.h"
#include "tests/support/support.h"

static void assert_assigned(const nsd_rank_locality *localities, unsigned ranks, unsigned devices,
                            const nsd_rank_share *expected)
{
    for (unsigned rank = 0; rank < ranks; rank++) {
        const nsd_rank_share share = nsd_assign_devices(localities, ranks, rank, devices);
        assert_memory_equal(&share, &expected[rank], sizeof share);
    }
}

static void ranks_take_the_devices_of_their_socket(void **state)
{
    (void)state;
    /* Ranks alternate between two sockets, which have devices 0, 1 and 2, 3. */
    const nsd_rank_locality localities[] = {{0, 0x3}, {0, 0xc}, {0, 0x3}, {0, 0xc}};
    assert_assigned(localities, 4, 4,
                    (nsd_rank_share[]){{0, 1, 0}, {2, 1, 0}, {1, 1, 0}, {3, 1, 0}});
}

static void a_far_device_beats_a_shared_one(void **state)
{
    (void)state;
    const nsd_rank_locality localities[] = {{0, 0x2}, {0, 0x2}, {0, 0x2}};
    assert_assigned(localities, 3, 2, (nsd_rank_share[]){{1, 2, 0}, {0, 1, 0}, {1, 2, 1}});
}

static void nodes_are_dealt_apart(void **state)
{
    (void)state;
    const nsd_rank_locality localities[] = {{0, 0}, {1, 0}, {0, 0}, {1, 0}};
    assert_assigned(localities, 4, 1,
                    (nsd_rank_share[]){{0, 2, 0}, {0, 2, 0}, {0, 2, 1}, {0, 2, 1}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_take_the_devices_of_their_socket),
        cmocka_unit_test(a_far_device_beats_a_shared_one),
        cmocka_unit_test(nodes_are_dealt_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
