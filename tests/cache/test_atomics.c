/* Atomic updates of each type, by many tasks at once, in pages that keep being evicted. */
#include "host/runtime/files.h"
#include "tests/support/support.h"

#include <nearside/cache.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_BYTES = 512,
    PAGES = 6,
    TASKS = 1000
};

/* Each step updates another page, and neighbouring tasks update neighbouring elements. Page 2
 * counts by compare-exchange, page 4 sums the falls of the minimum, and page 5 takes a range. */
static const char source[] =
    "#include <nearside/paging/array.clh>\n"
    "#define JOIN(name, type) name##type\n"
    "#define EXPAND(name, type) JOIN(name, type)\n"
    "#define CALL(name) EXPAND(name, TYPE)\n"
    "typedef nsd_array task_context;\n"
    "typedef struct { uint task, page; SEEN old; } task_state;\n"
    "void task_begin(const nsd_array *a, task_state *t, ulong task) { *t = (task_state){task, 0, "
    "0}; }\n"
    "nsd_step task_step(const nsd_array *a, task_state *t) {\n"
    "    const ulong at = t->page * 512 / BYTES + t->task % 2;\n"
    "    const SEEN value = (int)(t->task * 7 % 1000) - 500, guess = t->old, pair[2] = {1, 2};\n"
    "    SEEN old = 0;\n"
    "    const bool done = t->page == 0 ? CALL(nsd_add_)(a, at, 1)\n"
    "        : t->page == 1 ? CALL(nsd_max_)(a, at, value, 0)\n"
    "        : t->page == 2 ? CALL(nsd_compare_exchange_)(a, at, guess, guess + 1, &old)\n"
    "        : t->page == 3 ? CALL(nsd_min_)(a, at, value, &old)\n"
    "        : t->page == 4 ? CALL(nsd_add_)(a, at, value < guess ? guess - value : 0)\n"
    "        : CALL(nsd_add_range_)(a, 5 * 512 / BYTES - 1, 2, pair);\n"
    "    if (!done) return NSD_STALLED;\n"
    "    t->old = old;\n"
    "    t->page += t->page != 2 || old == guess;\n"
    "    return t->page == 6 ? NSD_DONE : NSD_READY;\n"
    "}\n"
    "#include <nearside/schedule/run.clh>\n"
    "__kernel void update(nsd_array_id id, NSD_PAGING, NSD_SCHEDULE) {\n"
    "    const nsd_array a = NSD_ARRAY(id);\n"
    "    NSD_RUN_TASKS(&a);\n"
    "}\n";

typedef struct {
    const char *name, *seen;
    size_t bytes;
} element_type;

/* The halves here are integers below 2048. */
static double element_at(const element_type *type, const char *stored)
{
    union {
        uint16_t half;
        int32_t integer;
        int64_t wide_integer;
        float single;
    } bits;
    memcpy(&bits, stored, type->bytes);
    if (type->bytes == 2)
        return (bits.half >> 15 ? -1 : 1) *
               ((1024 + bits.half % 1024) >> (25 - bits.half / 1024 % 32));
    if (type->bytes == 8)
        return (double)bits.wide_integer;
    return strcmp(type->name, "int") == 0 ? (double)bits.integer : bits.single;
}

static void check_type(nsd_device *device, const element_type *type)
{
    /* By page, for even and odd tasks. The minima's falls add up to their distance from 0. */
    static const double expected[][2] = {
        {500, 500}, {498, 499}, {500, 500}, {-500, -499}, {500, 499}};
    const nsd_cache_options small = {
        .size = sizeof small, .bytes = (size_t)3 * PAGE_BYTES, .page_bytes = PAGE_BYTES};
    const nsd_array_options fresh = {
        .size = sizeof fresh, .access = NSD_CREATE, .bytes = (size_t)PAGES * PAGE_BYTES};
    const test_path path = scratch_path("counts");
    char defines[64], *stored;
    snprintf(defines, sizeof defines, "-DTYPE=%s -DSEEN=%s -DBYTES=%zu", type->name, type->seen,
             type->bytes);
    const nsd_job_options building = {.size = sizeof building, .build_options = defines};
    nsd_cache *cache;
    nsd_array *array;
    nsd_job *job;
    assert_ok(nsd_cache_create(device, &small, &cache));
    assert_ok(nsd_array_open(cache, path.chars, &fresh, &array));
    assert_ok(nsd_cache_create_job(cache, source, "update", &building, &job));
    assert_ok(nsd_job_set_array(job, 0, array));
    assert_ok(nsd_cache_run(cache, job, TASKS, NULL));
    nsd_job_destroy(job);
    nsd_cache_destroy(cache);
    assert_ok(nsd_read_file(path.chars, fresh.bytes, &stored, &(size_t){0}));
    for (size_t page = 0; page < NSD_COUNT_OF(expected); page++)
        for (size_t i = 0; i < 2; i++) {
            const double found = element_at(type, stored + page * PAGE_BYTES + i * type->bytes);
            assert_that(found == expected[page][i], "%s %zu of page %zu is %g", type->name, i, page,
                        found);
        }
    const char *last_page = stored + (size_t)(PAGES - 1) * PAGE_BYTES;
    assert_true(element_at(type, last_page - type->bytes) == TASKS &&
                element_at(type, last_page) == 2 * TASKS);
    free(stored);
}

static void narrow_types(void **state)
{
    static const element_type types[] = {
        {"int", "int", 4}, {"float", "float", 4}, {"half", "float", 2}};
    for (size_t i = 0; i < NSD_COUNT_OF(types); i++)
        check_type(*state, &types[i]);
}

static void a_wide_type(void **state)
{
    char extensions[16384];
    assert_int_equal(clGetDeviceInfo(nsd_device_id(*state), CL_DEVICE_EXTENSIONS, sizeof extensions,
                                     extensions, NULL),
                     CL_SUCCESS);
    skip_unless(strstr(extensions, "cl_khr_int64_base_atomics"),
                "the device has no 64-bit atomics");
    check_type(*state, &(element_type){"long", "long", 8});
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(narrow_types),
                                       cmocka_unit_test(a_wide_type)};
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
