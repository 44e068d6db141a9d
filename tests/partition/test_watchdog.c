/* Launches on a device that may have a watchdog. The limits are so short or so long that no result
 * depends on the device's speed. */
#include "host/runtime/counters.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"
#include "partition/tasks.h"
#include "tests/support/support.h"

#include <nearside/cache.h>

#include <stdlib.h>

#define NO_TIME 1e-12
#define ANY_TIME 1e6

enum {
    GROUP_SIZE = 4,
    WAVES = 9
};

static const char source[] = "#include <nearside/partition/tasks.clh>\n"
                             "__kernel void count(__global uint *runs, NSD_TASKS) {"
                             "    NSD_FOR_EACH_TASK (task) {"
                             "        if (get_local_id(0) > 0)"
                             "            continue;"
                             "        atomic_inc(&runs[task]);"
                             "    }"
                             "}";

/* Asserts that each task runs once, and returns the number of launches. */
static uint64_t launches_for(nsd_device *device, cl_kernel kernel, nsd_tasks tasks)
{
    nsd_buffer *buffer;
    cl_event done = NULL;
    tasks.group_size = GROUP_SIZE;
    tasks.count = WAVES * nsd_resident_groups(device, GROUP_SIZE) - 1;
    tasks.on_side_0 = tasks.count / 3;
    tasks.done = &done;
    const size_t bytes = (tasks.count + 1) * sizeof(cl_uint);
    cl_uint *runs = malloc(bytes);
    assert_that(runs, "out of memory");
    assert_ok(nsd_buffer_create(device, bytes, &buffer));
    cl_mem memory = nsd_buffer_mem(buffer);
    assert_ok(NSD_SET_ARGS(kernel, NSD_ARG(memory)));
    const uint64_t before = nsd_count_total(NSD_COUNT_LAUNCHES);
    assert_ok(nsd_enqueue_tasks(device, kernel, &tasks));
    const uint64_t launches = nsd_count_total(NSD_COUNT_LAUNCHES) - before;
    assert_non_null(done);
    assert_ok(nsd_await_event(&done));
    assert_ok(nsd_buffer_read(buffer, 0, bytes, runs));
    for (size_t task = 0; task <= tasks.count; task++)
        assert_int_equal(runs[task], task < tasks.count);
    nsd_buffer_destroy(buffer);
    free(runs);
    return launches;
}

static void tasks_are_spread_over_launches_that_fit_the_limit(void **state)
{
    static const struct {
        const char *options;
        nsd_tasks tasks;
    } ways[] = {{"-DNSD_TASKS_ALTERNATING", {0}},
                {"-DNSD_TASKS_RESIDENT", {.groups_per_unit = 1}},
                {"-DNSD_TASKS_BY_SIDE", {.by_side = true}}};
    nsd_device *device = *state;
    skip_unless(device->info.compute_units >= 2, "the device has one compute unit");
    for (size_t i = 0; i < NSD_COUNT_OF(ways); i++) {
        cl_kernel kernel;
        device->traits.max_launch_seconds = NO_TIME;
        assert_ok(nsd_kernel_build(device, source, ways[i].options, "count", &kernel));
        launches_for(device, kernel, ways[i].tasks);
        assert_int_equal(launches_for(device, kernel, ways[i].tasks), WAVES);
        device->traits.max_launch_seconds = ANY_TIME;
        launches_for(device, kernel, ways[i].tasks);
        assert_int_equal(launches_for(device, kernel, ways[i].tasks), 1);
        device->traits.max_launch_seconds = NO_TIME;
        assert_int_equal(launches_for(device, kernel, ways[i].tasks), WAVES);
        nsd_release_kernel(kernel);
    }
}

/* One task walks backwards over five pages, so that none is read ahead. */
static const char walk_source[] =
    "#include <nearside/paging/array.clh>\n"
    "typedef nsd_array task_context;"
    "typedef ulong task_state;"
    "void task_begin(const nsd_array *words, ulong *page, ulong task) { *page = 4; }"
    "nsd_step task_step(const nsd_array *words, ulong *page) {"
    "    if (!nsd_add_uint(words, *page * 4096, 1))"
    "        return NSD_STALLED;"
    "    return (*page)-- ? NSD_READY : NSD_DONE;"
    "}\n"
    "#include <nearside/schedule/run.clh>\n"
    "__kernel void walk(nsd_array_id id, NSD_PAGING, NSD_SCHEDULE) {"
    "    const nsd_array words = NSD_ARRAY(id);"
    "    NSD_RUN_TASKS(&words);"
    "}";

/* A task this patient would otherwise get several pages in one launch. */
static void a_live_launch_is_not_served_past_the_limit(void **state)
{
    const nsd_cache_options live = {
        .size = sizeof live, .bytes = 1 << 20, .page_bytes = 4096, .mode = NSD_PAGING_LIVE};
    const nsd_array_options fresh = {.size = sizeof fresh, .access = NSD_CREATE, .bytes = 1 << 17};
    const nsd_job_options patient = {.size = sizeof patient, .patience = 1 << 19};
    nsd_device *device = *state;
    nsd_cache *cache;
    nsd_array *words;
    nsd_job *job;
    device->traits.max_launch_seconds = NO_TIME;
    const nsd_status status = nsd_cache_create(device, &live, &cache);
    skip_unless(status != NSD_UNSUPPORTED, nsd_last_error());
    assert_ok(status);
    assert_ok(nsd_array_open(cache, scratch_path("words").chars, &fresh, &words));
    assert_ok(nsd_cache_create_job(cache, walk_source, "walk", &patient, &job));
    assert_ok(nsd_job_set_array(job, 0, words));
    assert_ok(nsd_cache_run(cache, job, 1, NULL));
    assert_int_equal(nsd_cache_get_info(cache)->pages->misses, 5);
    assert_int_equal(nsd_cache_get_info(cache)->pages->launches, 6);
    nsd_job_destroy(job);
    assert_ok(nsd_array_close(words));
    nsd_cache_destroy(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_are_spread_over_launches_that_fit_the_limit),
        cmocka_unit_test(a_live_launch_is_not_served_past_the_limit),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
