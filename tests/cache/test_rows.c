/* Gathers and scatter-adds, against loops on the host. */
#include "host/runtime/buffer.h"
#include "host/runtime/device.h"
#include "host/runtime/files.h"
#include "host/runtime/system.h"
#include "tests/support/support.h"

#include <nearside/cache.h>

#include <stdlib.h>
#include <string.h>

enum {
    FILE_BYTES = 200000,
    PAGE_BYTES = 4096,
    LIST_LENGTH = 300
};

typedef struct {
    nsd_cache *cache;
    nsd_array *array;
    test_path path;
    uint8_t stored[FILE_BYTES];
} table;

typedef struct {
    nsd_element_type type;
    size_t element_bytes, row_bytes, offset;
} layout;

/* Halves from 1024 to 2047 are the integers, and their bits count up with them. */
static void set_element(nsd_element_type type, size_t bytes, uint64_t random, bool small,
                        uint8_t *to)
{
    static const uint16_t small_halves[] = {0x0000, 0x3c00, 0x4000};
    const double real = (double)(random % 100003) / 7;
    if (type == NSD_FLOAT16)
        random = small ? small_halves[random % 3] : 0x6400 + random % 100;
    memcpy(to,
           type == NSD_FLOAT32   ? (void *)&(float){(float)real}
           : type == NSD_FLOAT64 ? (void *)&real
                                 : &random,
           bytes);
}

static void add_element(const layout *shape, uint8_t *to, const uint8_t *from)
{
    union {
        uint64_t integer;
        float single;
        double wide;
    } sum = {0}, term = {0};
    memcpy(&sum, to, shape->element_bytes);
    memcpy(&term, from, shape->element_bytes);
    if (shape->type == NSD_FLOAT16)
        sum.integer += term.integer == 0x4000 ? 2 : term.integer > 0;
    else if (shape->type == NSD_FLOAT32)
        sum.single += term.single;
    else if (shape->type == NSD_FLOAT64)
        sum.wide += term.wide;
    else
        sum.integer += term.integer;
    memcpy(to, &sum, shape->element_bytes);
}

static table *open_table(nsd_device *device, nsd_cache_options options, const layout *shape)
{
    const nsd_array_options access = {
        .size = sizeof access, .access = NSD_READ_WRITE, .offset = shape->offset};
    table *t = calloc(1, sizeof *t);
    assert_that(t, "out of memory");
    memset(t->stored, 'h', shape->offset);
    for (size_t at = shape->offset; at + shape->element_bytes <= FILE_BYTES;
         at += shape->element_bytes)
        set_element(shape->type, shape->element_bytes, nsd_mix(at), false, t->stored + at);
    t->path = scratch_path("table");
    options.size = sizeof options;
    assert_ok(nsd_write_file(t->path.chars, t->stored, FILE_BYTES));
    assert_ok(nsd_cache_create(device, &options, &t->cache));
    assert_ok(nsd_array_open(t->cache, t->path.chars, &access, &t->array));
    return t;
}

static void close_table(table *t)
{
    char *found;
    size_t bytes;
    assert_ok(nsd_array_close(t->array));
    nsd_cache_destroy(t->cache);
    assert_ok(nsd_read_file(t->path.chars, FILE_BYTES, &found, &bytes));
    assert_true(bytes == FILE_BYTES && memcmp(found, t->stored, bytes) == 0);
    free(found);
    free(t);
}

/* A third of the list is five rows, among them the first and the last. */
static void draw_list(uint64_t seed, uint64_t rows, uint64_t indices[LIST_LENGTH])
{
    for (size_t i = 0; i < LIST_LENGTH; i++) {
        const uint64_t random = nsd_mix(nsd_mix(seed) + i);
        indices[i] = random % 3 ? (random >> 8) % rows : (random >> 8) % 5 * (rows - 1) / 4;
    }
}

/* Adds from one kind of memory, and gathers into the other. */
static void add_and_gather(nsd_device *device, table *t, const layout *shape, bool from_buffer)
{
    const size_t row_bytes = shape->row_bytes, bytes = LIST_LENGTH * row_bytes;
    const nsd_rows_options host = {sizeof host, row_bytes, .type = shape->type};
    const nsd_rows_options buffer = {sizeof host, row_bytes, shape->type, .offset = 3 * row_bytes};
    uint64_t indices[LIST_LENGTH];
    uint8_t *values = malloc(bytes), *model = t->stored + shape->offset;
    nsd_buffer *memory;
    assert_that(values, "out of memory");
    assert_ok(nsd_buffer_create(device, buffer.offset + bytes, &memory));
    draw_list(from_buffer, (FILE_BYTES - shape->offset) / row_bytes, indices);
    for (size_t at = 0; at < bytes; at += shape->element_bytes) {
        set_element(shape->type, shape->element_bytes, nsd_mix(~at), true, values + at);
        add_element(shape, model + indices[at / row_bytes] * row_bytes + at % row_bytes,
                    values + at);
    }
    if (from_buffer) {
        assert_ok(nsd_buffer_write(memory, buffer.offset, bytes, values));
        assert_ok(nsd_array_scatter_add_buffer(t->array, indices, LIST_LENGTH, &buffer,
                                               nsd_buffer_mem(memory)));
        assert_ok(nsd_array_gather(t->array, indices, LIST_LENGTH, &host, values));
    } else {
        assert_ok(nsd_array_scatter_add(t->array, indices, LIST_LENGTH, &host, values));
        assert_ok(nsd_array_gather_buffer(t->array, indices, LIST_LENGTH, &buffer,
                                          nsd_buffer_mem(memory)));
        assert_ok(nsd_buffer_read(memory, buffer.offset, bytes, values));
    }
    for (size_t i = 0; i < LIST_LENGTH; i++)
        assert_that(memcmp(values + i * row_bytes, model + indices[i] * row_bytes, row_bytes) == 0,
                    "row %ju of %zu bytes is wrong", (uintmax_t)indices[i], row_bytes);
    nsd_buffer_destroy(memory);
    free(values);
}

/* The last row is longer than the cache. A CPU also plays a GPU's tasks of one unit. */
static void every_type_and_alignment_matches_the_host(void **state)
{
    static const layout layouts[] = {{NSD_INT8, 1, 7, 3},       {NSD_INT16, 2, 202, 128},
                                     {NSD_INT32, 4, 12, 4100},  {NSD_FLOAT32, 4, 400, 128},
                                     {NSD_FLOAT16, 2, 192, 64}, {NSD_INT64, 8, 8, 0},
                                     {NSD_FLOAT64, 8, 800, 80}, {NSD_FLOAT32, 4, 40000, 16}};
    nsd_device *device = *state;
    const unsigned own_width = device->traits.simd_width;
    for (size_t i = 0; i < NSD_COUNT_OF(layouts); i++) {
        if (layouts[i].type == NSD_FLOAT64 && !has_fp64())
            continue;
        const nsd_cache_options options = {.bytes = (size_t)8 * PAGE_BYTES,
                                           .mode = i & 2 ? NSD_PAGING_REPLAY : NSD_PAGING_AUTO};
        table *t = open_table(device, options, &layouts[i]);
        add_and_gather(device, t, &layouts[i], false);
        if (layouts[i].row_bytes < PAGE_BYTES && own_width == 1)
            device->traits.simd_width = 32;
        add_and_gather(device, t, &layouts[i], true);
        device->traits.simd_width = own_width;
        close_table(t);
    }
}

/* The second list is the first again, of which the cache still holds a part. */
static void no_page_is_loaded_twice_in_a_call(void **state)
{
    static const layout shape = {NSD_INT8, 1, 512, 0};
    static uint8_t values[LIST_LENGTH][512];
    const nsd_rows_options rows = {sizeof rows, .row_bytes = 512};
    const size_t frames = 12;
    table *t = open_table(*state, (nsd_cache_options){.bytes = frames * PAGE_BYTES}, &shape);
    const nsd_paging_counts *counts = nsd_cache_get_info(t->cache)->pages;
    uint64_t indices[LIST_LENGTH], touched = 0;
    draw_list(1, FILE_BYTES / 512, indices);
    for (size_t i = 0; i < LIST_LENGTH; i++)
        touched |= UINT64_C(1) << indices[i] / 8;
    const uint64_t pages = (uint64_t)__builtin_popcountll(touched);
    assert_ok(nsd_array_gather(t->array, indices, LIST_LENGTH, &rows, values));
    assert_true(counts->pages_loaded == pages && counts->misses == 0);
    const uint64_t kept = counts->pages_loaded - counts->evictions;
    assert_ok(nsd_array_gather(t->array, indices, LIST_LENGTH, &rows, values));
    assert_true(kept >= frames / 2 && counts->pages_loaded == 2 * pages - kept);
    close_table(t);
}

static void mistakes_change_nothing(void **state)
{
    static const layout shape = {NSD_FLOAT32, 4, 400, 2};
    static const uint64_t indices[] = {0, 1, (uint64_t)-1};
    static float values[3][100] = {{1}};
    const nsd_rows_options bytes = {sizeof bytes, 400, .type = NSD_INT8};
    const nsd_rows_options floats = {sizeof bytes, 400, .type = NSD_FLOAT32};
    const nsd_rows_options untyped = {sizeof bytes, .row_bytes = 400};
    table *t = open_table(*state, (nsd_cache_options){.bytes = PAGE_BYTES}, &shape);
    nsd_buffer *small;
    assert_ok(nsd_buffer_create(*state, 400, &small));
    assert_fails(nsd_array_scatter_add(t->array, indices, 3, &bytes, values), NSD_BAD_ARGUMENT,
                 "entry 2 of the list is row -1");
    assert_fails(nsd_array_gather(t->array, &(uint64_t){499}, 1, &bytes, values), NSD_BAD_ARGUMENT,
                 "has 499 rows");
    assert_fails(nsd_array_scatter_add(t->array, indices, 2, &floats, values), NSD_BAD_ARGUMENT,
                 "multiples of 4");
    assert_fails(nsd_array_scatter_add(t->array, indices, 2, &untyped, values), NSD_BAD_ARGUMENT,
                 "`type`");
    assert_fails(nsd_array_gather(t->array, indices, 2, NULL, values), NSD_BAD_ARGUMENT,
                 "`row_bytes`");
    assert_fails(nsd_array_gather(t->array, indices, 2, &bytes, NULL), NSD_BAD_ARGUMENT, "NULL");
    assert_fails(nsd_array_gather_buffer(t->array, indices, 2, &bytes, nsd_buffer_mem(small)),
                 NSD_BAD_ARGUMENT, "cannot hold 2 rows");
    assert_ok(nsd_array_gather(t->array, NULL, 0, &bytes, NULL));
    nsd_buffer_destroy(small);
    assert_ok(nsd_array_close(t->array));
    assert_ok(nsd_array_open(t->cache, t->path.chars, NULL, &t->array));
    assert_fails(nsd_array_scatter_add(t->array, indices, 2, &bytes, values), NSD_BAD_ARGUMENT,
                 "read-only");
    close_table(t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_type_and_alignment_matches_the_host),
                                       cmocka_unit_test(no_page_is_loaded_twice_in_a_call),
                                       cmocka_unit_test(mistakes_change_nothing)};
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
