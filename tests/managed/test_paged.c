/* Kernels that fault on the device: what they have beyond the rules that test_rules.c covers. */
#include "host/runtime/system.h"
#include "tests/managed/managed.h"

#include <nearside/partition.h>

#include <pthread.h>

enum {
    FRAMES = 8
};

static void only_touched_pages_move(void **state)
{
    const faulting kernel = make_faulting(*state, FRAMES, NSD_PAGING_AUTO);
    test_array a = make_paged_array(*state, 64, false, &kernel);
    fill_on_host(&a);
    add_to_range(&a, 10 * a.page_words + 5, 1, 100);
    assert_int_equal(sum_range(&a, 40 * a.page_words, 1), 40 * a.page_words);
    assert_int_equal(pages_that(&a, NSD_PAGES_ON_DEVICE), 2);
    assert_int_equal(gained(&a, NSD_MANAGED_DEVICE_FAULTS), 2);
    assert_int_equal(gained(&a, NSD_MANAGED_BYTES_TO_DEVICE), 2 * a.page_bytes);

    assert_int_equal(*page_of(&a, 20) + *page_of(&a, 30), 50 * a.page_words);
    assert_int_equal(gained(&a, NSD_MANAGED_HOST_WAITS), 1);
    assert_int_equal(gained(&a, NSD_MANAGED_HOST_FAULTS), 0);
    assert_int_equal(page_of(&a, 10)[5], 10 * a.page_words + 105);
    assert_int_equal(*page_of(&a, 40), 40 * a.page_words);
    assert_int_equal(gained(&a, NSD_MANAGED_HOST_FAULTS), 2);
    assert_int_equal(gained(&a, NSD_MANAGED_BYTES_TO_HOST), a.page_bytes);
    free_array(&a);
    free_faulting(&kernel);
}

static void an_allocation_may_exceed_the_budget(void **state)
{
    const size_t pages = 256;
    nsd_device *part;
    assert_ok(nsd_partition_equally(*state, 1, &part));
    assert_ok(nsd_partition_set_budget(part, 12 << 20));
    test_array a = make_array_with(part, pages, (nsd_managed_options)NSD_MANAGED_OPTIONS_INIT);
    assert_int_equal(nsd_managed_get_info(a.start)->kind, NSD_PAGED_ONLY);
    const nsd_managed_use use = {.pointer = a.start};
    cl_kernel unmodified;
    assert_ok(nsd_kernel_build(part, "__kernel void k(__global int *p) { *p = 0; }", NULL, "k",
                               &unmodified));
    assert_fails(nsd_managed_set_arg(unmodified, 0, a.start), NSD_UNSUPPORTED,
                 "kernels that fault");
    assert_fails(nsd_managed_launch(part, unmodified, 1, 1, &use, 1), NSD_UNSUPPORTED,
                 "kernels that fault");
    clReleaseKernel(unmodified);

    const faulting kernel = make_faulting(part, 32, NSD_PAGING_AUTO);
    a.faulting = &kernel;
    fill_on_host(&a);
    add_to_all(&a, 3);
    const size_t on_device = pages_that(&a, NSD_PAGES_ON_DEVICE);
    assert_in_range(on_device, 1, 32);
    assert_int_equal(pages_that(&a, NSD_PAGES_ON_HOST), pages - on_device);
    assert_true(gained(&a, NSD_MANAGED_EVICTIONS) >= pages - on_device);
    assert_int_equal(sum_all(&a), expected_sum(&a, 3));
    for (size_t i = 0; i < pages * a.page_words; i++)
        assert_that(a.words[i] == i + 3, "word %zu is %u", i, a.words[i]);
    free_faulting(&kernel);
    free_array(&a);
    nsd_device_close(part);
}

/* It is not pinned, so only the pages that are touched take any memory. */
static void an_allocation_may_exceed_the_largest_buffer(void **state)
{
    const size_t pages = (nsd_device_get_info(*state)->max_buffer_bytes >> 16) + 1;
    skip_unless(nsd_host_bytes_available() / 5 * 4 >= pages << 16,
                "the host has too little memory to exceed the largest buffer");
    test_array a = make_array_with(*state, pages, (nsd_managed_options)NSD_MANAGED_OPTIONS_INIT);
    assert_int_equal(nsd_managed_get_info(a.start)->kind, NSD_PAGED_ONLY);
    const faulting kernel = make_faulting(*state, FRAMES, NSD_PAGING_AUTO);
    a.faulting = &kernel;
    const size_t count = 3 * FRAMES, first = nsd_min(pages, UINT32_MAX / a.page_words - 1) - count;
    for (size_t page = first; page < first + count; page++)
        *page_of(&a, page) = (uint32_t)page;
    add_to_range(&a, first * a.page_words, count * a.page_words, 2);
    for (size_t page = first; page < first + count; page++)
        assert_int_equal(*page_of(&a, page), page + 2);
    free_array(&a);
    free_faulting(&kernel);
}

/* Small transfers go by a kernel and large ones by the driver, and the last is cut short. */
static void an_allocation_may_end_within_a_page(void **state)
{
    const size_t words = 100 * 16384 + 3;
    const faulting kernel = make_faulting(*state, 64, NSD_PAGING_REPLAY);
    nsd_managed_options options = NSD_MANAGED_OPTIONS_INIT;
    options.paged_only = true;
    test_array a = {.device = *state, .bytes = words * sizeof *a.words, .faulting = &kernel};
    assert_ok(nsd_managed_alloc(*state, a.bytes, &options, &a.start));
    a.words = a.start;
    fill_on_host(&a);
    add_to_range(&a, words - 1, 1, 9);
    assert_int_equal(a.words[words - 1], words + 8);
    a.words[words - 1] -= 9;
    add_to_all(&a, 2);
    for (size_t i = 0; i < words; i++)
        assert_that(a.words[i] == i + 2, "word %zu is %u", i, a.words[i]);
    free_array(&a);
    free_faulting(&kernel);
}

static void a_prefetch_may_evict(void **state)
{
    const faulting kernel = make_faulting(*state, FRAMES, NSD_PAGING_AUTO);
    test_array first = make_paged_array(*state, FRAMES, false, &kernel);
    test_array second = make_paged_array(*state, FRAMES, false, &kernel);
    fill_on_host(&second);
    add_to_all(&first, 7);
    forget_counts(&first);
    prefetch_all(&second, NSD_DEVICE);
    assert_int_equal(pages_that(&second, NSD_PAGES_ON_DEVICE), FRAMES);
    assert_int_equal(pages_that(&first, NSD_PAGES_ON_HOST), FRAMES);
    assert_int_equal(gained(&first, NSD_MANAGED_EVICTIONS), FRAMES);
    assert_int_equal(sum_all(&second), expected_sum(&second, 0));
    assert_int_equal(gained(&second, NSD_MANAGED_DEVICE_FAULTS), 0);
    assert_int_equal(*page_of(&first, 3), 7);
    assert_int_equal(gained(&first, NSD_MANAGED_HOST_FAULTS), 0);
    free_array(&first);
    free_array(&second);
    free_faulting(&kernel);
}

static void pages_outlive_their_cache_and_move_to_another(void **state)
{
    const faulting one = make_faulting(*state, FRAMES, NSD_PAGING_AUTO);
    const faulting other = make_faulting(*state, FRAMES, NSD_PAGING_REPLAY);
    assert_int_equal(nsd_managed_cache_mode(other.cache), NSD_PAGING_REPLAY);
    test_array a = make_paged_array(*state, 4, false, &one);
    add_to_all(&a, 1);
    a.faulting = &other;
    add_to_all(&a, 2);
    free_faulting(&one);
    free_faulting(&other);
    assert_int_equal(pages_that(&a, NSD_PAGES_ON_HOST), 4);
    assert_int_equal(*page_of(&a, 2), 3);
    free_array(&a);
    assert_int_equal(nsd_device_bytes_in_use(*state), 0);
}

static void the_two_kinds_of_kernel_take_turns(void **state)
{
    test_array a = make_array(*state, 4, false);
    const faulting kernel = make_faulting(*state, FRAMES, NSD_PAGING_AUTO);
    for (int turn = 0; turn < 5; turn++) {
        a.faulting = turn % 2 ? &kernel : NULL;
        add_to_all(&a, 1);
        assert_int_equal(pages_that(&a, NSD_PAGES_ON_DEVICE), 4);
    }
    assert_int_equal(*page_of(&a, 3), 5);
    free_array(&a);
    free_faulting(&kernel);
}

static void *increment_first_words(void *argument)
{
    const test_array *array = argument;
    for (size_t i = 0; i < 2000; i++)
        *page_of(array, i * 7 % 20) += 1;
    return NULL;
}

/* The kernel covers the first words too, but only reads. */
static void the_host_may_write_while_jobs_run(void **state)
{
    const faulting kernel = make_faulting(*state, FRAMES, NSD_PAGING_AUTO);
    test_array a = make_paged_array(*state, 20, true, &kernel);
    pthread_t thread;
    sum_all(&a);
    assert_int_equal(pthread_create(&thread, NULL, increment_first_words, &a), 0);
    for (size_t page = 0; page < 20; page++) {
        add_to_range(&a, page * a.page_words + 1, 10, 1);
        sum_all(&a);
    }
    pthread_join(thread, NULL);
    assert_int_equal(sum_all(&a), 2000 + 20 * 10);
    free_array(&a);
    free_faulting(&kernel);
}

static void bad_arrays_are_refused(void **state)
{
    const faulting kernel = make_faulting(*state, FRAMES, NSD_PAGING_AUTO);
    nsd_managed_options large = NSD_MANAGED_OPTIONS_INIT;
    large.page_bytes = 1 << 20;
    test_array a = make_paged_array(*state, 2, false, &kernel),
               b = make_array_with(*state, 1, large);
    uint32_t sum;
    assert_fails(nsd_managed_job_set_array(kernel.job, 0, &sum), NSD_BAD_ARGUMENT,
                 "not in managed");
    assert_fails(nsd_managed_job_set_array(kernel.job, 0, address_of(&a, 1)), NSD_BAD_ARGUMENT,
                 "its start");
    assert_fails(nsd_managed_job_set_array(kernel.job, 0, b.start), NSD_BAD_ARGUMENT,
                 "both the same");
    assert_fails(run_faulting(&kernel, a.start, 2 * a.page_words, 1, true, 1, &sum),
                 NSD_BAD_ARGUMENT, "index");
    assert_ok(nsd_managed_hold(a.start, 1, NSD_MANAGED_READ));
    assert_fails(nsd_managed_job_run(kernel.job, 1, NULL), NSD_BAD_ARGUMENT, "held");
    assert_ok(nsd_managed_release(a.start, 1));
    add_to_all(&a, 1);
    assert_int_equal(a.words[0], 1);
    free_array(&a);
    assert_fails(nsd_managed_job_run(kernel.job, 1, NULL), NSD_BAD_ARGUMENT, "not in managed");
    free_array(&b);
    free_faulting(&kernel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_touched_pages_move),
        cmocka_unit_test(an_allocation_may_exceed_the_budget),
        cmocka_unit_test(an_allocation_may_exceed_the_largest_buffer),
        cmocka_unit_test(an_allocation_may_end_within_a_page),
        cmocka_unit_test(a_prefetch_may_evict),
        cmocka_unit_test(pages_outlive_their_cache_and_move_to_another),
        cmocka_unit_test(the_two_kinds_of_kernel_take_turns),
        cmocka_unit_test(the_host_may_write_while_jobs_run),
        cmocka_unit_test(bad_arrays_are_refused),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
