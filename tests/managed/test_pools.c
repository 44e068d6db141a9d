/* Small allocations share pages, and each still is an allocation of its own to every call. */
#include "host/runtime/system.h"
#include "tests/managed/card.h"
#include "tests/managed/gated.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 64 << 10,
    MAX_POOLED = 32 << 10
};

static uint32_t *allocate_with(nsd_device *device, size_t bytes, nsd_managed_options options)
{
    skip_unless(nsd_device_get_info(device)->coarse_svm, "the device has no shared virtual memory");
    void *pointer;
    assert_ok(nsd_managed_alloc(device, bytes, &options, &pointer));
    return pointer;
}

static uint32_t *allocate(nsd_device *device, size_t bytes)
{
    const nsd_managed_options options = {
        .size = sizeof options, .separate_copies = true, .never_map = true};
    return allocate_with(device, bytes, options);
}

static void add(nsd_device *device, uint32_t *words, size_t count, uint32_t amount)
{
    add_on_device(device, words, count, amount);
    assert_ok(nsd_device_finish(device));
}

static size_t pages_with(const void *pointer, nsd_page_property property)
{
    size_t pages;
    assert_ok(nsd_managed_query(pointer, 1, property, &pages));
    return pages;
}

static void nodes_take_little_memory_and_give_it_all_back(void **state)
{
    const size_t count = 100000;
    void **last = NULL;
    for (size_t i = 0; i < count; i++) {
        void **node = (void **)allocate(*state, 24);
        *node = last;
        last = node;
    }
    assert_in_range(nsd_device_bytes_in_use(*state), 32 * count, 48 * count);
    size_t freed = 0;
    for (void **node = last; node; node = last, freed++) {
        last = *node;
        assert_ok(nsd_managed_free(node));
    }
    assert_int_equal(freed, count);
    assert_int_equal(nsd_device_bytes_in_use(*state), 0);
}

static void every_size_is_aligned_and_has_its_own_bytes(void **state)
{
    uint32_t *kept = allocate(*state, 1);
    for (size_t bytes = 1; bytes <= MAX_POOLED; bytes += bytes < 600 ? 1 : 8) {
        char *pair[2] = {(char *)allocate(*state, bytes), (char *)allocate(*state, bytes)};
        const size_t alignment = nsd_min(nsd_max(bytes & -bytes, 16), 4096);
        assert_in_range(labs(pair[1] - pair[0]), bytes, bytes + nsd_max(bytes / 4, 15));
        for (size_t i = 0; i < 2; i++) {
            const nsd_managed_info *info = nsd_managed_get_info(pair[i] + bytes - 1);
            assert_true(info->start == pair[i] && info->bytes == bytes);
            assert_int_equal((uintptr_t)pair[i] % alignment, 0);
        }
        assert_ok(nsd_managed_free(pair[1]));
        assert_ok(nsd_managed_free(pair[0]));
    }
    assert_ok(nsd_managed_free(kept));
}

static void a_size_of_page_keeps_an_allocation_apart(void **state)
{
    const nsd_managed_options apart = {.size = sizeof apart, .page_bytes = PAGE_BYTES};
    uint32_t *a = allocate_with(*state, 8, apart), *b = allocate_with(*state, 8, apart);
    assert_ok(nsd_managed_advise(a, 8, NSD_READ_MOSTLY, NSD_HOST));
    assert_int_equal(pages_with(b, NSD_PAGES_READ_MOSTLY), 0);
    assert_ok(nsd_managed_free(a));
    assert_ok(nsd_managed_free(b));
}

static void bad_pointers_and_ranges_are_refused(void **state)
{
    uint32_t *a = allocate(*state, 24), *b = allocate(*state, 24), *c = allocate(*state, 24);
    cl_kernel kernel = adding_kernel(*state, b, 1, 1);
    assert_fails(nsd_managed_prefetch(*state, b, 25, NSD_HOST), NSD_BAD_ARGUMENT,
                 "25 bytes at offset 0 do not fit a managed allocation of 24");
    assert_fails(nsd_managed_set_arg(kernel, 0, b + 6), NSD_BAD_ARGUMENT, "do not fit");
    assert_fails(nsd_managed_free(b + 4), NSD_BAD_ARGUMENT, "not a managed allocation");
    assert_fails(nsd_managed_free(c + 8), NSD_BAD_ARGUMENT, "not a managed allocation");
    assert_fails(nsd_managed_free((char *)a + PAGE_BYTES), NSD_BAD_ARGUMENT, "not a managed");

    /* The first has the address of the whole chunk. */
    assert_ok(nsd_managed_free(a));
    assert_fails(nsd_managed_free(a), NSD_BAD_ARGUMENT, "already free");
    assert_null(nsd_managed_get_info(a));
    assert_fails(nsd_managed_set_arg(kernel, 0, a), NSD_BAD_ARGUMENT, "not in managed memory");
    assert_fails(nsd_managed_hold(a, 1, NSD_MANAGED_READ), NSD_BAD_ARGUMENT, "not in managed");
    assert_fails(nsd_managed_launch(*state, kernel, 1, 1, &(nsd_managed_use){.pointer = a}, 1),
                 NSD_BAD_ARGUMENT, "not in managed memory");
    assert_ok(nsd_managed_free(b));
    assert_ok(nsd_managed_free(c));
    assert_fails(nsd_managed_free(c), NSD_BAD_ARGUMENT, "already free");
    clReleaseKernel(kernel);
}

static void a_hold_binds_only_its_own_allocation(void **state)
{
    uint32_t *held = allocate(*state, 24), *neighbour = allocate(*state, 24);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    add(*state, held, 6, 7);
    neighbour[5] = 1;
    assert_ok(nsd_managed_hold(held, 24, NSD_MANAGED_READ));
    add(*state, neighbour, 6, 2);
    assert_int_equal(sum_on_device(*state, neighbour, 6), 13);
    assert_int_equal(write(ends[1], held, 24), 24);
    assert_true(neighbour[5] == 3 && held[5] == 7);

    assert_fails(nsd_managed_release(neighbour, 24), NSD_BAD_ARGUMENT, "not held");
    assert_fails(nsd_managed_free(held), NSD_BAD_ARGUMENT, "held");
    cl_kernel kernel = adding_kernel(*state, held, 1, 1);
    if (nsd_managed_get_info(held)->kind != NSD_SHARED_MEMORY) {
        assert_fails(
            nsd_managed_launch(*state, kernel, 1, 1, &(nsd_managed_use){.pointer = held}, 1),
            NSD_BAD_ARGUMENT, "held");
        assert_fails(nsd_managed_launch(*state, kernel, 1, 1, NULL, 0), NSD_BAD_ARGUMENT, "held");
    }
    assert_ok(nsd_managed_free(neighbour));
    assert_ok(nsd_managed_release(held, 24));
    assert_ok(nsd_managed_free(held));
    clReleaseKernel(kernel);
    close(ends[0]);
    close(ends[1]);
}

static void hints_are_shared_by_a_page_and_end_with_its_last_allocation(void **state)
{
    uint32_t *kept = allocate(*state, 1000), *a = allocate(*state, 24), *b = allocate(*state, 24);
    assert_ok(nsd_managed_advise(a, 24, NSD_READ_MOSTLY, NSD_HOST));
    assert_ok(nsd_managed_advise(a, 24, NSD_PREFERRED_LOCATION, NSD_DEVICE));
    assert_int_equal(pages_with(b, NSD_PAGES_READ_MOSTLY), 1);
    assert_int_equal(pages_with(kept, NSD_PAGES_READ_MOSTLY), 0);
    assert_ok(nsd_managed_free(a));
    assert_ok(nsd_managed_free(b));
    assert_ptr_equal(allocate(*state, 100), a);
    assert_int_equal(pages_with(a, NSD_PAGES_READ_MOSTLY), 0);
    assert_int_equal(pages_with(a, NSD_PAGES_PREFERRING_DEVICE), 0);
    assert_ok(nsd_managed_free(a));
    assert_ok(nsd_managed_free(kept));
}

static void a_slot_is_cleared_for_a_thread_that_blocks_signals(void **state)
{
    uint32_t *kept = allocate(*state, 24), *a = allocate(*state, 24);
    add(*state, a, 6, 9);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    assert_ok(nsd_managed_free(a));
    const uint32_t *again = allocate(*state, 20);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    assert_ptr_equal(again, a);
    assert_int_equal(sum_on_device(*state, again, 5), 0);
    assert_ok(nsd_managed_free(a));
    assert_ok(nsd_managed_free(kept));
}

static void a_free_waits_for_the_launch(void **state)
{
    for (int separate = 0; separate < 2; separate++) {
        const nsd_managed_options options = {.size = sizeof options, .separate_copies = separate};
        uint32_t *kept = allocate_with(*state, 4, options);
        assert_free_waits_for_launch(*state, allocate_with(*state, 4, options), 1);
        assert_ok(nsd_managed_free(kept));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_take_little_memory_and_give_it_all_back),
        cmocka_unit_test(every_size_is_aligned_and_has_its_own_bytes),
        cmocka_unit_test(a_size_of_page_keeps_an_allocation_apart),
        cmocka_unit_test(bad_pointers_and_ranges_are_refused),
        cmocka_unit_test(a_hold_binds_only_its_own_allocation),
        cmocka_unit_test(hints_are_shared_by_a_page_and_end_with_its_last_allocation),
        cmocka_unit_test(a_slot_is_cleared_for_a_thread_that_blocks_signals),
        cmocka_unit_test(a_free_waits_for_the_launch),
    };
    int failed = cmocka_run_group_tests(tests, open_pooling_device, close_pooling_device);
    if (play_card())
        failed += cmocka_run_group_tests(tests, open_pooling_device, close_pooling_device);
    return failed;
}
