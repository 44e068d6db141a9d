/* Several threads, and several partitions, on one allocation. */
#include "host/runtime/system.h"
#include "tests/managed/gated.h"

#include <nearside/partition.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    THREADS = 6,
    PAGES = 48,
    ROUNDS = 5
};

typedef struct {
    const test_array *array;
    nsd_device *device;
    size_t index;
    atomic_bool *stop;
    uint32_t sweeps;
    pthread_t thread;
} worker;

/* Each thread has a word of its own in every page, and its own order of pages. */
static void *increment_own_words(void *argument)
{
    static const size_t strides[THREADS] = {1, 1, 5, 7, 11, PAGES - 1};
    worker *self = argument;
    do {
        for (size_t i = 0; i < PAGES; i++)
            page_of(self->array, i * strides[self->index] % PAGES)[self->index] += 1;
        self->sweeps++;
        sched_yield();
    } while (self->stop && !*self->stop);
    return NULL;
}

static void start(worker *workers, size_t count, void *(*work)(void *))
{
    for (size_t i = 0; i < count; i++)
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
}

static void join(worker *workers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pthread_join(workers[i].thread, NULL);
}

static void threads_fault_at_once(void **state)
{
    test_array a = make_array(*state, PAGES, false);
    worker workers[THREADS];
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < THREADS; i++)
            workers[i] = (worker){.array = &a, .index = i};
        add_to_all(&a, 10);
        start(workers, THREADS, increment_own_words);
        join(workers, THREADS);
    }
    assert_int_equal(sum_all(&a), ROUNDS * PAGES * (10 * a.page_words + THREADS));
    free_array(&a);
}

static void no_store_is_lost_while_pages_are_taken_away(void **state)
{
    test_array a = make_array(*state, PAGES, false);
    atomic_bool stop = false;
    worker workers[3];
    for (size_t i = 0; i < NSD_COUNT_OF(workers); i++)
        workers[i] = (worker){.array = &a, .index = i + 1, .stop = &stop};
    start(workers, NSD_COUNT_OF(workers), increment_own_words);
    for (uint64_t faults = 0; faults < 300; faults += gained(&a, NSD_MANAGED_HOST_FAULTS)) {
        prefetch_all(&a, NSD_DEVICE);
        assert_ok(nsd_device_finish(a.device));
        *page_of(&a, PAGES / 2) += 1;
    }
    stop = true;
    join(workers, NSD_COUNT_OF(workers));
    uint32_t sum = *page_of(&a, PAGES / 2);
    for (size_t i = 0; i < NSD_COUNT_OF(workers); i++)
        sum += PAGES * workers[i].sweeps;
    assert_int_equal(sum_all(&a), sum);
    free_array(&a);
}

static void *add_to_own_half(void *argument)
{
    const worker *self = argument;
    volatile uint32_t *half = page_of(self->array, self->index * PAGES / 2);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        add_on_device(self->device, half, PAGES / 2 * self->array->page_words, 2);
        *half += 1;
    }
    return NULL;
}

/* Intel's drivers give each sub-device a context of its own, and memory cannot cross contexts. */
static void assert_each_needs_its_own(test_array *of_whole, nsd_device *parts[2])
{
    for (size_t i = 0; i < 2; i++) {
        assert_fails(nsd_managed_prefetch(parts[i], of_whole->start, 1, NSD_DEVICE),
                     NSD_BAD_ARGUMENT, "allocate it for the partition");
        test_array own = make_array(parts[i], PAGES, false);
        fill_on_host(&own);
        add_to_all(&own, 1);
        assert_int_equal(sum_all(&own), expected_sum(&own, 1));
        free_array(&own);
        nsd_device_close(parts[i]);
    }
    free_array(of_whole);
}

static void two_partitions_share_an_allocation(void **state)
{
    nsd_device *parts[2];
    skip_unless(nsd_device_get_info(*state)->compute_units >= 2, "the device has one compute unit");
    test_array a = make_array(*state, PAGES, false);
    assert_ok(nsd_partition_equally(*state, 2, parts));
    if (nsd_device_context(parts[0]) != nsd_device_context(*state)) {
        assert_each_needs_its_own(&a, parts);
        return;
    }
    fill_on_host(&a);
    add_on_device(parts[0], a.words, PAGES * a.page_words, 1);
    assert_ok(nsd_device_finish(parts[0]));
    assert_int_equal(sum_on_device(parts[1], a.words, PAGES * a.page_words), expected_sum(&a, 1));
    assert_int_equal(gained(&a, NSD_MANAGED_BYTES_TO_DEVICE), a.bytes);
    assert_int_equal(gained(&a, NSD_MANAGED_BYTES_TO_HOST), 0);
    add_on_device(parts[1], a.words, PAGES * a.page_words, 0);

    worker workers[2] = {{.array = &a, .device = parts[0], .index = 0},
                         {.array = &a, .device = parts[1], .index = 1}};
    assert_ok(nsd_device_finish(parts[1]));
    start(workers, 2, add_to_own_half);
    join(workers, 2);
    nsd_device_close(parts[0]);
    nsd_device_close(parts[1]);
    assert_int_equal(sum_all(&a), expected_sum(&a, 1 + 2 * ROUNDS) + 2 * ROUNDS);
    free_array(&a);
}

static void another_context_is_refused(void **state)
{
    test_array a = make_array(*state, 1, false);
    nsd_device *other;
    assert_ok(nsd_device_open(NULL, &other));
    assert_fails(nsd_managed_prefetch(other, a.start, 1, NSD_DEVICE), NSD_BAD_ARGUMENT,
                 "another context");
    nsd_device_close(other);
    free_array(&a);
}

static void a_free_waits_for_the_launch(void **state)
{
    skip_unless(nsd_device_get_info(*state)->coarse_svm, "the device has no shared virtual memory");
    for (int separate = 0; separate < 2; separate++) {
        nsd_managed_options options = NSD_MANAGED_OPTIONS_INIT;
        options.separate_copies = separate;
        test_array a = make_array_with(*state, 1, options);
        assert_free_waits_for_launch(*state, a.start, a.page_words);
    }
}

static void a_prefetch_does_not_disturb_a_launch_that_maps_the_page(void **state)
{
    test_array a = make_array(*state, 1, false);
    fill_on_host(&a);
    advise_all(&a, NSD_ACCESSED_BY, NSD_DEVICE);
    gated_launch launch = {*state, a.words, .count = a.page_words};
    begin_gated_launch(&launch);
    prefetch_all(&a, NSD_DEVICE);
    open_gate(&launch);
    assert_int_equal(sum_all(&a), expected_sum(&a, 1));
    release_gated_launch(&launch);
    free_array(&a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_fault_at_once),
        cmocka_unit_test(no_store_is_lost_while_pages_are_taken_away),
        cmocka_unit_test(two_partitions_share_an_allocation),
        cmocka_unit_test(another_context_is_refused),
        cmocka_unit_test(a_free_waits_for_the_launch),
        cmocka_unit_test(a_prefetch_does_not_disturb_a_launch_that_maps_the_page),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
