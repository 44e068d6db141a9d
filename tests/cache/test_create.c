/* A new array replaces its files only if it opens. */
#include "host/runtime/files.h"
#include "tests/support/support.h"

#include <nearside/cache.h>

#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAGE = 4096
};

static const char old_text[] = "a week's results";

typedef struct {
    nsd_cache *cache;
    test_path old;
} scene;

static scene set_scene(nsd_device *device)
{
    const nsd_cache_options small = {.size = sizeof small, .bytes = 1 << 20};
    scene made = {.old = scratch_path("old")};
    assert_ok(nsd_cache_create(device, &small, &made.cache));
    assert_ok(nsd_write_file(made.old.chars, old_text, sizeof old_text));
    return made;
}

static nsd_status create(const scene *s, const char *first, const char *second, uint64_t bytes)
{
    const nsd_array_options fresh = {
        .size = sizeof fresh, .access = NSD_CREATE, .bytes = bytes, .stripe_bytes = PAGE};
    nsd_array *array;
    return nsd_array_open_striped(s->cache, (const char *[]){first, second}, 2, &fresh, &array);
}

static void assert_nothing_changed(const scene *s)
{
    char *text;
    size_t bytes;
    glob_t drafts;
    assert_ok(nsd_read_file(s->old.chars, 1 << 20, &text, &bytes));
    assert_int_equal(bytes, sizeof old_text);
    assert_string_equal(text, old_text);
    free(text);
    assert_int_equal(glob(scratch_path("*.part").chars, 0, NULL, &drafts), GLOB_NOMATCH);
    nsd_cache_destroy(s->cache);
}

static void a_bad_later_stripe_spares_the_first(void **state)
{
    const scene s = set_scene(*state);
    const test_path busy = scratch_path("busy"), other = scratch_path("other");
    assert_ok(create(&s, busy.chars, other.chars, PAGE));
    assert_fails(create(&s, s.old.chars, NULL, PAGE), NSD_BAD_ARGUMENT, "stripe 1 is NULL");
    assert_fails(create(&s, s.old.chars, scratch_path("absent/b").chars, PAGE), NSD_IO_ERROR,
                 "No such file");
    assert_fails(create(&s, s.old.chars, busy.chars, PAGE), NSD_BAD_ARGUMENT, "already open");
    assert_nothing_changed(&s);
}

static void one_file_cannot_be_two_stripes(void **state)
{
    const scene s = set_scene(*state);
    const test_path link = scratch_path("link"), unborn = scratch_path("unborn");
    assert_int_equal(symlink(s.old.chars, link.chars), 0);
    assert_fails(create(&s, s.old.chars, link.chars, PAGE), NSD_BAD_ARGUMENT, "the same file");
    assert_fails(create(&s, unborn.chars, scratch_path("./unborn").chars, PAGE), NSD_BAD_ARGUMENT,
                 "the same file");
    assert_int_equal(access(unborn.chars, F_OK), -1);
    assert_nothing_changed(&s);
}

static void an_array_that_the_cache_cannot_hold_replaces_nothing(void **state)
{
    const scene s = set_scene(*state);
    const test_path a = scratch_path("a"), b = scratch_path("b"), c = scratch_path("c");
    assert_ok(create(&s, a.chars, b.chars, (uint64_t)1000 * PAGE));
    assert_fails(create(&s, s.old.chars, c.chars, (uint64_t)(INT32_MAX - 1) * PAGE),
                 NSD_BAD_ARGUMENT, "past 2^31 pages");
    assert_nothing_changed(&s);
}

static void a_forgotten_size_empties_no_file(void **state)
{
    const scene s = set_scene(*state);
    assert_fails(create(&s, scratch_path("d").chars, s.old.chars, 0), NSD_BAD_ARGUMENT,
                 "set `bytes`");
    assert_nothing_changed(&s);
}

/* The first stripe takes all of it, and leaves the second file empty. */
static void an_array_that_opens_does_replace_them(void **state)
{
    const scene s = set_scene(*state);
    const test_path first = scratch_path("first");
    struct stat status;
    assert_ok(create(&s, first.chars, s.old.chars, 100));
    assert_true(stat(first.chars, &status) == 0 && status.st_size == 100);
    assert_true(stat(s.old.chars, &status) == 0 && status.st_size == 0);
    nsd_cache_destroy(s.cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_later_stripe_spares_the_first),
        cmocka_unit_test(one_file_cannot_be_two_stripes),
        cmocka_unit_test(an_array_that_the_cache_cannot_hold_replaces_nothing),
        cmocka_unit_test(a_forgotten_size_empties_no_file),
        cmocka_unit_test(an_array_that_opens_does_replace_them),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
