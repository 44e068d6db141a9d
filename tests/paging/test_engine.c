/* The engine over a store in host memory, in both modes. */
#include "host/paging/pager.h"
#include "host/runtime/counters.h"
#include "host/runtime/system.h"
#include "tests/paging/model.h"

#include <nearside/measure.h>

#include <jansson.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PAGE ((size_t)1024)
#define PAGE_WORDS (PAGE / sizeof(uint32_t))

typedef struct {
    nsd_device *device;
    nsd_paging_mode mode;
    nsd_pager *pager;
    nsd_space *space;
    job_driver with;
    const nsd_schedule *schedule;
    size_t bytes;
    uint32_t *stored;
    atomic_bool refuses_reads, refuses_writes, is_slow, hangs;
} rig;

static void copy_pages(void *context, unsigned worker, nsd_transfer *batch, size_t count)
{
    (void)worker;
    rig *r = context;
    if (r->is_slow)
        usleep(60000);
    for (int naps = 0; r->hangs && naps < 60000; naps++)
        usleep(1000);
    for (nsd_transfer *t = batch; t < batch + count; t++) {
        char *stored = (char *)t->object + t->offset;
        t->error = t->writes ? r->refuses_writes : r->refuses_reads;
        if (!t->error)
            memcpy(t->writes ? stored : t->memory, t->writes ? t->memory : stored, t->bytes);
    }
}

static nsd_status explain(void *context, const nsd_transfer *failed)
{
    (void)context;
    return NSD_FAIL(NSD_IO_ERROR, "the store refused a %s", failed->writes ? "write" : "read");
}

static nsd_status run_job(void *context, nsd_job *job, uint64_t count)
{
    const rig *r = context;
    return nsd_pager_run(r->pager, job, count, r->schedule);
}

static rig *set_up_with(void **state, nsd_pager_options options, size_t bytes, unsigned patience)
{
    rig *r = *state;
    options.mode = r->mode;
    options.store = (nsd_store){.context = r, .transfer = copy_pages, .explain = explain};
    const nsd_status status = nsd_pager_create(r->device, &options, &r->pager);
    skip_unless(status != NSD_UNSUPPORTED, nsd_last_error());
    assert_ok(status);
    r->bytes = bytes;
    r->stored = pattern_of(bytes);
    const nsd_space_options space = {bytes, r->stored, "the words", .writable = true};
    const nsd_job_options job = {.size = sizeof job, .patience = patience};
    assert_ok(nsd_pager_add(r->pager, &space, &r->space));
    r->with = (job_driver){.device = r->device, .run = run_job, .context = r};
    assert_ok(nsd_pager_create_job(r->pager, operations_source, "operate", &job, &r->with.job));
    assert_ok(nsd_space_set_arg(r->space, r->with.job, 0));
    return r;
}

static rig *set_up(void **state, size_t frames, size_t pages)
{
    const nsd_pager_options options = {.bytes = frames * PAGE, .page_bytes = PAGE};
    return set_up_with(state, options, pages * PAGE, 0);
}

static int tear_down(void **state)
{
    rig *r = *state;
    nsd_job_destroy(r->with.job);
    const bool ended = nsd_pager_destroy(r->pager);
    free(r->stored);
    *r = (rig){.device = r->device, .mode = r->mode};
    return !ended;
}

static void assert_matches_model(rig *r, uint64_t seed, size_t operations)
{
    uint32_t *model = malloc(r->bytes);
    assert_that(model, "out of memory");
    memcpy(model, r->stored, r->bytes);
    for (uint64_t round = 0; round < 3; round++)
        operate_at_random(&r->with, seed + round, model, r->bytes / sizeof *model, operations);
    assert_ok(nsd_space_write_back(r->space, 0, r->bytes));
    assert_memory_equal(r->stored, model, r->bytes);
    free(model);
}

/* One operation for each of `count` pages from `first`. */
static nsd_status touch_pages(const rig *r, operation_kind kind, size_t first, size_t count,
                              cl_uint value)
{
    operation *list = calloc(count, sizeof *list);
    assert_that(list, "out of memory");
    for (size_t i = 0; i < count; i++)
        list[i] = (operation){.kind = kind, .index = (first + i) * PAGE_WORDS, .value = value};
    const nsd_status status = operate(&r->with, list, count);
    for (size_t i = 0; i < count && status == NSD_OK && kind == OP_READ; i++)
        assert_int_equal(list[i].answer, r->stored[list[i].index]);
    free(list);
    return status;
}

static nsd_residency residency_of(const rig *r)
{
    nsd_residency residency;
    assert_ok(nsd_space_residency(r->space, 0, r->bytes, &residency));
    return residency;
}

static bool is_on_cpu(void **state)
{
    return nsd_device_get_info(((rig *)*state)->device)->type == NSD_DEVICE_CPU;
}

/* A GPU's races show only with enough tasks to fill it. */
static void random_operations_match_a_host_array(void **state)
{
    static const nsd_schedule greedy = {.size = sizeof greedy, .policy = NSD_GTO, .slots = 2};
    const size_t scale = is_on_cpu(state) ? 1 : 20;
    rig *r = set_up(state, scale * 200, scale * 4000);
    assert_matches_model(r, 1, scale * 20000);
    r->schedule = &greedy;
    assert_matches_model(r, 10, scale * 5000);
}

static void two_frames_are_enough_for_steps_of_two_pages(void **state)
{
    assert_matches_model(set_up(state, 2, 40), 20, 200);
}

/* The hits come first, so that far more tasks are admitted than the frames can serve. Returns the
 * pages loaded for each page that was needed. */
static double chase_after_hits(rig *r, size_t hits, size_t chases, cl_uint length)
{
    const size_t words = r->bytes / sizeof *r->stored;
    operation *list = calloc(hits + chases, sizeof *list);
    assert_that(list, "out of memory");
    for (size_t i = hits; i < hits + chases; i++)
        list[i] = (operation){.kind = OP_CHASE, .index = nsd_mix(~i) % words, .value = length};
    assert_ok(operate(&r->with, list, hits + chases));
    for (const operation *op = list; op < list + hits + chases; op++) {
        uint32_t word = r->stored[op->index];
        for (cl_uint link = 1; link < op->value; link++)
            word = r->stored[word % words];
        assert_int_equal(op->answer, word);
    }
    free(list);
    return (double)nsd_pager_counts(r->pager)->pages_loaded / (double)(chases * length);
}

static void steps_of_many_pages_do_not_evict_each_other(void **state)
{
    assert_true(chase_after_hits(set_up(state, 256, 20000), 20000, 1000, 6) < 2.5);
}

static void steps_that_need_every_frame_do_not_evict_each_other(void **state)
{
    assert_true(chase_after_hits(set_up(state, 4, 400), 100, 30, 4) < 10);
}

static void assert_holders_end(const rig *r, size_t hits, size_t holders, size_t first_words)
{
    const size_t words = r->bytes / sizeof *r->stored;
    operation *list = calloc(hits + holders, sizeof *list);
    assert_that(list, "out of memory");
    for (size_t i = 0; i < hits + holders; i++)
        list[i] = (operation){.kind = OP_HOLD_AND_READ,
                              .index = nsd_mix(~i) % first_words,
                              .value = i < hits ? 0 : (cl_uint)(nsd_mix(i) % words)};
    assert_ok(operate(&r->with, list, hits + holders));
    for (const operation *op = list; op < list + hits + holders; op++)
        assert_int_equal(op->answer, r->stored[op->index] + r->stored[op->value]);
    free(list);
}

static void backlogged_tasks_keep_their_pins_and_end(void **state)
{
    assert_holders_end(set_up(state, 8, 400), 3800, 200, 7 * PAGE_WORDS);
}

static void copies_of_the_table_and_the_backlog_are_counted_and_traced(void **state)
{
    const rig *r = set_up(state, 8, 400);
    const nsd_space_options large = {10000 * PAGE, .name = "never used"};
    nsd_space *space;
    const uint64_t at_first = nsd_count_total(NSD_COUNT_BYTES_ON_DEVICE);
    assert_ok(nsd_pager_add(r->pager, &large, &space));
    const uint64_t after_growth = nsd_count_total(NSD_COUNT_BYTES_ON_DEVICE);
    assert_true(after_growth - at_first >= 400 * sizeof(nsd_page_entry));

    assert_ok(nsd_trace_begin());
    assert_holders_end(r, 3800, 200, 7 * PAGE_WORDS);
    assert_ok(nsd_trace_end(scratch_path("backlog.json").chars));
    json_t *trace = json_load_file(scratch_path("backlog.json").chars, 0, NULL);
    char *text = json_dumps(trace, 0);
    assert_true(text && strstr(text, "copy on device"));
    free(text);
    json_decref(trace);
}

static void tasks_may_wait_for_one_in_the_backlog(void **state)
{
    static operation list[3000];
    const size_t waiters = 2800, adders = NSD_COUNT_OF(list) - waiters;
    const rig *r = set_up(state, 8, 400);
    for (size_t i = 0; i < waiters; i++)
        list[i] = (operation){.kind = OP_AWAIT, .value = r->stored[0] + (cl_uint)adders};
    for (size_t i = 0; i < adders; i++)
        list[waiters + i] =
            (operation){.kind = OP_READ_AND_SIGNAL, .index = (2 * i + 1) * PAGE_WORDS};
    assert_ok(operate(&r->with, list, NSD_COUNT_OF(list)));
    assert_int_equal(list[0].answer, list[0].value);
    assert_in_range(nsd_pager_counts(r->pager)->launches, 1, 10 * adders);
}

static void large_pages_are_not_all_pinned_by_the_first_launch(void **state)
{
    const nsd_pager_options options = {.bytes = 16 << 16, .page_bytes = 1 << 16};
    const rig *r = set_up_with(state, options, 200 << 16, 0);
    assert_holders_end(r, 0, 100, r->bytes / sizeof *r->stored);
}

static void more_misses_than_the_queues_hold_are_all_served(void **state)
{
    const rig *r = set_up(state, 80000, 80000);
    assert_ok(touch_pages(r, OP_READ, 0, 80000, 0));
    assert_int_equal(nsd_pager_counts(r->pager)->pages_loaded, 80000);
}

static void a_page_that_all_want_is_fetched_once(void **state)
{
    static operation list[5000];
    const rig *r = set_up(state, 8, 100);
    for (size_t i = 0; i < NSD_COUNT_OF(list); i++)
        list[i] = (operation){.kind = OP_ADD_FLOAT, .index = 7, .value = 2};
    r->stored[7] = 0;
    assert_ok(operate(&r->with, list, NSD_COUNT_OF(list)));
    assert_ok(nsd_space_write_back(r->space, 0, r->bytes));
    const nsd_paging_counts *counts = nsd_pager_counts(r->pager);
    assert_true(counts->misses == 1 && counts->pages_loaded == 1 && counts->pages_written == 1);
    assert_memory_equal(&r->stored[7], &(float){10000}, sizeof(float));
}

static void the_clock_keeps_a_page_that_is_in_use(void **state)
{
    const rig *r = set_up(state, 16, 400);
    for (size_t page = 2; page < 100; page += 2) {
        assert_ok(touch_pages(r, OP_READ, 0, 1, 0));
        assert_ok(touch_pages(r, OP_READ, page, 1, 0));
    }
    /* Once, when the hand first goes round and finds every page used. */
    assert_in_range(nsd_pager_counts(r->pager)->misses, 50, 51);
    assert_int_equal(nsd_pager_counts(r->pager)->pages_written, 0);
}

static void a_scan_is_read_ahead(void **state)
{
    const rig *r = set_up(state, 1024, 3000);
    operation scan = {.kind = OP_SUM_SPAN, .value = 3000 * PAGE_WORDS};
    uint32_t sum = 0;
    for (size_t i = 0; i < scan.value; i++)
        sum += r->stored[i];
    assert_ok(operate(&r->with, &scan, 1));
    assert_int_equal(scan.answer, sum);
    assert_in_range(nsd_pager_counts(r->pager)->pages_ahead, 2500, 3000);
    assert_in_range(nsd_pager_counts(r->pager)->pages_loaded, 3000, 3100);
}

static void only_live_mode_serves_within_a_launch(void **state)
{
    const nsd_pager_options options = {.bytes = 4 * PAGE, .page_bytes = PAGE};
    const rig *r = set_up_with(state, options, 7 * PAGE, is_on_cpu(state) ? 1U << 31 : 1U << 21);
    operation scan = {.kind = OP_COUNT_UP, .value = 7 * PAGE_WORDS};
    assert_ok(operate(&r->with, &scan, 1));
    assert_int_equal(nsd_pager_counts(r->pager)->launches, r->mode == NSD_PAGING_LIVE ? 1 : 8);
}

static void ranges_are_prefetched_written_back_and_invalidated(void **state)
{
    const rig *r = set_up(state, 16, 100);
    assert_ok(nsd_space_prefetch(r->space, 10 * PAGE + 1, 8 * PAGE));
    assert_int_equal(residency_of(r).present, 9);
    assert_ok(touch_pages(r, OP_WRITE, 10, 4, 77));
    assert_true(residency_of(r).dirty == 4 && nsd_pager_counts(r->pager)->misses == 0);
    assert_ok(nsd_space_write_back(r->space, 10 * PAGE, PAGE));
    assert_ok(nsd_space_invalidate(r->space, 11 * PAGE, PAGE));
    assert_true(nsd_space_is_present(r->space, 10 * PAGE));
    assert_false(nsd_space_is_present(r->space, 11 * PAGE));
    assert_ok(nsd_space_prefetch(r->space, 13 * PAGE, 50 * PAGE));
    for (size_t page = 10; page < 30; page++)
        assert_int_equal(nsd_space_is_present(r->space, page * PAGE), page >= 13 && page < 29);
    assert_true(r->stored[10 * PAGE_WORDS] == 77 && r->stored[12 * PAGE_WORDS] == 77);
    assert_int_equal(r->stored[11 * PAGE_WORDS], pattern_at(11 * PAGE_WORDS));
    assert_fails(nsd_space_prefetch(r->space, 99 * PAGE, PAGE + 1), NSD_BAD_ARGUMENT, "outside");
}

static void a_cache_full_of_pins_is_an_error(void **state)
{
    rig *r = set_up(state, 1, 50);
    assert_fails(touch_pages(r, OP_HOLD_AND_READ, 0, 10, 49 * PAGE_WORDS), NSD_OUT_OF_MEMORY,
                 "are pinned");
    assert_ok(touch_pages(r, OP_READ, 0, 50, 0));
}

static void make_hasty(rig *r)
{
    const nsd_job_options hasty = {.size = sizeof hasty, .stall_seconds = 0.1};
    nsd_job_destroy(r->with.job);
    assert_ok(nsd_pager_create_job(r->pager, operations_source, "operate", &hasty, &r->with.job));
    assert_ok(nsd_space_set_arg(r->space, r->with.job, 0));
}

/* A live launch can serve two reads from one frame, if the host swaps the page between them. An
 * element across two pages needs both at once in either mode. */
static void a_step_that_can_never_have_its_pages_is_an_error(void **state)
{
    rig *r = set_up(state, 1, 50);
    make_hasty(r);
    if (r->mode == NSD_PAGING_REPLAY)
        assert_fails(touch_pages(r, OP_READ_PAIR, 0, 20, 49 * PAGE_WORDS), NSD_DEVICE_ERROR,
                     "may need more");
    operation straddling = {.kind = OP_READ_TRIPLE, .index = PAGE_WORDS / 3};
    assert_fails(operate(&r->with, &straddling, 1), NSD_DEVICE_ERROR, "needs 2 pages");
}

static void pages_that_could_not_be_written_stay_dirty(void **state)
{
    rig *r = set_up(state, 16, 100);
    assert_ok(touch_pages(r, OP_WRITE, 0, 7, 77));
    r->refuses_writes = true;
    assert_fails(touch_pages(r, OP_READ, 50, 50, 0), NSD_IO_ERROR, "refused a write");
    assert_fails(nsd_space_write_back(r->space, 0, r->bytes), NSD_IO_ERROR, "refused a write");
    assert_int_equal(residency_of(r).dirty, 7);
    r->refuses_writes = false;
    assert_ok(nsd_space_write_back(r->space, 0, r->bytes));
    for (size_t page = 0; page < 7; page++)
        assert_int_equal(r->stored[page * PAGE_WORDS], 77);
}

static void a_slow_store_is_not_a_stuck_run(void **state)
{
    rig *r = set_up(state, 16, 400);
    make_hasty(r);
    r->is_slow = true;
    assert_true(chase_after_hits(r, 0, 1, 5) <= 1);
}

static void a_failed_read_ends_the_run_and_not_the_engine(void **state)
{
    rig *r = set_up(state, 16, 100);
    r->refuses_reads = true;
    assert_fails(touch_pages(r, OP_READ, 0, 100, 0), NSD_IO_ERROR, "refused a read");
    r->refuses_reads = false;
    assert_matches_model(r, 30, 300);
}

static void a_store_that_hangs_is_an_error(void **state)
{
    const nsd_pager_options options = {.bytes = 4 * PAGE, .page_bytes = PAGE, .store_seconds = 0.1};
    rig *r = set_up_with(state, options, 8 * PAGE, 0);
    r->hangs = true;
    assert_fails(touch_pages(r, OP_READ, 0, 1, 0), NSD_IO_ERROR, "has finished for 0.1 s");
    r->hangs = false;
    for (int naps = 0; nsd_space_write_back(r->space, 0, 0) != NSD_OK && naps < 6000; naps++)
        usleep(10000);
    assert_true(nsd_space_is_present(r->space, 0));
}

static rig shared_rig;

static int use_rig(void **state)
{
    *state = &shared_rig;
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, use_rig, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(random_operations_match_a_host_array),
        TEST(two_frames_are_enough_for_steps_of_two_pages),
        TEST(steps_of_many_pages_do_not_evict_each_other),
        TEST(steps_that_need_every_frame_do_not_evict_each_other),
        TEST(backlogged_tasks_keep_their_pins_and_end),
        TEST(copies_of_the_table_and_the_backlog_are_counted_and_traced),
        TEST(tasks_may_wait_for_one_in_the_backlog),
        TEST(large_pages_are_not_all_pinned_by_the_first_launch),
        TEST(more_misses_than_the_queues_hold_are_all_served),
        TEST(a_page_that_all_want_is_fetched_once),
        TEST(the_clock_keeps_a_page_that_is_in_use),
        TEST(a_scan_is_read_ahead),
        TEST(only_live_mode_serves_within_a_launch),
        TEST(ranges_are_prefetched_written_back_and_invalidated),
        TEST(a_cache_full_of_pins_is_an_error),
        TEST(a_step_that_can_never_have_its_pages_is_an_error),
        TEST(pages_that_could_not_be_written_stay_dirty),
        TEST(a_slow_store_is_not_a_stuck_run),
        TEST(a_failed_read_ends_the_run_and_not_the_engine),
        TEST(a_store_that_hangs_is_an_error),
    };
    if (nsd_device_open(NULL, &shared_rig.device) != NSD_OK)
        return EXIT_FAILURE;
    shared_rig.mode = NSD_PAGING_LIVE;
    int failed = cmocka_run_group_tests_name("live", tests, NULL, NULL);
    shared_rig.mode = NSD_PAGING_REPLAY;
    failed += cmocka_run_group_tests_name("replay", tests, NULL, NULL);
    nsd_device_close(shared_rig.device);
    return failed;
}
