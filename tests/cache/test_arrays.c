/* Arrays over real files, in both modes. */
#include "host/runtime/system.h"
#include "tests/cache/rig.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The array is 20 times the cache and a little more, which ends in the middle of a word. */
static void check_model(void **state, rig_plan plan, size_t operations)
{
    plan.bytes = 20 * plan.cache.bytes + 301;
    plan.array.length = plan.array.offset ? plan.bytes : 0;
    const rig *r = set_up(state, plan);
    for (uint64_t seed = plan.bytes; seed < plan.bytes + 3; seed++)
        operate_at_random(&r->with, seed, r->model, plan.bytes / sizeof *r->model, operations);
    assert_true(nsd_cache_get_info(r->cache)->pages->pages_written > 0);
    assert_ok(nsd_array_close(r->array));
    assert_files_match_model(r);
}

static void random_operations_match_a_host_array(void **state)
{
    check_model(state, (rig_plan){.cache.bytes = 256 * PAGE, .array.access = NSD_READ_WRITE}, 8000);
}

static void the_smallest_pages_in_three_stripes_match_a_host_array(void **state)
{
    const rig_plan plan = {.cache = {.bytes = 16 * PAGE, .page_bytes = 512},
                           .array = {.access = NSD_READ_WRITE, .stripe_bytes = 1536},
                           .files = 3};
    check_model(state, plan, 3000);
}

static void the_largest_pages_match_a_host_array(void **state)
{
    const rig_plan plan = {.cache = {.bytes = 4 << 20, .page_bytes = 2 << 20},
                           .array.access = NSD_CREATE};
    check_model(state, plan, 8);
}

static void a_new_array_in_four_stripes_matches_a_host_array(void **state)
{
    const rig_plan plan = {.cache.bytes = 64 * PAGE,
                           .array = {.access = NSD_CREATE, .stripe_bytes = 8 * PAGE},
                           .files = 4};
    check_model(state, plan, 1000);
}

static void an_array_in_the_middle_of_its_files_leaves_the_rest(void **state)
{
    const rig_plan plan = {
        .cache.bytes = 32 * PAGE,
        .array = {.access = NSD_READ_WRITE, .stripe_bytes = 2 * PAGE, .offset = 3 * PAGE + 132},
        .files = 2};
    check_model(state, plan, 2000);
}

static void discarding_keeps_the_bytes_before_the_array(void **state)
{
    const rig *r = set_up(state, (rig_plan){.cache.bytes = 16 * PAGE,
                                            .array = {.access = NSD_READ_WRITE, .offset = 128},
                                            .bytes = 3 * PAGE - 128});
    assert_ok(nsd_array_discard(r->array));
    memset(r->model, 0, r->plan.bytes);
    assert_ok(write_pages(r, 0, 3, 77));
    assert_ok(nsd_array_flush(r->array));
    assert_files_match_model(r);
}

static void kernels_cannot_leave_or_misalign_an_array_at_an_offset(void **state)
{
    rig *r = set_up(
        state,
        (rig_plan){.cache.bytes = 16 * PAGE, .array = {.offset = 8, .length = 40}, .bytes = 40});
    assert_fails(operate(&r->with, &(operation){.kind = OP_READ, .index = 10}, 1), NSD_BAD_ARGUMENT,
                 "has 10 elements");
    assert_fails(
        operate(&r->with, &(operation){.kind = OP_SUM_RANGE, .index = UINT64_MAX, .value = 2}, 1),
        NSD_BAD_ARGUMENT, "has 10 elements");
    assert_fails(nsd_array_prefetch(r->array, 1, 40), NSD_BAD_ARGUMENT, "which has 40");
    open_array(r, r->paths[0].chars, (nsd_array_options){.offset = 6});
    assert_fails(read_pages(r, 0, 1, 1), NSD_BAD_ARGUMENT, "a multiple of 4");
    const nsd_array_options beyond = {.size = sizeof beyond, .offset = 2 * PAGE, .length = 49};
    assert_fails(nsd_array_open(r->cache, r->paths[0].chars, &beyond, &r->array), NSD_BAD_ARGUMENT,
                 "too few");
}

static void a_range_may_fill_the_cache_but_no_more(void **state)
{
    const rig *r = set_up(state, (rig_plan){.cache = {.bytes = 1024, .page_bytes = 512},
                                            .array.access = NSD_READ_WRITE,
                                            .bytes = PAGE});
    operation adds[] = {{.kind = OP_ADD_RANGE, .index = 1, .value = RANGE_WORDS},
                        {.kind = OP_ADD_RANGE, .index = 513, .value = RANGE_WORDS},
                        {.kind = OP_ADD_RANGE, .index = 127, .value = RANGE_WORDS}};
    assert_ok(operate(&r->with, adds, 2));
    assert_fails(operate(&r->with, adds + 2, 1), NSD_DEVICE_ERROR, "needs 3 pages");
    for (uint32_t i = 0; i < RANGE_WORDS; i++) {
        r->model[1 + i] += i + 1;
        r->model[513 + i] += i + 1;
    }
    assert_ok(nsd_array_flush(r->array));
    assert_files_match_model(r);
}

static void a_run_that_only_reads_writes_nothing(void **state)
{
    static const struct timespec long_ago[2] = {{1000, 0}, {1000, 0}};
    struct stat status;
    const rig *r = set_up_small(state, 400, NSD_READ_WRITE);
    assert_int_equal(utimensat(AT_FDCWD, r->paths[0].chars, long_ago, 0), 0);
    assert_ok(read_pages(r, 0, 400, 1));
    assert_ok(nsd_array_close(r->array));
    assert_int_equal(nsd_cache_get_info(r->cache)->writes, 0);
    assert_true(stat(r->paths[0].chars, &status) == 0 && status.st_mtime == 1000);
}

static void a_last_partial_page_keeps_the_length(void **state)
{
    static const size_t lengths[] = {4, 512, PAGE - 1, PAGE + 4, 3 * PAGE + 1026};
    for (size_t i = 0; i < NSD_COUNT_OF(lengths); i++) {
        const rig *r = set_up(state, (rig_plan){.cache.bytes = 16 * PAGE,
                                                .array.access = NSD_READ_WRITE,
                                                .bytes = lengths[i]});
        assert_ok(write_pages(r, 0, nsd_divide_up(lengths[i], PAGE), 77));
        assert_ok(nsd_array_close(r->array));
        assert_files_match_model(r);
        tear_down(state);
    }
}

static void indices_pass_32_bits(void **state)
{
    const uint64_t index = (UINT64_C(1) << 32) + 5;
    const test_path path = scratch_path("sparse");
    rig *r = set_up_cache(state, (nsd_cache_options){.bytes = 1 << 20, .page_bytes = 64 << 10});
    open_array(r, path.chars, (nsd_array_options){.access = NSD_CREATE, .bytes = 4 * index + 4});
    assert_ok(operate(&r->with, &(operation){.kind = OP_WRITE, .index = index, .value = 77}, 1));
    assert_ok(nsd_array_evict(r->array));
    operation reads[] = {{.kind = OP_READ, .index = index}, {.kind = OP_READ, .index = 5}};
    assert_ok(operate(&r->with, reads, 2));
    assert_true(reads[0].answer == 77 && reads[1].answer == 0);

    uint32_t stored = 0;
    const int file = open(path.chars, O_RDONLY);
    assert_that(file >= 0, "cannot open the array");
    assert_true(pread(file, &stored, sizeof stored, (off_t)(4 * index)) > 0 && stored == 77);
    close(file);
}

static void hits_and_prefetched_pages_are_not_read_again(void **state)
{
    const rig *r = set_up_small(state, 100, NSD_READ_ONLY);
    assert_ok(nsd_array_prefetch(r->array, 20 * PAGE, 10 * PAGE));
    assert_ok(read_pages(r, 20, 10, 1));
    const nsd_cache_info *info = nsd_cache_get_info(r->cache);
    assert_true(info->bytes_read == 10 * PAGE && info->pages->misses == 0);
    assert_ok(nsd_array_evict(r->array));
    assert_ok(read_pages(r, 20, 1, 1));
    assert_int_equal(nsd_cache_get_info(r->cache)->bytes_read, 11 * PAGE);
}

static void without_read_ahead_only_the_wanted_pages_are_read(void **state)
{
    const rig *r = set_up(
        state,
        (rig_plan){.cache.bytes = 512 * PAGE, .array.no_read_ahead = 1, .bytes = 400 * PAGE});
    assert_ok(read_pages(r, 0, 50, 1));
    assert_ok(read_pages(r, 100, 100, 3));
    assert_int_equal(nsd_cache_get_info(r->cache)->bytes_read, 150 * PAGE);
}

/* Only in replay are the misses sure to reach the host together. */
static void reads_that_lie_close_together_are_merged(void **state)
{
    const rig *r = set_up(state, (rig_plan){.cache.bytes = 512 * PAGE, .bytes = 400 * PAGE});
    assert_ok(read_pages(r, 0, 100, 3));
    if (r->mode == NSD_PAGING_REPLAY && nsd_array_get_info(r->array)->direct)
        assert_in_range(nsd_cache_get_info(r->cache)->reads, 1, 10);
}

static void dense_misses_load_their_neighbours_and_sparse_ones_do_not(void **state)
{
    const rig *r = set_up(state, (rig_plan){.cache.bytes = 2048 * PAGE, .bytes = 1024 * PAGE});
    const nsd_paging_counts *counts = nsd_cache_get_info(r->cache)->pages;
    skip_unless(nsd_array_get_info(r->array)->direct, "the file is not on a disk");
    assert_ok(read_pages(r, 512, 50, 10));
    assert_int_equal(counts->pages_loaded, 50);
    assert_ok(read_pages(r, 0, 85, 3));
    assert_in_range(counts->pages_loaded, 50 + 256, 50 + 512);
}

/* Every third page fits the cache, but not with the pages between. */
static void widening_stops_where_it_would_keep_a_working_set_out(void **state)
{
    const rig *r = set_up(state, (rig_plan){.cache.bytes = 2048 * PAGE, .bytes = 4500 * PAGE});
    const nsd_paging_counts *counts = nsd_cache_get_info(r->cache)->pages;
    for (unsigned pass = 0; pass < 6; pass++)
        assert_ok(read_pages(r, 0, 1500, 3));
    const uint64_t loaded = counts->pages_loaded;
    assert_ok(read_pages(r, 0, 1500, 3));
    assert_int_equal(counts->pages_loaded, loaded);
}

static void a_discarded_array_is_written_without_being_read(void **state)
{
    const rig *r = set_up_small(state, 100, NSD_READ_WRITE);
    assert_ok(write_pages(r, 90, 1, 55));
    assert_ok(nsd_array_discard(r->array));
    const uint64_t read_before = nsd_cache_get_info(r->cache)->bytes_read;
    r->model[90 * PAGE_WORDS] = pattern_at(90 * PAGE_WORDS);
    memset(r->model, 0, 60 * PAGE);
    assert_ok(write_pages(r, 0, 60, 77));
    assert_int_equal(nsd_cache_get_info(r->cache)->bytes_read, read_before);
    assert_ok(read_pages(r, 0, 60, 1));
    assert_ok(nsd_array_flush(r->array));
    assert_files_match_model(r);
}

static void arrays_share_a_cache_which_flushes_them_at_its_end(void **state)
{
    rig *r = set_up_small(state, 50, NSD_READ_WRITE);
    nsd_array *first = r->array;
    assert_ok(write_pages(r, 0, 50, 77));
    open_array(r, scratch_path("second").chars,
               (nsd_array_options){.access = NSD_CREATE, .bytes = 5000 * PAGE});
    assert_ok(operate(&r->with, &(operation){.kind = OP_WRITE, .value = 5}, 1));
    assert_ok(nsd_job_set_array(r->with.job, 0, first));
    assert_ok(read_pages(r, 0, 50, 1));
    assert_ok(write_pages(r, 0, 5, 88));
    nsd_cache_destroy(r->cache);
    r->cache = NULL;
    assert_files_match_model(r);
}

static size_t resident_bytes(void)
{
#ifdef __SANITIZE_ADDRESS__
    /* AddressSanitizer's quarantine of freed memory would count. GCC has no header for this. */
    extern void __sanitizer_purge_allocator(void);
    __sanitizer_purge_allocator();
#endif
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_that(file, "cannot open /proc/self/statm");
    const char *second = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);
    assert_that(second, "cannot read /proc/self/statm");
    return strtoull(second, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

static void scan_zeros(rig *r, size_t pages)
{
    enum {
        PAGES_A_RUN = 4096
    };
    const test_path path = scratch_path("zeros");
    open_array(r, path.chars, (nsd_array_options){.access = NSD_CREATE, .bytes = pages * PAGE});
    assert_ok(nsd_array_close(r->array));
    open_array(r, path.chars, (nsd_array_options){0});
    for (size_t first = 0; first < pages; first += PAGES_A_RUN)
        assert_ok(read_pages(r, first, PAGES_A_RUN, 1));
}

/* The table takes 14 bytes a page. The allowance is for the allocator's huge pages. */
static void host_memory_does_not_grow_with_the_file(void **state)
{
    skip_under_thread_sanitizer();
    const size_t pages = 1 << 17, allowance = 6 << 20;
    rig *r = set_up_cache(state, (nsd_cache_options){.bytes = 1024 * PAGE, .threads = 1});
    scan_zeros(r, pages / 16);
    assert_ok(nsd_array_close(r->array));
    const size_t before = resident_bytes();
    scan_zeros(r, pages);
    assert_in_range(resident_bytes(), 0, before + 14 * pages + allowance);
    assert_true(nsd_cache_get_info(r->cache)->bytes_read >= pages * PAGE);
}

static void wrong_arguments_are_refused(void **state)
{
    const rig *r = set_up(state, (rig_plan){.cache.bytes = PAGE,
                                            .array = {.stripe_bytes = PAGE},
                                            .bytes = 3 * PAGE,
                                            .files = 2});
    const char *swapped[] = {r->paths[1].chars, r->paths[0].chars};
    const nsd_array_options writable = {.size = sizeof writable, .access = NSD_READ_WRITE};
    const nsd_array_options uneven = {.size = sizeof uneven, .stripe_bytes = 100};
    const nsd_cache_options odd = {.size = sizeof odd, .page_bytes = 3000};
    nsd_array *array;
    nsd_cache *cache;
    assert_fails(nsd_cache_create(r->device, &odd, &cache), NSD_BAD_ARGUMENT, "power of two");
    assert_fails(nsd_array_open_striped(r->cache, swapped, 2, &r->plan.array, &array), NSD_BAD_DATA,
                 "order");
    assert_fails(nsd_array_open(r->cache, swapped[0], &writable, &array), NSD_BAD_ARGUMENT,
                 "already open");
    assert_fails(nsd_array_open(r->cache, swapped[0], &uneven, &array), NSD_BAD_ARGUMENT,
                 "whole pages");
    assert_fails(nsd_array_open(r->cache, scratch_path("absent").chars, NULL, &array), NSD_IO_ERROR,
                 "No such file");
    assert_fails(nsd_array_open(r->cache, scratch_path("").chars, NULL, &array), NSD_IO_ERROR,
                 "not a regular file");
    assert_fails(nsd_array_discard(r->array), NSD_BAD_ARGUMENT, "read-only");
    assert_ok(read_pages(r, 0, 3, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(random_operations_match_a_host_array),
        TEST(the_smallest_pages_in_three_stripes_match_a_host_array),
        TEST(the_largest_pages_match_a_host_array),
        TEST(a_new_array_in_four_stripes_matches_a_host_array),
        TEST(an_array_in_the_middle_of_its_files_leaves_the_rest),
        TEST(discarding_keeps_the_bytes_before_the_array),
        TEST(kernels_cannot_leave_or_misalign_an_array_at_an_offset),
        TEST(a_range_may_fill_the_cache_but_no_more),
        TEST(a_run_that_only_reads_writes_nothing),
        TEST(a_last_partial_page_keeps_the_length),
        TEST(indices_pass_32_bits),
        TEST(hits_and_prefetched_pages_are_not_read_again),
        TEST(without_read_ahead_only_the_wanted_pages_are_read),
        TEST(reads_that_lie_close_together_are_merged),
        TEST(dense_misses_load_their_neighbours_and_sparse_ones_do_not),
        TEST(widening_stops_where_it_would_keep_a_working_set_out),
        TEST(a_discarded_array_is_written_without_being_read),
        TEST(arrays_share_a_cache_which_flushes_them_at_its_end),
        TEST(host_memory_does_not_grow_with_the_file),
        TEST(wrong_arguments_are_refused),
    };
    return run_in_both_modes(tests, NSD_COUNT_OF(tests));
}
