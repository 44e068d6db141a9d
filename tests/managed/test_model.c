/* Random accesses, launches, prefetches and advice, against a plain array. */
#include "host/managed/allocation.h"
#include "host/runtime/system.h"
#include "tests/managed/managed.h"

#include <stdlib.h>
#include <string.h>

enum {
    PAGES = 40,
    STEPS = 1500,
    FRAMES = 12
};

typedef struct {
    test_array array;
    uint32_t *plain;
    size_t words;
    const faulting *faulting; /* or NULL */
    bool has_both_kinds_of_kernel;
    uint64_t seed, draws;
    size_t first, count; /* the words of this step */
} model;

static size_t draw(model *m, size_t below)
{
    return nsd_mix(nsd_mix(m->seed) + m->draws++) % below;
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
    /* With separate copies nothing waits here: a later fault has to. */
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

static void prefetch(model *m)
{
    assert_ok(
        nsd_managed_prefetch(m->array.device, range_start(m), range_bytes(m), draw_location(m)));
}

static void advise(model *m)
{
    const nsd_advice advice = (nsd_advice)draw(m, 3);
    const nsd_location location = draw_location(m);
    assert_ok((draw(m, 5) < 2 ? nsd_managed_advise : nsd_managed_unadvise)(
        range_start(m), range_bytes(m), advice, location));
}

static void hold_and_compare(model *m)
{
    assert_ok(nsd_managed_hold(range_start(m), range_bytes(m), (nsd_managed_access)draw(m, 2)));
    forget_counts(&m->array);
    assert_memory_equal(range_start(m), m->plain + m->first, range_bytes(m));
    assert_int_equal(gained(&m->array, NSD_MANAGED_HOST_FAULTS), 0);
    assert_int_equal(gained(&m->array, NSD_MANAGED_HOST_WAITS), 0);
    assert_ok(nsd_managed_release(range_start(m), range_bytes(m)));
}

static void step(model *m)
{
    static void (*const actions[])(model *) = {
        host_reads,  host_reads, host_writes, host_writes, device_adds,     device_adds,
        device_sums, prefetch,   prefetch,    advise,      hold_and_compare};
    const size_t longest[] = {16, 3 * m->array.page_words, m->words};
    if (m->has_both_kinds_of_kernel && draw(m, 30) == 0)
        m->array.faulting = m->array.faulting ? NULL : m->faulting;
    m->first = draw(m, m->words);
    m->count = 1 + draw(m, nsd_min(longest[draw(m, 3)], m->words - m->first));
    actions[draw(m, NSD_COUNT_OF(actions))](m);
}

/* As on a system that cannot move page tables. */
static void give_up_views(const model *m)
{
    nsd_managed_lock();
    nsd_find_allocation(m->array.start)->storage.views.given_up = true;
    nsd_managed_unlock();
}

static void run_model(nsd_device *device, nsd_managed_options options, const faulting *kernel,
                      uint64_t seed)
{
    if (!options.paged_only && !nsd_device_get_info(device)->coarse_svm)
        skip();
    model m = {.array = make_array_with(device, PAGES, options),
               .faulting = kernel,
               .has_both_kinds_of_kernel = kernel && !options.paged_only,
               .seed = seed};
    m.array.faulting = kernel;
    m.words = m.array.bytes / sizeof *m.plain;
    m.plain = calloc(m.words, sizeof *m.plain);
    assert_that(m.plain, "out of memory");
    const int steps = kernel ? STEPS / 3 : STEPS;
    for (int i = 0; i < steps; i++) {
        if (i == steps * 3 / 4)
            give_up_views(&m);
        step(&m);
    }
    m.first = 0;
    m.count = m.words;
    device_sums(&m);
    host_reads(&m);
    free(m.plain);
    free_array(&m.array);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(by_default),
        cmocka_unit_test(with_separate_copies),
        cmocka_unit_test(with_small_pages_and_no_mapping),
        cmocka_unit_test(oversubscribed),
        cmocka_unit_test(oversubscribed_by_replay),
        cmocka_unit_test(with_both_kinds_of_kernel),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
