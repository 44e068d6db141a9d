/* The table of rules in docs/managed-memory.md, row by row, with unmodified kernels and then with
 * one that faults. A rule about mapping is tried where the device can map, if it can, and where it
 * cannot. */
#include "tests/managed/managed.h"

enum {
    PAGES = 8,
    PAGE = 5 /* the one that the host touches */
};

#define assert_resident(array, on_host, on_device)                                                 \
    do {                                                                                           \
        assert_int_equal(pages_that(array, NSD_PAGES_ON_HOST), on_host);                           \
        assert_int_equal(pages_that(array, NSD_PAGES_ON_DEVICE), on_device);                       \
    } while (0)

#define assert_gained(array, host_faults, device_faults, migrations, copies)                       \
    do {                                                                                           \
        assert_int_equal(gained(array, NSD_MANAGED_HOST_FAULTS), host_faults);                     \
        assert_int_equal(gained(array, NSD_MANAGED_DEVICE_FAULTS), device_faults);                 \
        assert_int_equal(gained(array, NSD_MANAGED_MIGRATIONS), migrations);                       \
        assert_int_equal(gained(array, NSD_MANAGED_COPIES), copies);                               \
    } while (0)

static const faulting *kernel_that_faults;

static test_array untouched(void **state, bool never_map)
{
    return kernel_that_faults ? make_paged_array(*state, PAGES, never_map, kernel_that_faults)
                              : make_array(*state, PAGES, never_map);
}

static test_array on_host(void **state, bool never_map)
{
    test_array array = untouched(state, never_map);
    fill_on_host(&array);
    return array;
}

/* Word i holds i + 1. */
static test_array on_device(void **state, bool never_map)
{
    test_array array = on_host(state, never_map);
    add_to_all(&array, 1);
    forget_counts(&array);
    return array;
}

static void assert_host_reads(const test_array *array, uint32_t added)
{
    assert_int_equal(*page_of(array, PAGE), PAGE * array->page_words + added);
}

static void a_read_of_a_read_mostly_page_copies_it(void **state)
{
    test_array a = on_device(state, false);
    advise_all(&a, NSD_READ_MOSTLY, NSD_HOST);
    assert_host_reads(&a, 1);
    assert_resident(&a, 1, PAGES);
    assert_gained(&a, 1, 0, 0, 1);
    free_array(&a);

    a = on_host(state, false);
    advise_all(&a, NSD_READ_MOSTLY, NSD_HOST);
    assert_int_equal(sum_all(&a), expected_sum(&a, 0));
    assert_resident(&a, PAGES, PAGES);
    assert_gained(&a, 0, PAGES, 0, PAGES);
    assert_host_reads(&a, 0);
    assert_int_equal(sum_all(&a), expected_sum(&a, 0));
    assert_gained(&a, 0, 0, 0, 0);
    free_array(&a);
}

static void a_write_of_a_read_mostly_page_leaves_one_copy(void **state)
{
    test_array a = on_host(state, false);
    advise_all(&a, NSD_READ_MOSTLY, NSD_HOST);
    sum_all(&a);
    forget_counts(&a);
    page_of(&a, PAGE)[1] = (uint32_t)(PAGE * a.page_words + 8);
    assert_resident(&a, PAGES, PAGES - 1);
    assert_gained(&a, 1, 0, 0, 0);
    assert_int_equal(sum_all(&a), expected_sum(&a, 0) + 7);
    assert_gained(&a, 0, 1, 0, 1);

    add_to_all(&a, 3);
    assert_resident(&a, 0, PAGES);
    assert_gained(&a, 0, PAGES, 0, 0);
    assert_host_reads(&a, 3);
    free_array(&a);
}

static void a_fault_at_the_preferred_location_migrates(void **state)
{
    test_array a = on_host(state, false);
    advise_all(&a, NSD_PREFERRED_LOCATION, NSD_DEVICE);
    add_to_all(&a, 1);
    assert_resident(&a, 0, PAGES);
    assert_gained(&a, 0, PAGES, PAGES, 0);

    advise_all(&a, NSD_PREFERRED_LOCATION, NSD_HOST);
    assert_host_reads(&a, 1);
    assert_resident(&a, 1, PAGES - 1);
    assert_gained(&a, 1, 0, 1, 0);
    free_array(&a);
}

static void an_untouched_page_starts_where_it_prefers_if_that_can_be_mapped(void **state)
{
    for (int never_map = 0; never_map < 2; never_map++) {
        test_array a = untouched(state, never_map);
        assert_int_equal(pages_that(&a, NSD_PAGES_UNTOUCHED), PAGES);
        advise_all(&a, NSD_PREFERRED_LOCATION, NSD_HOST);
        add_to_all(&a, 4);
        assert_resident(&a, a.maps ? PAGES : 0, a.maps ? 0 : PAGES);
        assert_gained(&a, 0, PAGES, 0, 0);
        if (!a.faulting)
            assert_int_equal(gained(&a, NSD_MANAGED_BYTES_TO_DEVICE), 0);
        assert_int_equal(*page_of(&a, PAGE), 4);
        free_array(&a);
    }
    test_array a = untouched(state, false);
    advise_all(&a, NSD_PREFERRED_LOCATION, NSD_DEVICE);
    assert_int_equal(*page_of(&a, PAGE), 0);
    assert_resident(&a, 1, 0);
    assert_gained(&a, 1, 0, 0, 0);
    assert_int_equal(gained(&a, NSD_MANAGED_BYTES_TO_HOST), 0);
    free_array(&a);
}

static void accessed_by_maps_a_page_where_it_is(void **state)
{
    for (int never_map = 0; never_map < 2; never_map++) {
        test_array a = on_host(state, never_map);
        const size_t moved = a.maps ? 0 : PAGES;
        advise_all(&a, NSD_ACCESSED_BY, NSD_DEVICE);
        add_to_all(&a, 2);
        assert_resident(&a, PAGES - moved, moved);
        assert_gained(&a, 0, moved, moved, 0);
        assert_host_reads(&a, 2);
        assert_gained(&a, !a.maps, 0, !a.maps, 0);
        free_array(&a);
    }
    test_array a = on_device(state, false);
    advise_all(&a, NSD_ACCESSED_BY, NSD_HOST);
    assert_host_reads(&a, 1);
    assert_resident(&a, 1, PAGES - 1);
    assert_gained(&a, 1, 0, 1, 0);
    free_array(&a);
}

static void a_page_at_its_preferred_location_is_mapped(void **state)
{
    for (int never_map = 0; never_map < 2; never_map++) {
        test_array a = on_host(state, never_map);
        const size_t moved = a.maps ? 0 : PAGES;
        advise_all(&a, NSD_PREFERRED_LOCATION, NSD_HOST);
        add_to_all(&a, 1);
        add_to_all(&a, 1);
        assert_resident(&a, PAGES - moved, moved);
        assert_int_equal(pages_that(&a, NSD_PAGES_MAPPED), PAGES - moved);
        assert_gained(&a, 0, PAGES, moved, 0);
        assert_host_reads(&a, 2);
        free_array(&a);
    }
    test_array a = on_device(state, false);
    advise_all(&a, NSD_PREFERRED_LOCATION, NSD_DEVICE);
    assert_host_reads(&a, 1);
    assert_resident(&a, 1, PAGES - 1);
    assert_gained(&a, 1, 0, 1, 0);
    free_array(&a);
}

static void any_other_fault_migrates_and_mappings_follow(void **state)
{
    test_array a = on_host(state, false);
    add_to_all(&a, 1);
    assert_resident(&a, 0, PAGES);
    assert_gained(&a, 0, PAGES, PAGES, 0);

    advise_all(&a, NSD_ACCESSED_BY, NSD_DEVICE);
    assert_host_reads(&a, 1);
    assert_resident(&a, 1, PAGES - 1);
    assert_gained(&a, 1, 0, 1, 0);
    assert_int_equal(gained(&a, NSD_MANAGED_BYTES_TO_HOST), a.page_bytes);
    assert_int_equal(page_is(&a, PAGE, NSD_PAGES_MAPPED), a.maps);
    add_to_all(&a, 1);
    assert_gained(&a, 0, !a.maps, !a.maps, 0);
    assert_host_reads(&a, 2);
    free_array(&a);
}

static void a_prefetch_of_read_mostly_pages_adds_copies(void **state)
{
    test_array a = on_host(state, false);
    advise_all(&a, NSD_READ_MOSTLY, NSD_HOST);
    prefetch_all(&a, NSD_DEVICE);
    assert_resident(&a, PAGES, PAGES);
    assert_int_equal(sum_all(&a), expected_sum(&a, 0));
    assert_host_reads(&a, 0);
    assert_gained(&a, 0, 0, 0, PAGES);
    free_array(&a);
}

static void any_other_prefetch_moves_pages_even_against_their_preference(void **state)
{
    test_array a = on_host(state, false);
    advise_all(&a, NSD_PREFERRED_LOCATION, NSD_HOST);
    prefetch_all(&a, NSD_DEVICE);
    assert_resident(&a, 0, PAGES);
    assert_int_equal(pages_that(&a, NSD_PAGES_LAST_PREFETCHED_TO_DEVICE), PAGES);
    add_to_all(&a, 1);
    assert_gained(&a, 0, 0, PAGES, 0);

    advise_all(&a, NSD_PREFERRED_LOCATION, NSD_DEVICE);
    prefetch_all(&a, NSD_HOST);
    assert_resident(&a, PAGES, 0);
    assert_int_equal(pages_that(&a, NSD_PAGES_LAST_PREFETCHED_TO_HOST), PAGES);
    assert_host_reads(&a, 1);
    assert_gained(&a, 0, 0, PAGES, 0);
    free_array(&a);
}

static void advice_moves_nothing_and_accessed_by_maps_at_once(void **state)
{
    test_array a = on_host(state, false);
    advise_all(&a, NSD_PREFERRED_LOCATION, NSD_DEVICE);
    assert_int_equal(pages_that(&a, NSD_PAGES_PREFERRING_DEVICE), PAGES);
    assert_int_equal(pages_that(&a, NSD_PAGES_MAPPED), 0);
    /* Two bytes across a boundary are two pages. */
    char *boundary = address_of(&a, PAGE);
    assert_ok(nsd_managed_advise(boundary - 1, 2, NSD_ACCESSED_BY, NSD_DEVICE));
    assert_int_equal(pages_that(&a, NSD_PAGES_ACCESSED_BY_DEVICE), 2);
    assert_int_equal(pages_that(&a, NSD_PAGES_MAPPED), a.maps ? 2 : 0);

    assert_ok(nsd_managed_unadvise(a.start, a.bytes, NSD_ACCESSED_BY, NSD_DEVICE));
    assert_ok(nsd_managed_unadvise(boundary, 1, NSD_PREFERRED_LOCATION, NSD_HOST));
    assert_int_equal(pages_that(&a, NSD_PAGES_MAPPED), 0);
    assert_int_equal(pages_that(&a, NSD_PAGES_PREFERRING_DEVICE), PAGES - 1);
    assert_resident(&a, PAGES, 0);
    assert_gained(&a, 0, 0, 0, 0);
    free_array(&a);
}

static void the_end_of_read_mostly_keeps_the_preferred_copy(void **state)
{
    test_array a = on_host(state, false);
    advise_all(&a, NSD_READ_MOSTLY, NSD_HOST);
    assert_int_equal(pages_that(&a, NSD_PAGES_READ_MOSTLY), PAGES);
    prefetch_all(&a, NSD_DEVICE);
    forget_counts(&a);
    assert_ok(nsd_managed_advise(address_of(&a, 0), 1, NSD_PREFERRED_LOCATION, NSD_HOST));
    assert_ok(nsd_managed_advise(address_of(&a, PAGE), 1, NSD_PREFERRED_LOCATION, NSD_DEVICE));
    assert_ok(nsd_managed_unadvise(a.start, a.bytes, NSD_READ_MOSTLY, NSD_HOST));
    assert_resident(&a, PAGES - 1, 1);
    assert_true(page_is(&a, PAGE, NSD_PAGES_ON_DEVICE));
    assert_gained(&a, 0, 0, 0, 0);
    assert_host_reads(&a, 0);
    assert_gained(&a, 1, 0, 1, 0);
    free_array(&a);
}

static void bounce(test_array *array, uint32_t rounds)
{
    for (uint32_t round = 0; round < rounds; round++) {
        const uint32_t before = page_of(array, PAGE)[1];
        page_of(array, PAGE)[0] = 100;
        add_to_all(array, 1);
        assert_int_equal(page_of(array, PAGE)[0], 101);
        assert_int_equal(page_of(array, PAGE)[1], before + 1);
    }
}

static void a_page_that_bounces_is_pinned_for_a_while(void **state)
{
    for (int never_map = 0; never_map < 2; never_map++) {
        test_array a = on_device(state, never_map);
        bounce(&a, 4);
        assert_int_equal(gained(&a, NSD_MANAGED_PINS), 1);
        assert_int_equal(pages_that(&a, NSD_PAGES_PINNED), 1);
        forget_counts(&a);
        bounce(&a, 8);
        assert_int_equal(gained(&a, NSD_MANAGED_HOST_FAULTS), 0);
        assert_int_equal(gained(&a, NSD_MANAGED_BYTES_TO_HOST), a.maps ? 0 : 8 * a.page_bytes);
        assert_resident(&a, 1, PAGES - 1);

        for (int launch = 0; launch < 40; launch++)
            add_to_all(&a, 1);
        assert_int_equal(pages_that(&a, NSD_PAGES_PINNED), 0);
        assert_resident(&a, 0, PAGES);
        assert_int_equal(page_of(&a, PAGE)[0], 141);
        free_array(&a);
    }
}

static void a_pin_outlasts_a_hold(void **state)
{
    test_array a = on_device(state, false);
    const bool can_pin = a.maps && !a.faulting;
    if (!can_pin)
        free_array(&a);
    skip_unless(can_pin, "only ordinary kernels on a device that maps the host's pages have pins");
    bounce(&a, 4);
    assert_ok(nsd_managed_hold(address_of(&a, PAGE), 1, NSD_MANAGED_READ));
    for (int launch = 0; launch < 40; launch++) {
        add_to_all(&a, 1);
        assert_true(page_is(&a, PAGE, NSD_PAGES_ON_HOST));
    }
    assert_ok(nsd_managed_release(address_of(&a, PAGE), 1));
    add_to_all(&a, 1);
    assert_resident(&a, 0, PAGES);
    free_array(&a);
}

static int open_with_cache(void **state)
{
    static faulting kernel;
    open_test_device(state);
    kernel = make_faulting(*state, 8 * PAGES, NSD_PAGING_AUTO);
    kernel_that_faults = &kernel;
    return 0;
}

static int close_with_cache(void **state)
{
    free_faulting(kernel_that_faults);
    return close_test_device(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_read_of_a_read_mostly_page_copies_it),
        cmocka_unit_test(a_write_of_a_read_mostly_page_leaves_one_copy),
        cmocka_unit_test(a_fault_at_the_preferred_location_migrates),
        cmocka_unit_test(an_untouched_page_starts_where_it_prefers_if_that_can_be_mapped),
        cmocka_unit_test(accessed_by_maps_a_page_where_it_is),
        cmocka_unit_test(a_page_at_its_preferred_location_is_mapped),
        cmocka_unit_test(any_other_fault_migrates_and_mappings_follow),
        cmocka_unit_test(a_prefetch_of_read_mostly_pages_adds_copies),
        cmocka_unit_test(any_other_prefetch_moves_pages_even_against_their_preference),
        cmocka_unit_test(advice_moves_nothing_and_accessed_by_maps_at_once),
        cmocka_unit_test(the_end_of_read_mostly_keeps_the_preferred_copy),
        cmocka_unit_test(a_page_that_bounces_is_pinned_for_a_while),
        cmocka_unit_test(a_pin_outlasts_a_hold),
    };
    const int failed = cmocka_run_group_tests(tests, open_test_device, close_test_device);
    return failed + cmocka_run_group_tests(tests, open_with_cache, close_with_cache);
}
