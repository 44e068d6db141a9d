/* The selector's core and its file, with times that the test dictates. */
#include "host/runtime/cache_folder.h"
#include "host/runtime/device.h"
#include "host/runtime/files.h"
#include "host/tune/choices.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANDIDATES = 4
};

static const char *const names[CANDIDATES] = {"default", "two words", "third", "fourth"};

/* A time of 0 stands for a candidate that cannot run. */
typedef struct {
    double seconds[CANDIDATES];
    unsigned calls[CANDIDATES];
} stopwatch;

static nsd_status read_stopwatch(void *context, unsigned candidate, double *seconds)
{
    stopwatch *watch = context;
    watch->calls[candidate]++;
    *seconds = watch->seconds[candidate];
    NSD_REQUIRE(*seconds > 0, NSD_UNSUPPORTED, "too many registers");
    return NSD_OK;
}

static nsd_selection selection_of(const char *key, stopwatch *watch)
{
    return (nsd_selection){.size = sizeof(nsd_selection),
                           .key = key,
                           .count = CANDIDATES,
                           .names = names,
                           .time = read_stopwatch,
                           .context = watch};
}

/* Whether `key` had to be measured, where candidate 1 is the fastest. */
static bool measures(nsd_device *device, const char *key)
{
    stopwatch watch = {.seconds = {2, 1, 2, 2}};
    const nsd_selection selection = selection_of(key, &watch);
    unsigned choice;
    assert_ok(nsd_select(device, &selection, &choice));
    assert_int_equal(choice, 1);
    return watch.calls[0] > 0;
}

static void the_fastest_wins_and_the_slow_are_dropped_early(void **state)
{
    stopwatch watch = {.seconds = {1.02, 3, 1, 0}};
    nsd_selection selection = selection_of("race", &watch);
    unsigned choice;
    assert_ok(nsd_select(*state, &selection, &choice));
    assert_int_equal(choice, 2);
    assert_memory_equal(watch.calls, ((unsigned[]){5, 1, 5, 1}), sizeof watch.calls);

    selection.retune = true;
    watch.seconds[0] = 1.005;
    assert_ok(nsd_select(*state, &selection, &choice));
    assert_int_equal(choice, 0);
    watch = (stopwatch){0};
    assert_fails(nsd_select(*state, &selection, &choice), NSD_UNSUPPORTED, "too many registers");
    selection.names = (const char *const[]){"a", "b", "a", "c"};
    assert_fails(nsd_select(*state, &selection, &choice), NSD_BAD_ARGUMENT, "named 'a'");
}

static void a_choice_holds_for_its_code_device_and_driver(void **state)
{
    nsd_device *device = *state;
    assert_true(measures(device, "code"));
    assert_false(measures(device, "code"));
    assert_true(measures(device, "other code"));
    device->info.compute_units++;
    assert_true(measures(device, "code"));
    device->info.compute_units--;
    device->info.driver[0] ^= 1;
    assert_true(measures(device, "code"));
    device->info.driver[0] ^= 1;
    assert_false(measures(device, "code"));
    setenv("NEARSIDE_RETUNE", "1", 1);
    assert_true(measures(device, "code"));
    unsetenv("NEARSIDE_RETUNE");
}

static void damage_costs_only_the_lines_it_touches(void **state)
{
    char path[PATH_MAX], *text;
    size_t bytes;
    assert_true(nsd_cache_path(NSD_CHOICES_FILE, path));
    unlink(path);
    assert_true(measures(*state, "a") && measures(*state, "b") && measures(*state, "c"));
    assert_ok(nsd_read_file(path, 1000, &text, &bytes));
    strstr(text, " 1000")[1] = '7';
    assert_ok(nsd_write_file(path, text, bytes - 3));
    free(text);
    assert_true(measures(*state, "a") && !measures(*state, "b") && measures(*state, "c"));
    assert_false(measures(*state, "a") || measures(*state, "c"));

    assert_int_equal(truncate(path, 5 << 20), 0);
    assert_true(measures(*state, "d"));
    assert_false(measures(*state, "d"));
}

/* The children make no OpenCL call. */
static void concurrent_writers_lose_nothing(void **state)
{
    enum {
        WRITERS = 4,
        KEYS = 40
    };
    char key[32];
    for (int writer = 0; writer < WRITERS; writer++) {
        if (fork() != 0)
            continue;
        for (int i = writer; i < KEYS; i += WRITERS) {
            snprintf(key, sizeof key, "key %d", i);
            measures(*state, key);
        }
        _exit(0);
    }
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    for (int i = 0; i < KEYS; i++) {
        snprintf(key, sizeof key, "key %d", i);
        assert_false(measures(*state, key));
    }
}

static void without_a_cache_it_measures_each_time(void **state)
{
    setenv("NEARSIDE_CACHE", "off", 1);
    assert_true(measures(*state, "uncached"));
    assert_true(measures(*state, "uncached"));
}

int main(void)
{
    setenv("NEARSIDE_CACHE", scratch_path("cache").chars, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fastest_wins_and_the_slow_are_dropped_early),
        cmocka_unit_test(a_choice_holds_for_its_code_device_and_driver),
        cmocka_unit_test(damage_costs_only_the_lines_it_touches),
        cmocka_unit_test(concurrent_writers_lose_nothing),
        cmocka_unit_test(without_a_cache_it_measures_each_time),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
