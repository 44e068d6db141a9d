/* Random accesses, launches, prefetches and advice, against a plain array. */
#include "host/managed/coherence/allocation.h"
#include "host/runtime/system.h"
#include "tests/managed/card.h"
#include "tests/managed/managed.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGES = 40,
    STEPS = 1500,
    FRAMES = 12,
    THREADS = 4
};

typedef struct {
    test_array array;
    uint32_t *plain;
    size_t own_first, own_count; /* the words that are this thread's */
    const faulting *faulting;    /* or NULL */
    int steps;
    bool has_both_kinds_of_kernel;
    uint64_t seed, draws;
    size_t first, count; /* the words of this step */
} model;

static size_t draw(model *m, size_t below)
{
    return nsd_mix(nsd_mix(m->seed) + m->draws++) % below;
}

static bool is_alone(const model *m)
{
    return m->own_count * sizeof *m->plain == m->array.bytes;
}

static void *range_start(const model *m)
{
    return (uint32_t *)m->array.start + m->first;
}

static size_t range_bytes(const model *m)
{
    return m->count * sizeof *m->plain;
}

static void host_reads(model *m)
{
    for (size_t i = m->first; i < m->first + m->count; i++)
        assert_that(m->array.words[i] == m->plain[i], "seed %ju, draw %ju: word %zu is %u, not %u",
                    (uintmax_t)m->seed, (uintmax_t)m->draws, i, m->array.words[i], m->plain[i]);
}

static void host_writes(model *m)
{
    const size_t stride = 1 + draw(m, 3 * m->array.page_words);
    for (size_t i = m->first; i < m->first + m->count; i += stride)
        m->array.words[i] = m->plain[i] = (uint32_t)draw(m, UINT32_MAX);
}

static void device_adds(model *m)
{
    const uint32_t amount = (uint32_t)draw(m, UINT32_MAX);
    add_to_range(&m->array, m->first, m->count, amount);
    for (size_t i = m->first; i < m->first + m->count; i++)
        m->plain[i] += amount;
    /* With separate copies this does not wait for the kernel, so a later fault must. */
    if (nsd_managed_get_info(m->array.start)->kind == NSD_SHARED_MEMORY)
        assert_ok(nsd_device_finish(m->array.device));
}

static void device_sums(model *m)
{
    uint32_t sum = 0;
    for (size_t i = m->first; i < m->first + m->count; i++)
        sum += m->plain[i];
    assert_that(sum_range(&m->array, m->first, m->count) == sum,
                "seed %ju, draw %ju: the device's sum is wrong", (uintmax_t)m->seed,
                (uintmax_t)m->draws);
}

static nsd_location draw_location(model *m)
{
    return draw(m, 2) ? NSD_HOST : NSD_DEVICE;
}

/* A hint may cover what other threads are using. */
static void widen_hint(model *m)
{
    if (is_alone(m) || draw(m, 4) > 0)
        return;
    m->first = 0;
    m->count = m->array.bytes / sizeof *m->plain;
}

static void prefetch(model *m)
{
    widen_hint(m);
    assert_ok(
        nsd_managed_prefetch(m->array.device, range_start(m), range_bytes(m), draw_location(m)));
}

static void advise(model *m)
{
    widen_hint(m);
    const nsd_advice advice = (nsd_advice)draw(m, 3);
    const nsd_location location = draw_location(m);
    assert_ok((draw(m, 5) < 2 ? nsd_managed_advise : nsd_managed_unadvise)(
        range_start(m), range_bytes(m), advice, location));
}

/* Other threads' faults would be counted too, and their jobs refused. */
static void hold_and_compare(model *m)
{
    if (m->faulting && !is_alone(m))
        return;
    assert_ok(nsd_managed_hold(range_start(m), range_bytes(m), (nsd_managed_access)draw(m, 2)));
    forget_counts(&m->array);
    assert_memory_equal(range_start(m), m->plain + m->first, range_bytes(m));
    if (is_alone(m)) {
        assert_int_equal(gained(&m->array, NSD_MANAGED_HOST_FAULTS), 0);
        assert_int_equal(gained(&m->array, NSD_MANAGED_HOST_WAITS), 0);
    }
    assert_ok(nsd_managed_release(range_start(m), range_bytes(m)));
}

/* Rounds on a few words, with or without prefetches. They pin pages and teach the prediction. */
static void take_turns(model *m)
{
    const bool hinted = draw(m, 2), updates = draw(m, 4) > 0;
    m->count = 1;
    for (size_t rounds = draw(m, 4) ? 0 : draw(m, 7); rounds > 0; rounds--) {
        if (hinted)
            assert_ok(nsd_managed_prefetch(m->array.device, range_start(m), 1, NSD_DEVICE));
        device_adds(m);
        if (hinted)
            assert_ok(nsd_managed_prefetch(m->array.device, range_start(m), 1, NSD_HOST));
        host_reads(m);
        if (updates)
            host_writes(m);
    }
}

static void step(model *m)
{
    static void (*const actions[])(model *) = {
        host_reads,  host_reads, host_writes, host_writes, device_adds,      device_adds,
        device_sums, prefetch,   prefetch,    advise,      hold_and_compare, take_turns};
    const size_t longest[] = {16, 3 * m->array.page_words, m->own_count};
    if (m->has_both_kinds_of_kernel && draw(m, 30) == 0)
        m->array.faulting = m->array.faulting ? NULL : m->faulting;
    const size_t skipped = draw(m, m->own_count);
    m->first = m->own_first + skipped;
    m->count = 1 + draw(m, nsd_min(longest[draw(m, 3)], m->own_count - skipped));
    actions[draw(m, NSD_COUNT_OF(actions))](m);
}

/* Returns whether page tables were being moved. Without them it is as on a system that cannot. */
static bool keep_views(const model *m, bool keep)
{
    nsd_managed_lock();
    nsd_views *views = &nsd_find_allocation(m->array.start)->storage.views;
    const bool had_views = !views->disabled;
    views->disabled |= !keep;
    nsd_managed_unlock();
    return had_views;
}

static void *take_steps(void *argument)
{
    model *m = argument;
    const bool had_views = keep_views(m, true);
    for (int i = 0; i < m->steps; i++) {
        /* Changes by mprotect() and by views take turns, which must not split the mappings. */
        if (i == m->steps * 3 / 4)
            assert_true(keep_views(m, false) == had_views || !is_alone(m));
        step(m);
    }
    m->first = m->own_first;
    m->count = m->own_count;
    device_sums(m);
    host_reads(m);
    return NULL;
}

static model make_model(nsd_device *device, nsd_managed_options options, const faulting *kernel,
                        uint64_t seed)
{
    skip_unless(options.paged_only || nsd_device_get_info(device)->coarse_svm,
                "the device has no shared virtual memory");
    model m = {.array = make_array_with(device, PAGES, options),
               .steps = kernel ? STEPS / 3 : STEPS,
               .faulting = kernel,
               .has_both_kinds_of_kernel = kernel && !options.paged_only,
               .seed = seed};
    m.array.faulting = kernel;
    m.own_count = m.array.bytes / sizeof *m.plain;
    m.plain = calloc(m.own_count, sizeof *m.plain);
    assert_that(m.plain, "out of memory");
    return m;
}

static void free_model(model *m)
{
    free(m->plain);
    free_array(&m->array);
}

static void run_model(nsd_device *device, nsd_managed_options options, const faulting *kernel,
                      uint64_t seed)
{
    model m = make_model(device, options, kernel, seed);
    take_steps(&m);
    free_model(&m);
}

/* Each thread has its own pages of one allocation, and its own kernel if there are `kernels`. */
static void run_in_threads(nsd_device *device, nsd_managed_options options, const faulting *kernels,
                           uint64_t seed)
{
    model whole = make_model(device, options, kernels, seed), parts[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        model *part = &parts[i];
        *part = whole;
        part->own_count /= THREADS;
        part->own_first = i * part->own_count;
        part->steps /= 2;
        part->seed = seed * THREADS + i;
        part->array.faulting = part->faulting = kernels ? &kernels[i] : NULL;
        assert_int_equal(pthread_create(&threads[i], NULL, take_steps, part), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    free_model(&whole);
}

#define OPTIONS(...) ((nsd_managed_options){.size = sizeof(nsd_managed_options), __VA_ARGS__})

static void by_default(void **state)
{
    run_model(*state, OPTIONS(.page_bytes = 0), NULL, 1);
}

static void with_separate_copies(void **state)
{
    run_model(*state, OPTIONS(.separate_copies = true), NULL, 2);
}

static void with_small_pages_and_no_mapping(void **state)
{
    run_model(*state, OPTIONS(.page_bytes = 16384, .separate_copies = true, .never_map = true),
              NULL, 3);
}

static void run_with_cache(nsd_device *device, nsd_managed_options options, nsd_paging_mode mode,
                           uint64_t seed)
{
    const faulting kernel = make_faulting(device, FRAMES, mode);
    run_model(device, options, &kernel, seed);
    free_faulting(&kernel);
}

static void oversubscribed(void **state)
{
    run_with_cache(*state, OPTIONS(.paged_only = true), NSD_PAGING_AUTO, 4);
}

static void oversubscribed_by_replay(void **state)
{
    run_with_cache(*state, OPTIONS(.paged_only = true), NSD_PAGING_REPLAY, 5);
}

static void with_both_kinds_of_kernel(void **state)
{
    run_with_cache(*state, OPTIONS(.separate_copies = true), NSD_PAGING_AUTO, 6);
    run_with_cache(*state, OPTIONS(.never_map = false), NSD_PAGING_AUTO, 7);
    run_with_cache(*state, OPTIONS(.never_map = true), NSD_PAGING_REPLAY, 8);
}

static void in_threads(void **state)
{
    run_in_threads(*state, OPTIONS(.separate_copies = true), NULL, 9);
    run_in_threads(*state, OPTIONS(.separate_copies = true, .never_map = true), NULL, 10);
}

static void in_threads_with_two_caches(void **state)
{
    faulting kernels[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        kernels[i] = i < THREADS - 1 && i > 0 ? share_cache(*state, &kernels[0])
                                              : make_faulting(*state, FRAMES, NSD_PAGING_AUTO);
    run_in_threads(*state, OPTIONS(.paged_only = true), kernels, 11);
    run_in_threads(*state, OPTIONS(.separate_copies = true), kernels, 12);
    for (size_t i = 0; i < THREADS; i++)
        free_faulting(&kernels[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(by_default),
        cmocka_unit_test(with_separate_copies),
        cmocka_unit_test(with_small_pages_and_no_mapping),
        cmocka_unit_test(oversubscribed),
        cmocka_unit_test(oversubscribed_by_replay),
        cmocka_unit_test(with_both_kinds_of_kernel),
        cmocka_unit_test(in_threads),
        cmocka_unit_test(in_threads_with_two_caches),
    };
    const struct CMUnitTest on_card[] = {
        cmocka_unit_test(by_default),
        cmocka_unit_test(in_threads),
    };
    const int failed = cmocka_run_group_tests(tests, open_test_device, close_test_device);
    return failed +
           (play_card() ? cmocka_run_group_tests(on_card, open_test_device, close_test_device) : 0);
}
