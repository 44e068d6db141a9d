/* Elements of any size, in file-backed and in managed arrays: reads and writes work across page
 * boundaries, and a pointer to such an element is refused. */
#include "host/runtime/system.h"
#include "tests/paging/model.h"

#include <nearside/cache.h>
#include <nearside/managed.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ARRAY_BYTES = 300000,
    FRAMES = 24,
    STRIDE = 3 /* between the rows that are changed */
};

/* A task adds 1 to each byte of a row. A stalled write that had stored a part would be seen as a
 * second addition, and a stalled read that had changed its result as a missing one. */
static const char source[] =
    "#include <nearside/paging/array.clh>\n"
    "#define ROW(n) typedef struct { uchar v[n]; } row##n; NSD_DEFINE_ELEMENT(row##n) \\\n"
    "    nsd_step step##n(const nsd_array *a, ulong at, bool seeks) { \\\n"
    "        row##n x; \\\n"
    "        if (seeks) { \\\n"
    "            nsd_cursor cursor = NSD_NO_CURSOR; \\\n"
    "            __global row##n *p = NSD_SEEK(row##n, a, &cursor, at, NSD_TO_WRITE); \\\n"
    "            for (int i = 0; p && i < n; i++) p->v[i]++; \\\n"
    "            nsd_release(a, &cursor); \\\n"
    "            return p ? NSD_DONE : NSD_STALLED; \\\n"
    "        } \\\n"
    "        x.v[0] = 7; \\\n"
    "        if (!nsd_read_row##n(a, at, &x)) return x.v[0] == 7 ? NSD_STALLED : NSD_DONE; \\\n"
    "        for (int i = 0; i < n; i++) x.v[i]++; \\\n"
    "        return nsd_write_row##n(a, at, x) ? NSD_DONE : NSD_STALLED; }\n"
    "ROW(3) ROW(400) ROW(1024) ROW(5000)\n"
    "typedef struct { nsd_array a; uint4 plan; } task_context;\n"
    "typedef ulong task_state;\n"
    "void task_begin(const task_context *c, ulong *at, ulong task) { *at = task * c->plan.y; }\n"
    "nsd_step task_step(const task_context *c, ulong *at) {\n"
    "    const uint n = c->plan.x;\n"
    "#define STEP(n) step##n(&c->a, *at, c->plan.z)\n"
    "    return n == 3 || SMALL_ONLY ? STEP(3) : n == 400 ? STEP(400)\n"
    "        : n == 1024 ? STEP(1024) : STEP(5000);\n"
    "}\n"
    "#include <nearside/schedule/run.clh>\n"
    "__kernel void add_one(nsd_array_id id, uint4 plan, NSD_PAGING, NSD_SCHEDULE) {\n"
    "    const task_context c = {NSD_ARRAY(id), plan};\n"
    "    NSD_RUN_TASKS(&c);\n"
    "}\n";

static const cl_uint row_sizes[] = {3, 400, 1024, 5000};
static size_t sizes = NSD_COUNT_OF(row_sizes); /* the first so many are tried */
static nsd_job_options building = {.size = sizeof building, .build_options = "-DSMALL_ONLY=0"};

/* Small groups keep the rows of all work-items within a CPU thread's stack. */
static const nsd_schedule schedule = {.size = sizeof schedule, .group_size = 8};

static void set_plan(nsd_job *job, cl_uint row_bytes, bool seeks)
{
    const cl_uint4 plan = {{row_bytes, STRIDE, seeks}};
    assert_ok(nsd_job_set_arg(job, 1, sizeof plan, &plan));
}

static size_t all_tasks(size_t row_bytes)
{
    return nsd_divide_up(ARRAY_BYTES / row_bytes, STRIDE);
}

static void add_one_on_host(uint8_t *model, size_t row_bytes, size_t tasks)
{
    for (size_t task = 0; task < tasks; task++)
        for (size_t i = 0; i < row_bytes; i++)
            model[task * STRIDE * row_bytes + i]++;
}

/* Adds to rows of each size, on the device and in the model. */
static void exercise(const job_driver *with, uint8_t *model, size_t page_bytes)
{
    for (size_t i = 0; i < sizes; i++) {
        set_plan(with->job, row_sizes[i], false);
        assert_ok(with->run(with->context, with->job, all_tasks(row_sizes[i])));
        add_one_on_host(model, row_sizes[i], all_tasks(row_sizes[i]));
    }
    /* Pointers are given to rows that lie within a page, whatever their size. */
    const cl_uint uneven = row_sizes[sizes > 1];
    set_plan(with->job, uneven, true);
    assert_ok(with->run(with->context, with->job, 1));
    add_one_on_host(model, uneven, 1);
    if (page_bytes < 1024 || sizes == 1)
        return;
    set_plan(with->job, 1024, true);
    assert_ok(with->run(with->context, with->job, all_tasks(1024)));
    add_one_on_host(model, 1024, all_tasks(1024));
}

static void assert_pointers_are_refused(const job_driver *with, size_t page_bytes)
{
    for (size_t i = 0; i < sizes; i++) {
        if (page_bytes % row_sizes[i] == 0)
            continue;
        set_plan(with->job, row_sizes[i], true);
        assert_fails(with->run(with->context, with->job, all_tasks(row_sizes[i])), NSD_BAD_ARGUMENT,
                     "may not straddle pages");
    }
}

/* Every device has replay mode. */
static bool is_supported(nsd_status created, nsd_paging_mode mode)
{
    if (created == NSD_UNSUPPORTED && mode == NSD_PAGING_LIVE)
        return false;
    assert_ok(created);
    return true;
}

static nsd_status run_in_cache(void *cache, nsd_job *job, uint64_t count)
{
    return nsd_cache_run(cache, job, count, &schedule);
}

static void check_file(nsd_device *device, nsd_paging_mode mode, size_t page_bytes)
{
    const nsd_cache_options options = {.size = sizeof options,
                                       .bytes = FRAMES * page_bytes,
                                       .page_bytes = page_bytes,
                                       .mode = mode};
    const nsd_array_options writable = {.size = sizeof writable, .access = NSD_READ_WRITE};
    const test_path path = scratch_path("rows.bin");
    nsd_cache *cache;
    nsd_array *array;
    if (!is_supported(nsd_cache_create(device, &options, &cache), mode))
        return;
    uint8_t *model = (uint8_t *)pattern_of(ARRAY_BYTES), *found = malloc(ARRAY_BYTES);
    FILE *file = fopen(path.chars, "w+b");
    assert_that(found && file, "cannot create %s", path.chars);
    assert_true(fwrite(model, ARRAY_BYTES, 1, file) == 1 && fflush(file) == 0);
    job_driver with = {.run = run_in_cache, .context = cache};
    assert_ok(nsd_array_open(cache, path.chars, &writable, &array));
    assert_ok(nsd_cache_create_job(cache, source, "add_one", &building, &with.job));
    assert_ok(nsd_job_set_array(with.job, 0, array));

    exercise(&with, model, page_bytes);
    assert_ok(nsd_array_flush(array));
    assert_true(fseek(file, 0, SEEK_SET) == 0 && fread(found, ARRAY_BYTES, 1, file) == 1);
    assert_true(memcmp(found, model, ARRAY_BYTES) == 0);
    assert_pointers_are_refused(&with, page_bytes);
    nsd_job_destroy(with.job);
    nsd_cache_destroy(cache);
    fclose(file);
    free(found);
    free(model);
}

static void rows_of_a_file(void **state)
{
    for (nsd_paging_mode mode = NSD_PAGING_LIVE; mode <= NSD_PAGING_REPLAY; mode++) {
        check_file(*state, mode, 512);
        check_file(*state, mode, 4096);
    }
}

static nsd_status run_managed(void *job, nsd_job *unused, uint64_t count)
{
    (void)unused;
    return nsd_managed_job_run(job, count, &schedule);
}

/* Where the device can map the host's pages, the first half is used in place. */
static void check_managed(nsd_device *device, nsd_paging_mode mode)
{
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    const nsd_managed_options paged = {
        .size = sizeof paged, .page_bytes = page_bytes, .paged_only = true};
    const nsd_managed_cache_options options = {sizeof options, page_bytes, mode};
    nsd_managed_cache *cache;
    nsd_managed_job *job;
    void *rows;
    if (!is_supported(nsd_managed_cache_create(device, FRAMES * page_bytes, &options, &cache),
                      mode))
        return;
    uint8_t *model = (uint8_t *)pattern_of(ARRAY_BYTES);
    assert_ok(nsd_managed_alloc(device, ARRAY_BYTES, &paged, &rows));
    memcpy(rows, model, ARRAY_BYTES);
    assert_ok(nsd_managed_advise(rows, ARRAY_BYTES / 2, NSD_PREFERRED_LOCATION, NSD_HOST));
    assert_ok(nsd_managed_job_create(cache, source, "add_one", &building, &job));
    assert_ok(nsd_managed_job_set_array(job, 0, rows));

    const job_driver with = {.job = nsd_managed_job_get(job), .run = run_managed, .context = job};
    exercise(&with, model, page_bytes);
    assert_true(memcmp(rows, model, ARRAY_BYTES) == 0);
    assert_pointers_are_refused(&with, page_bytes);
    nsd_managed_job_destroy(job);
    nsd_managed_cache_destroy(cache);
    assert_ok(nsd_managed_free(rows));
    free(model);
}

static void rows_in_managed_memory(void **state)
{
    for (nsd_paging_mode mode = NSD_PAGING_LIVE; mode <= NSD_PAGING_REPLAY; mode++)
        check_managed(*state, mode);
}

static int set_up(void **state)
{
    open_test_device(state);
    if (strstr(nsd_device_get_info(*state)->name, "llvmpipe")) {
        print_message("skipped: rows of 400 bytes and more, which take llvmpipe minutes\n");
        sizes = 1;
        building.build_options = "-DSMALL_ONLY=1";
    }
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_of_a_file),
                                       cmocka_unit_test(rows_in_managed_memory)};
    return cmocka_run_group_tests(tests, set_up, close_test_device);
}
