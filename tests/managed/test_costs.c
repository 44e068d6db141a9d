/* What lone faults, prefetches and launches cost, in counts that do not depend on the device. */
#include "host/runtime/commands.h"
#include "host/runtime/counters.h"
#include "tests/managed/card.h"
#include "tests/managed/managed.h"

enum {
    PAGES = 96,
    STRIDE = 3, /* faults this far apart bring no neighbours */
    UPDATES = 8,
    ROUNDS = 24
};

typedef struct {
    uint64_t of[NSD_COUNT_KINDS];
} costs;

static costs costs_since(costs start)
{
    for (nsd_count_kind kind = 0; kind < NSD_COUNT_KINDS; kind++)
        start.of[kind] = nsd_count_total(kind) - start.of[kind];
    return start;
}

static costs costs_so_far(void)
{
    return costs_since((costs){0});
}

static void hand_over(const test_array *array, size_t page, nsd_location to, bool prefetch)
{
    if (prefetch)
        assert_ok(nsd_managed_prefetch(array->device, address_of(array, page), 1, to));
}

/* The device adds 1 to all, and the host then reads a few pages, which no page is twice in a row.
 */
static costs visit_pages(const test_array *array, bool prefetch, bool writes)
{
    const costs start = costs_so_far();
    uint32_t expected[PAGES] = {0};
    const uint32_t first = sum_range(array, 1, 1);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        add_to_all(array, 1);
        for (size_t i = 0; i < UPDATES; i++) {
            const size_t page = (round * UPDATES + i) * STRIDE % PAGES;
            hand_over(array, page, NSD_HOST, prefetch);
            assert_int_equal(page_of(array, page)[1 + writes], first + round + 1 + expected[page]);
            if (writes)
                page_of(array, page)[2] = first + round + 1 + (expected[page] += 100);
            hand_over(array, page, NSD_DEVICE, prefetch);
        }
    }
    return costs_since(start);
}

static void a_lone_update_takes_one_fault_and_two_copies(void **state)
{
    const uint64_t updates = (uint64_t)ROUNDS * UPDATES;
    for (int prefetch = 0; prefetch < 2; prefetch++) {
        test_array a = make_array(*state, PAGES, true);
        const costs spent = visit_pages(&a, prefetch, true);
        const uint64_t least = prefetch ? 0 : updates;
        assert_in_range(spent.of[NSD_COUNT_MANAGED_HOST_FAULTS], least, least + updates / 8);
        assert_in_range(spent.of[NSD_COUNT_COMMANDS], updates, 2 * updates + 5 * (uint64_t)ROUNDS);
        free_array(&a);
    }
}

static void reads_alone_send_nothing_back(void **state)
{
    test_array a = make_array(*state, PAGES, true);
    assert_int_equal(visit_pages(&a, false, false).of[NSD_COUNT_MANAGED_BYTES_TO_DEVICE], 0);

    /* After updates they do, until the guesses are spent. */
    visit_pages(&a, false, true);
    assert_int_not_equal(visit_pages(&a, false, false).of[NSD_COUNT_MANAGED_BYTES_TO_DEVICE], 0);
    for (int i = 0; i < 3; i++)
        visit_pages(&a, false, false);
    assert_int_equal(visit_pages(&a, false, false).of[NSD_COUNT_MANAGED_BYTES_TO_DEVICE], 0);
    free_array(&a);
}

static costs ping_pong(nsd_device *device, bool never_map, bool prefetch)
{
    test_array a = make_array(device, 1, never_map);
    uint32_t expected = a.words[0] = 1;
    const costs start = costs_so_far();
    for (int round = 0; round < ROUNDS; round++) {
        hand_over(&a, 0, NSD_DEVICE, prefetch);
        add_to_all(&a, 1);
        hand_over(&a, 0, NSD_HOST, prefetch);
        assert_ok(nsd_device_finish(device));
        assert_int_equal(a.words[0], ++expected);
        a.words[0] = expected *= 3;
    }
    const costs spent = costs_since(start);
    free_array(&a);
    return spent;
}

/* Copies by hand take three commands a round too. */
static void ping_pong_takes_no_more_with_prefetches_than_without(void **state)
{
    for (int never_map = 0; never_map < 2; never_map++) {
        const costs plain = ping_pong(*state, never_map, false);
        const costs hinted = ping_pong(*state, never_map, true);
        assert_in_range(plain.of[NSD_COUNT_COMMANDS], ROUNDS, 3 * ROUNDS);
        assert_in_range(hinted.of[NSD_COUNT_COMMANDS], ROUNDS, plain.of[NSD_COUNT_COMMANDS]);
        assert_in_range(hinted.of[NSD_COUNT_MANAGED_HOST_FAULTS], 0,
                        plain.of[NSD_COUNT_MANAGED_HOST_FAULTS]);
    }
}

static void a_pin_that_the_host_does_not_use_ends_early(void **state)
{
    test_array a = make_array(*state, 1, true);
    for (uint32_t round = 1; round <= 3; round++) {
        add_to_all(&a, 1);
        assert_int_equal(a.words[0], round);
    }
    assert_int_equal(pages_that(&a, NSD_PAGES_PINNED), 1);
    forget_counts(&a);
    for (int launch = 0; launch < 10; launch++)
        add_to_all(&a, 1);
    assert_int_equal(gained(&a, NSD_MANAGED_BYTES_TO_HOST), 2 * a.page_bytes);
    assert_int_equal(a.words[0], 13);
    free_array(&a);
}

static void one_marker_serves_all_the_allocations_that_a_launch_leaves_out(void **state)
{
    test_array arrays[6];
    for (size_t i = 0; i < NSD_COUNT_OF(arrays); i++)
        arrays[i] = make_array(*state, 1, true);
    cl_kernel kernel = adding_kernel(*state, arrays[0].words, 1, 1);
    assert_ok(nsd_managed_launch(*state, kernel, 1, TEST_GROUP, NULL, 0));
    const costs start = costs_so_far();
    for (int launch = 0; launch < 3; launch++)
        add_to_all(&arrays[0], 1);
    assert_int_equal(costs_since(start).of[NSD_COUNT_COMMANDS], 3 + 1);
    assert_int_equal(arrays[0].words[0], 4);
    clReleaseKernel(kernel);
    for (size_t i = 0; i < NSD_COUNT_OF(arrays); i++)
        free_array(&arrays[i]);
}

static cl_int enqueue_behind_gate(cl_command_queue queue, cl_kernel kernel, void *gate)
{
    const size_t group = TEST_GROUP;
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &group, &group, 1, gate, NULL);
}

/* The launch's copies are in its own queue, but the host waits for them and not for the kernel. */
static void the_host_goes_on_beside_a_kernel_that_has_not_started(void **state)
{
    test_array a = make_array(*state, 4, true), other = make_array(*state, 1, true);
    const bool launches_return = nsd_managed_get_info(a.start)->kind == NSD_SEPARATE_COPIES;
    if (launches_return) {
        add_to_all(&a, 1);
        *page_of(&a, 0) = *page_of(&a, 2) = other.words[0] = 10;
        hand_over(&other, 0, NSD_DEVICE, true);
        cl_event gate = clCreateUserEvent(nsd_device_context(*state), NULL);
        cl_kernel kernel = adding_kernel(*state, a.words, 1, 5);
        const nsd_managed_use uses[] = {{a.start, 1, NSD_MANAGED_READ_WRITE},
                                        {address_of(&a, 2), 1, NSD_MANAGED_READ}};
        assert_ok(nsd_managed_enqueue(*state, kernel, uses, 2, enqueue_behind_gate, &gate));
        *page_of(&a, 2) += other.words[0]++;
        assert_int_equal(*page_of(&a, 3), 1);
        clSetUserEventStatus(gate, CL_COMPLETE);
        assert_int_equal(a.words[0] + *page_of(&a, 2), 15 + 20);
        clReleaseEvent(gate);
        clReleaseKernel(kernel);
    }
    free_array(&a);
    free_array(&other);
    skip_unless(launches_return, "a launch waits for its kernel");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_update_takes_one_fault_and_two_copies),
        cmocka_unit_test(reads_alone_send_nothing_back),
        cmocka_unit_test(ping_pong_takes_no_more_with_prefetches_than_without),
        cmocka_unit_test(a_pin_that_the_host_does_not_use_ends_early),
        cmocka_unit_test(one_marker_serves_all_the_allocations_that_a_launch_leaves_out),
        cmocka_unit_test(the_host_goes_on_beside_a_kernel_that_has_not_started),
    };
    const int failed = cmocka_run_group_tests(tests, open_test_device, close_test_device);
    return failed +
           (play_card() ? cmocka_run_group_tests(tests, open_test_device, close_test_device) : 0);
}
