#include "host/runtime/commands.h"
#include "host/runtime/files.h"
#include "tests/shim/jobs.h"

#include <nearside/graph.h>
#include <nearside/managed.h>

#include <stdlib.h>

/* Each task adds 1 to the first word of a page, through a cache of half the pages. */
enum {
    PAGE_BYTES = 4096,
    PAGE_WORDS = PAGE_BYTES / sizeof(cl_uint),
    PAGES = 16,
    BYTES = PAGES * PAGE_BYTES,
    ROUNDS = 2
};

static const char count_source[] =
    "#include <nearside/paging/array.clh>\n"
    "typedef nsd_array task_context;"
    "typedef ulong task_state;"
    "void task_begin(const nsd_array *counts, ulong *at, ulong task) { *at = task % 16 * 1024; }"
    "nsd_step task_step(const nsd_array *counts, ulong *at) {"
    "    return nsd_add_uint(counts, *at, 1) ? NSD_DONE : NSD_STALLED;"
    "}\n"
    "#include <nearside/schedule/run.clh>\n"
    "__kernel void count(nsd_array_id id, NSD_PAGING, NSD_SCHEDULE) {"
    "    const nsd_array counts = NSD_ARRAY(id);"
    "    NSD_RUN_TASKS(&counts);"
    "}";

static void check_counts(const cl_uint *words, cl_uint expected)
{
    for (size_t i = 0; i < PAGES * PAGE_WORDS; i++)
        assert_that(words[i] == (i % PAGE_WORDS ? 0 : expected), "word %zu is %u", i, words[i]);
}

static nsd_status count_through(nsd_cache *cache, const char *path, nsd_job **job)
{
    const nsd_array_options fresh = {.size = sizeof fresh, .access = NSD_CREATE, .bytes = BYTES};
    nsd_array *counts;
    NSD_TRY(nsd_array_open(cache, path, &fresh, &counts));
    NSD_TRY(nsd_array_prefetch(counts, 0, PAGE_BYTES));
    NSD_TRY(nsd_cache_create_job(cache, count_source, "count", NULL, job));
    NSD_TRY(nsd_job_set_array(*job, 0, counts));
    NSD_TRY(nsd_cache_run(cache, *job, ROUNDS * PAGES, NULL));
    return nsd_array_close(counts);
}

static nsd_status count_in_mode(nsd_device *device, nsd_paging_mode mode)
{
    const nsd_cache_options options = {
        .size = sizeof options, .bytes = BYTES / 2, .mode = mode, .threads = 1};
    const test_path path = scratch_path("counts");
    nsd_cache *cache;
    nsd_job *job = NULL;
    NSD_TRY(nsd_cache_create(device, &options, &cache));
    const nsd_status status = count_through(cache, path.chars, &job);
    nsd_job_destroy(job);
    nsd_cache_destroy(cache);
    NSD_TRY(status);

    char *words;
    size_t bytes;
    assert_ok(nsd_read_file(path.chars, BYTES, &words, &bytes));
    check_counts((const cl_uint *)words, ROUNDS);
    free(words);
    return NSD_OK;
}

nsd_status count_into_a_file(nsd_device *device)
{
    return count_in_mode(device, NSD_PAGING_AUTO);
}

nsd_status count_into_a_file_by_replay(nsd_device *device)
{
    return count_in_mode(device, NSD_PAGING_REPLAY);
}

static nsd_status move_rows(nsd_cache *cache)
{
    static const uint64_t indices[] = {340, 7, 341, 7};
    static const float values[4][3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {10, 20, 30}};
    const nsd_array_options fresh = {.size = sizeof fresh, .access = NSD_CREATE, .bytes = BYTES};
    const nsd_rows_options rows = {sizeof rows, sizeof values[0], .type = NSD_FLOAT32};
    nsd_array *table;
    float found[4][3];
    NSD_TRY(nsd_array_open(cache, scratch_path("rows").chars, &fresh, &table));
    NSD_TRY(nsd_array_scatter_add(table, indices, 4, &rows, values));
    NSD_TRY(nsd_array_gather(table, indices, 4, &rows, found));
    for (size_t i = 0; i < 4; i++)
        for (size_t j = 0; j < 3; j++)
            assert_true(found[i][j] == (i % 2 ? values[1][j] + values[3][j] : values[i][j]));
    return NSD_OK;
}

nsd_status add_and_gather_rows(nsd_device *device)
{
    const nsd_cache_options options = {.size = sizeof options, .bytes = BYTES / 2, .threads = 1};
    nsd_cache *cache;
    NSD_TRY(nsd_cache_create(device, &options, &cache));
    const nsd_status status = move_rows(cache);
    nsd_cache_destroy(cache);
    return status;
}

typedef struct {
    nsd_device *device;
    void *words;
    nsd_managed_cache *cache;
    nsd_managed_job *job;
    cl_kernel kernel;
} managed_work;

/* A plain load has no way to report a failure, so the pages are held first. */
static nsd_status check_managed_counts(const void *words, cl_uint expected)
{
    NSD_TRY(nsd_managed_hold(words, BYTES, NSD_MANAGED_READ));
    check_counts(words, expected);
    return nsd_managed_release(words, BYTES);
}

static nsd_status count_by_faults(managed_work *work)
{
    const nsd_managed_cache_options small = {.size = sizeof small, .page_bytes = PAGE_BYTES};
    NSD_TRY(nsd_managed_cache_create(work->device, BYTES / 2, &small, &work->cache));
    NSD_TRY(nsd_managed_job_create(work->cache, count_source, "count", NULL, &work->job));
    NSD_TRY(nsd_managed_job_set_array(work->job, 0, work->words));
    NSD_TRY(nsd_managed_job_run(work->job, ROUNDS * PAGES, NULL));
    return check_managed_counts(work->words, ROUNDS);
}

static nsd_status count_by_launches(managed_work *work)
{
    static const char source[] = "__kernel void count(__global uint *words) {"
                                 "    words[get_global_id(0) * 1024]++;"
                                 "}";
    NSD_TRY(nsd_kernel_build(work->device, source, NULL, "count", &work->kernel));
    NSD_TRY(nsd_managed_set_arg(work->kernel, 0, work->words));
    for (cl_uint round = 1; round <= ROUNDS; round++) {
        NSD_TRY(nsd_managed_prefetch(work->device, work->words, BYTES / 2, NSD_DEVICE));
        NSD_TRY(nsd_managed_launch(work->device, work->kernel, PAGES, 1, NULL, 0));
        NSD_TRY(check_managed_counts(work->words, round));
    }
    return NSD_OK;
}

static nsd_status count_managed(nsd_device *device, nsd_status (*method)(managed_work *))
{
    const nsd_managed_options options = {
        .size = sizeof options, .page_bytes = PAGE_BYTES, .separate_copies = true};
    managed_work work = {.device = device};
    NSD_TRY(nsd_managed_alloc(device, BYTES, &options, &work.words));
    const nsd_status status = method(&work);
    nsd_release_kernel(work.kernel);
    nsd_managed_job_destroy(work.job);
    nsd_managed_cache_destroy(work.cache);
    const nsd_status freed = nsd_managed_free(work.words);
    return status == NSD_OK ? freed : status;
}

nsd_status count_into_managed_memory(nsd_device *device)
{
    return count_managed(device, count_by_faults);
}

nsd_status share_a_pointer(nsd_device *device)
{
    return count_managed(device, count_by_launches);
}

static nsd_status traverse(nsd_traversal *traversal)
{
    const uint64_t *levels;
    uint64_t components;
    size_t level_count;
    NSD_TRY(nsd_traversal_bfs(traversal, 0, &levels, &level_count));
    assert_true(level_count == 3 && levels[0] == 1 && levels[1] == 2 && levels[2] == 1);
    NSD_TRY(nsd_traversal_components(traversal, &components));
    assert_int_equal(components, 2);
    return NSD_OK;
}

static const nsd_graph *square_and_a_pair(void)
{
    static const char edges[] = "0 1\n0 2\n1 3\n2 3\n4 5\n";
    static nsd_graph *graph;
    if (!graph) {
        const test_path path = scratch_path("edges");
        assert_ok(nsd_write_file(path.chars, edges, sizeof edges - 1));
        assert_ok(nsd_graph_import(path.chars, path.chars, NULL, &graph));
    }
    return graph;
}

nsd_status traverse_a_graph(nsd_device *device)
{
    const nsd_cache_options options = {.size = sizeof options, .bytes = BYTES, .threads = 1};
    nsd_cache *cache;
    nsd_traversal *traversal;
    NSD_TRY(nsd_cache_create(device, &options, &cache));
    nsd_status status = nsd_traversal_create(device, cache, square_and_a_pair(), &traversal);
    if (status == NSD_OK)
        status = traverse(traversal);
    nsd_traversal_destroy(traversal);
    nsd_cache_destroy(cache);
    return status;
}
