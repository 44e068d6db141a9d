/* Random small allocations, frees, accesses, launches, hints and holds, against plain arrays. Each
 * thread has its own allocations, on pages that all share. */
#include "host/runtime/system.h"
#include "tests/managed/card.h"
#include "tests/managed/managed.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    BLOCKS = 48,
    STEPS = 1200,
    THREADS = 3
};

typedef struct {
    uint32_t *words, *plain;
    size_t count;
    bool held;
} block;

typedef struct {
    nsd_device *device;
    nsd_managed_options options;
    const faulting *faulting; /* or NULL */
    bool is_alone;
    uint64_t seed, draws;
    block blocks[BLOCKS];
} model;

static size_t draw(model *m, size_t below)
{
    return nsd_mix(nsd_mix(m->seed) + m->draws++) % below;
}

static size_t bytes_of(const block *b)
{
    return b->count * sizeof *b->words;
}

static void host_reads(model *m, block *b)
{
    for (size_t i = 0; i < b->count; i++)
        assert_that(b->words[i] == b->plain[i], "seed %ju, draw %ju: word %zu is %u, not %u",
                    (uintmax_t)m->seed, (uintmax_t)m->draws, i, b->words[i], b->plain[i]);
}

static void host_writes(model *m, block *b)
{
    const size_t i = draw(m, b->count);
    b->words[i] = b->plain[i] = (uint32_t)draw(m, UINT32_MAX);
}

/* Sizes come from a few classes, so that slots and pages are reused, and some are not pooled. */
static void create(model *m, block *b)
{
    static const size_t most_words[] = {4, 8, 8, 8, 40, 6200, 8400};
    const size_t most = most_words[draw(m, NSD_COUNT_OF(most_words))];
    b->count = most - draw(m, most / 8 + 1);
    void *start;
    assert_ok(nsd_managed_alloc(m->device, bytes_of(b), &m->options, &start));
    b->words = start;
    b->plain = calloc(b->count, sizeof *b->plain);
    assert_that(b->plain, "out of memory");
}

static void release(block *b)
{
    if (b->held)
        assert_ok(nsd_managed_release(b->words, bytes_of(b)));
    b->held = false;
}

static void destroy(model *m, block *b)
{
    (void)m;
    release(b);
    assert_ok(nsd_managed_free(b->words));
    free(b->plain);
    *b = (block){0};
}

static void hold_or_release(model *m, block *b)
{
    if (b->held) {
        host_reads(m, b);
        release(b);
    } else if (draw(m, 4) == 0) {
        assert_ok(nsd_managed_hold(b->words, bytes_of(b), (nsd_managed_access)draw(m, 2)));
        b->held = true;
    }
}

static uint32_t add_to_plain(block *b, uint32_t amount)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < b->count; i++) {
        sum += b->plain[i];
        b->plain[i] += amount;
    }
    return sum;
}

static void add_with_everything(model *m, const block *b, uint32_t amount)
{
    for (block *each = m->blocks; each < m->blocks + BLOCKS; each++)
        release(each);
    cl_kernel kernel = adding_kernel(m->device, b->words, b->count, amount);
    assert_ok(nsd_managed_launch(m->device, kernel, nsd_divide_up(b->count, TEST_GROUP), TEST_GROUP,
                                 NULL, 0));
    clReleaseKernel(kernel);
}

static void device_adds(model *m, block *b)
{
    const uint32_t amount = (uint32_t)draw(m, UINT32_MAX);
    release(b);
    if (m->is_alone && draw(m, 8) == 0)
        add_with_everything(m, b, amount);
    else
        add_on_device(m->device, b->words, b->count, amount);
    add_to_plain(b, amount);
    if (nsd_managed_get_info(b->words)->kind == NSD_SHARED_MEMORY)
        assert_ok(nsd_device_finish(m->device));
}

static void device_sums(model *m, block *b)
{
    const bool faults = m->faulting && draw(m, 4) == 0;
    const uint32_t amount = faults ? (uint32_t)draw(m, 2) : 0;
    uint32_t sum;
    release(b);
    if (faults)
        assert_ok(run_faulting(m->faulting, b->words, 0, b->count, amount, amount, &sum));
    else
        sum = sum_on_device(m->device, b->words, b->count);
    assert_that(sum == add_to_plain(b, amount), "seed %ju, draw %ju: the device's sum is wrong",
                (uintmax_t)m->seed, (uintmax_t)m->draws);
}

static void hint(model *m, block *b)
{
    const nsd_location location = draw(m, 2) ? NSD_HOST : NSD_DEVICE;
    if (draw(m, 2))
        assert_ok(nsd_managed_prefetch(m->device, b->words, bytes_of(b), location));
    else
        assert_ok((draw(m, 5) < 2 ? nsd_managed_advise : nsd_managed_unadvise)(
            b->words, bytes_of(b), (nsd_advice)draw(m, 3), location));
}

static void *take_steps(void *argument)
{
    static void (*const actions[])(model *, block *) = {host_reads,  host_writes,     host_writes,
                                                        device_adds, device_adds,     device_sums,
                                                        hint,        hold_or_release, destroy};
    model *m = argument;
    for (int i = 0; i < (m->is_alone ? STEPS : STEPS / 2); i++) {
        block *b = &m->blocks[draw(m, BLOCKS)];
        if (!b->words)
            create(m, b);
        actions[draw(m, NSD_COUNT_OF(actions))](m, b);
    }
    for (block *b = m->blocks; b < m->blocks + BLOCKS; b++) {
        host_reads(m, b);
        destroy(m, b);
    }
    return NULL;
}

static void run_models(model first, size_t count)
{
    skip_unless(nsd_device_get_info(first.device)->coarse_svm,
                "the device has no shared virtual memory");
    const uint64_t bytes_before = nsd_device_bytes_in_use(first.device);
    model models[THREADS];
    pthread_t threads[THREADS];
    first.options.size = sizeof first.options;
    first.is_alone = count == 1;
    for (size_t i = 0; i < count; i++) {
        models[i] = first;
        models[i].seed = first.seed * THREADS + i;
        if (i > 0) {
            models[i].faulting = NULL;
            assert_int_equal(pthread_create(&threads[i], NULL, take_steps, &models[i]), 0);
        }
    }
    take_steps(&models[0]);
    for (size_t i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    assert_true(first.faulting || nsd_device_bytes_in_use(first.device) == bytes_before);
}

static void by_default(void **state)
{
    run_models((model){.device = *state, .seed = 1}, 1);
    run_models((model){.device = *state, .seed = 2}, THREADS);
}

static void with_separate_copies(void **state)
{
    const nsd_managed_options mapping = {.separate_copies = true};
    const nsd_managed_options moving = {.separate_copies = true, .never_map = true};
    run_models((model){.device = *state, .options = mapping, .seed = 3}, 1);
    run_models((model){.device = *state, .options = mapping, .seed = 4}, THREADS);
    run_models((model){.device = *state, .options = moving, .seed = 5}, THREADS);
}

static void with_kernels_that_fault(void **state)
{
    const faulting kernel = make_faulting(*state, 12, NSD_PAGING_AUTO);
    const nsd_managed_options separate = {.separate_copies = true};
    run_models((model){.device = *state, .faulting = &kernel, .seed = 6}, 1);
    run_models((model){.device = *state, .options = separate, .faulting = &kernel, .seed = 7}, 2);
    free_faulting(&kernel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(by_default),
        cmocka_unit_test(with_separate_copies),
        cmocka_unit_test(with_kernels_that_fault),
    };
    const struct CMUnitTest on_card[] = {cmocka_unit_test(by_default)};
    int failed = cmocka_run_group_tests(tests, open_pooling_device, close_pooling_device);
    if (play_card())
        failed += cmocka_run_group_tests(on_card, open_pooling_device, close_pooling_device);
    return failed;
}
