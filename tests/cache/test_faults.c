/* Nothing is lost and nothing hangs: each fault ends the run with its error, in both modes. */
#include "host/runtime/system.h"
#include "tests/cache/mock_disk.h"
#include "tests/cache/rig.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAGES = 100
};

/* The mock sees only plain reads and writes. */
static rig *set_up_mocked(void **state, size_t frames)
{
    mock_disk = (disk_behaviour){.refuses_io_uring = true};
    return set_up(state, (rig_plan){.cache.bytes = frames * PAGE,
                                    .array.access = NSD_READ_WRITE,
                                    .bytes = PAGES * PAGE});
}

static int repair_and_tear_down(void **state)
{
    mock_disk = (disk_behaviour){0};
    return tear_down(state);
}

static void an_index_out_of_range_is_an_error(void **state)
{
    static const uint64_t indices[] = {PAGES * PAGE_WORDS, UINT64_C(1) << 62, UINT64_MAX};
    const rig *r = set_up_small(state, PAGES, NSD_READ_WRITE);
    for (size_t i = 0; i < NSD_COUNT_OF(indices); i++) {
        assert_fails(operate(&r->with, &(operation){.kind = OP_WRITE, .index = indices[i]}, 1),
                     NSD_BAD_ARGUMENT, "which has 102400 elements");
        assert_ok(read_pages(r, 0, PAGES, 1));
    }
    assert_fails(read_pages(r, 0, PAGES + 1, 1), NSD_BAD_ARGUMENT, "index 102400 of");
    assert_ok(nsd_array_close(r->array));
    assert_files_match_model(r);
}

static void an_empty_array_has_no_index(void **state)
{
    unlink(scratch_path("words-0").chars);
    assert_fails(read_pages(set_up_small(state, 0, NSD_CREATE), 0, 1, 1), NSD_BAD_ARGUMENT,
                 "has 0 elements");
}

static void a_write_to_a_read_only_array_is_an_error(void **state)
{
    static const operation_kind kinds[] = {OP_WRITE, OP_ADD, OP_COUNT_UP};
    const rig *r = set_up_small(state, PAGES, NSD_READ_ONLY);
    for (size_t i = 0; i < NSD_COUNT_OF(kinds); i++) {
        assert_fails(operate(&r->with, &(operation){.kind = kinds[i], .value = 1}, 1),
                     NSD_BAD_ARGUMENT, "read-only");
        assert_ok(read_pages(r, 0, 1, 1));
    }
    assert_ok(nsd_array_close(r->array));
    assert_files_match_model(r);
}

static void pages_stay_dirty_while_the_disk_is_full(void **state)
{
    const rig *r = set_up_mocked(state, 16);
    assert_ok(write_pages(r, 0, 7, 77));
    mock_disk.write_error = ENOSPC;
    assert_fails(read_pages(r, 50, 50, 1), NSD_IO_ERROR, "No space left");
    assert_fails(nsd_array_flush(r->array), NSD_IO_ERROR, "No space left");
    assert_fails(nsd_array_close(r->array), NSD_IO_ERROR, "stay in the cache");
    assert_ok(read_pages(r, 0, 7, 1));
    mock_disk.write_error = 0;
    assert_ok(nsd_array_close(r->array));
    assert_files_match_model(r);
}

/* With no mock: the system refuses, through io_uring, to write past the limit. */
static void pages_stay_dirty_past_a_limit_on_file_size(void **state)
{
    struct rlimit before;
    const rig *r = set_up_small(state, PAGES, NSD_READ_WRITE);
    assert_ok(write_pages(r, 47, 7, 77));
    assert_true(getrlimit(RLIMIT_FSIZE, &before) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){50 * PAGE, before.rlim_max}), 0);
    const nsd_status status = nsd_array_flush(r->array);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_fails(status, NSD_IO_ERROR, "too large");
    assert_ok(nsd_array_close(r->array));
    assert_files_match_model(r);
}

static void a_bad_block_fails_only_the_runs_that_need_it(void **state)
{
    const rig *r = set_up_mocked(state, PAGES);
    const bool direct = nsd_array_get_info(r->array)->direct;
    mock_disk.read_error = EIO;
    mock_disk.bad_offset = 41 * PAGE;
    assert_ok(read_pages(r, 0, PAGES / 2, 2));
    assert_fails(read_pages(r, 0, PAGES, 1), NSD_IO_ERROR, "Input/output error");
    assert_int_equal(nsd_array_get_info(r->array)->direct, direct);
    mock_disk.read_error = 0;
    assert_ok(read_pages(r, 0, PAGES, 1));
}

static void a_bad_block_that_is_only_read_ahead_fails_nothing(void **state)
{
    const rig *r = set_up_mocked(state, PAGES);
    mock_disk.read_error = EIO;
    mock_disk.bad_offset = 41 * PAGE;
    for (unsigned page = 0; page < 41; page++)
        assert_ok(read_pages(r, page, 1, 1));
    assert_true(nsd_cache_get_info(r->cache)->pages->pages_ahead > 0);
    assert_fails(read_pages(r, 41, 1, 1), NSD_IO_ERROR, "Input/output error");
    assert_fails(nsd_array_prefetch(r->array, 40 * PAGE, 4 * PAGE), NSD_IO_ERROR,
                 "Input/output error");
}

static void a_file_that_shrinks_is_an_error(void **state)
{
    const rig *r = set_up_small(state, PAGES, NSD_READ_WRITE);
    assert_ok(write_pages(r, 90, 1, 77));
    assert_int_equal(truncate(r->paths[0].chars, 50 * PAGE + 8), 0);
    assert_fails(read_pages(r, 50, 1, 1), NSD_IO_ERROR, "has shrunk");
    assert_fails(read_pages(r, 60, 1, 1), NSD_IO_ERROR, "has shrunk");
    assert_fails(nsd_array_flush(r->array), NSD_IO_ERROR, "has shrunk");
    assert_ok(read_pages(r, 90, 1, 1));
}

static void a_file_that_shrinks_after_a_flush_is_an_error(void **state)
{
    const rig *r = set_up_small(state, PAGES, NSD_READ_WRITE);
    assert_ok(write_pages(r, 90, 1, 77));
    assert_ok(nsd_array_evict(r->array));
    assert_int_equal(truncate(r->paths[0].chars, 50 * PAGE), 0);
    assert_fails(nsd_array_flush(r->array), NSD_IO_ERROR, "has shrunk");
}

static void an_array_that_is_closed_or_of_another_cache_is_an_error(void **state)
{
    const nsd_cache_options small = {.size = sizeof small, .bytes = PAGE};
    rig *r = set_up_small(state, PAGES, NSD_READ_ONLY);
    nsd_cache *other;
    assert_ok(read_pages(r, 0, 1, 1));
    assert_ok(nsd_cache_create(r->device, &small, &other));
    assert_fails(nsd_cache_run(other, r->with.job, 1, NULL), NSD_BAD_ARGUMENT, "another cache");
    nsd_cache_destroy(other);

    /* The new array takes the old one's place in the table. */
    assert_ok(nsd_array_close(r->array));
    assert_ok(nsd_array_open(r->cache, r->paths[0].chars, NULL, &r->array));
    assert_fails(read_pages(r, 0, 1, 1), NSD_BAD_ARGUMENT, "was closed");
}

static void a_cache_too_small_for_its_pins_is_an_error(void **state)
{
    const rig *r = set_up(state, (rig_plan){.cache.bytes = PAGE, .bytes = PAGES * PAGE});
    operation hold = {.kind = OP_HOLD_AND_READ, .value = 9 * PAGE_WORDS};
    assert_fails(operate(&r->with, &hold, 1), NSD_OUT_OF_MEMORY, "are pinned");
    assert_ok(read_pages(r, 0, 10, 1));
}

static void a_flush_ends_with_a_sync_whose_failure_lasts(void **state)
{
    const rig *r = set_up_mocked(state, 16);
    assert_ok(write_pages(r, 0, PAGES, 77));
    assert_true(mock_disk.writes_since_sync > 0);
    assert_ok(nsd_array_flush(r->array));
    assert_int_equal(mock_disk.writes_since_sync, 0);
    assert_ok(write_pages(r, 0, 1, 88));
    mock_disk.sync_error = EIO;
    assert_fails(nsd_array_flush(r->array), NSD_IO_ERROR, "may not have reached the disk");
    mock_disk.sync_error = 0;
    assert_fails(nsd_array_flush(r->array), NSD_IO_ERROR, "may not have reached the disk");
}

static void plain_io_takes_over_and_says_so(void **state)
{
    mock_disk = (disk_behaviour){.refuses_io_uring = true, .refuses_direct = true};
    const rig *r = set_up_small(state, 320, NSD_READ_WRITE);
    const nsd_array_info *info = nsd_array_get_info(r->array);
    assert_true(!info->io_uring && !info->direct && info->fallback);
    mock_disk.short_io = true;
    operate_at_random(&r->with, 1, r->model, 320 * PAGE_WORDS, 1000);
    assert_ok(nsd_array_close(r->array));
    assert_files_match_model(r);
}

/* The array is striped, and ends within a block. */
static void assert_falls_back(void **state, atomic_int *refusal, int error)
{
    const size_t bytes = 320 * PAGE + 40;
    mock_disk = (disk_behaviour){.refuses_io_uring = true};
    const rig *r =
        set_up(state, (rig_plan){.cache.bytes = 64 * PAGE,
                                 .array = {.access = NSD_READ_WRITE, .stripe_bytes = 8 * PAGE},
                                 .bytes = bytes,
                                 .files = 3});
    const nsd_array_info *info = nsd_array_get_info(r->array);
    skip_unless(info->direct, "the file system has no direct I/O");
    *refusal = error;
    operate_at_random(&r->with, 1, r->model, bytes / sizeof *r->model, 1000);
    assert_ok(nsd_array_flush(r->array));
    assert_true(!info->direct && strstr(info->fallback, "O_DIRECT"));
    assert_files_match_model(r);
}

static void plain_io_takes_over_after_a_refused_direct_read(void **state)
{
    assert_falls_back(state, &mock_disk.direct_read_error, EINVAL);
}

static void plain_io_takes_over_after_a_refused_direct_write(void **state)
{
    assert_falls_back(state, &mock_disk.direct_write_error, EOPNOTSUPP);
}

/* The OpenCL loader may truncate its variables in place, and a child would then miss a device. */
static char *first_environment[1024];

static void keep_environment(void)
{
    for (size_t i = 0; environ[i] && i + 1 < NSD_COUNT_OF(first_environment); i++)
        first_environment[i] = strdup(environ[i]);
}

/* In a process of its own. The later write is left in the cache. */
static void write_flush_and_die(nsd_paging_mode mode, const char *path)
{
    rig own = {.mode = mode, .model = pattern_of(PAGES * PAGE)};
    assert_ok(nsd_device_open(NULL, &own.device));
    set_up_cache(&(void *){&own}, (nsd_cache_options){.bytes = 16 * PAGE});
    open_array(&own, path, (nsd_array_options){.access = NSD_READ_WRITE});
    assert_ok(write_pages(&own, 0, PAGES, 77));
    assert_ok(nsd_array_flush(own.array));
    assert_ok(write_pages(&own, 0, 1, 88));
    kill(getpid(), SIGKILL);
}

static void what_was_flushed_survives_kill_9(void **state)
{
    rig *r = set_up_small(state, PAGES, NSD_READ_ONLY);
    char *arguments[] = {"/proc/self/exe", (char *)nsd_paging_mode_name(r->mode), r->paths[0].chars,
                         NULL};
    pid_t child;
    int status = 0;
    assert_int_equal(posix_spawn(&child, arguments[0], NULL, NULL, arguments, first_environment),
                     0);
    assert_true(waitpid(child, &status, 0) == child && WIFSIGNALED(status) &&
                WTERMSIG(status) == SIGKILL);
    for (size_t page = 0; page < PAGES; page++)
        r->model[page * PAGE_WORDS] = 77;
    assert_files_match_model(r);
}

#define FAULT(name) cmocka_unit_test_setup_teardown(name, use_rig, repair_and_tear_down)

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        FAULT(an_index_out_of_range_is_an_error),
        FAULT(an_empty_array_has_no_index),
        FAULT(a_write_to_a_read_only_array_is_an_error),
        FAULT(pages_stay_dirty_while_the_disk_is_full),
        FAULT(pages_stay_dirty_past_a_limit_on_file_size),
        FAULT(a_bad_block_fails_only_the_runs_that_need_it),
        FAULT(a_bad_block_that_is_only_read_ahead_fails_nothing),
        FAULT(a_file_that_shrinks_is_an_error),
        FAULT(a_file_that_shrinks_after_a_flush_is_an_error),
        FAULT(an_array_that_is_closed_or_of_another_cache_is_an_error),
        FAULT(a_cache_too_small_for_its_pins_is_an_error),
        FAULT(a_flush_ends_with_a_sync_whose_failure_lasts),
        FAULT(plain_io_takes_over_and_says_so),
        FAULT(plain_io_takes_over_after_a_refused_direct_read),
        FAULT(plain_io_takes_over_after_a_refused_direct_write),
        FAULT(what_was_flushed_survives_kill_9),
    };
    keep_environment();
    if (count == 3)
        write_flush_and_die(strcmp(arguments[1], "live") == 0 ? NSD_PAGING_LIVE : NSD_PAGING_REPLAY,
                            arguments[2]);
    return run_in_both_modes(tests, NSD_COUNT_OF(tests));
}
