/* Tuning over successive launches, on a made-up kernel whose times the test dictates. */
#include "host/tune/tuner.h"
#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>

enum {
    CANDIDATES = 6,
    PLAIN = 0,
    WAVE = 100,
    TASKS = 8000
};

typedef struct {
    nsd_tuner tuner;
    double cost[CANDIDATES]; /* of a task */
    unsigned prediction;     /* CANDIDATES for a kernel that is shorter than the window */
    unsigned profiles;
    uint64_t done, tasks_under[CANDIDATES];
    double spent;
} mock_kernel;

static nsd_status mock_run(void *context, unsigned candidate, uint64_t end, nsd_stopwatch *watch)
{
    mock_kernel *kernel = context;
    assert_true(end >= kernel->done);
    const double seconds = (double)(end - kernel->done) * kernel->cost[candidate];
    if (watch)
        watch->seconds = seconds;
    kernel->spent += seconds;
    kernel->tasks_under[candidate] += end - kernel->done;
    kernel->done = end;
    return NSD_OK;
}

static nsd_status mock_profile(void *context, unsigned *predicted)
{
    mock_kernel *kernel = context;
    kernel->profiles++;
    *predicted = kernel->prediction;
    return mock_run(context, PLAIN, WAVE, NULL);
}

static void attach(mock_kernel *kernel, const char *code)
{
    static const char *const names[CANDIDATES] = {"plain", "b", "c", "d", "e", "f"};
    kernel->tuner = (nsd_tuner){.key = {.names = names, .count = CANDIDATES},
                                .wave = WAVE,
                                .context = kernel,
                                .run = mock_run,
                                .profile = mock_profile};
    nsd_tune_hash_add(&kernel->tuner.key.hash, code);
}

/* Returns the choice, which must be settled by then. */
static unsigned launch(mock_kernel *kernel, uint64_t tasks, unsigned times)
{
    while (times-- > 0) {
        kernel->done = 0;
        assert_ok(nsd_tuner_launch(&kernel->tuner, tasks));
        assert_int_equal(kernel->done, tasks);
    }
    assert_int_equal(nsd_tuner_stage(&kernel->tuner), NSD_SETTLED);
    return nsd_tuner_leader(&kernel->tuner);
}

static void a_right_prediction_is_confirmed_cheaply(void **state)
{
    (void)state;
    mock_kernel kernel = {.cost = {5, 4, 3, 1.6, 1, 1.6}, .prediction = 4};
    attach(&kernel, "right");
    assert_int_equal(launch(&kernel, TASKS, 100), 4);
    assert_true(kernel.tasks_under[1] == 0 && kernel.tasks_under[2] == 0);
    assert_in_range(kernel.tasks_under[PLAIN], WAVE + 1, TASKS / 4);
    assert_below(kernel.spent, 1.01 * 100 * TASKS);
    nsd_tuner_clear(&kernel.tuner);
}

static void a_wrong_prediction_is_corrected(void **state)
{
    (void)state;
    mock_kernel near = {.cost = {3, 2, 1, 1.2, 1.5, 2}, .prediction = 4};
    attach(&near, "two candidates off");
    assert_int_equal(launch(&near, TASKS, 30), 2);
    mock_kernel far = {.cost = {1, 1.1, 3, 3, 2, 3}, .prediction = 4};
    attach(&far, "worse than plain");
    assert_int_equal(launch(&far, TASKS, 30), PLAIN);
    nsd_tuner_clear(&near.tuner);
    nsd_tuner_clear(&far.tuner);
}

static void a_short_kernel_tries_every_candidate(void **state)
{
    (void)state;
    mock_kernel kernel = {.cost = {2, 3, 4, 3, 4, 1}, .prediction = CANDIDATES};
    attach(&kernel, "short");
    assert_int_equal(launch(&kernel, WAVE, 20), 5);
    for (unsigned candidate = 0; candidate < CANDIDATES; candidate++)
        assert_true(kernel.tasks_under[candidate] >= WAVE);
    nsd_tuner_clear(&kernel.tuner);
}

static void a_choice_is_kept_for_each_size_and_for_later_processes(void **state)
{
    (void)state;
    mock_kernel kernel = {.cost = {3, 2, 1, 2, 3, 4}, .prediction = 2}, later = kernel;
    attach(&kernel, "sizes");
    launch(&kernel, TASKS, 20);
    launch(&kernel, TASKS - 1000, 1);
    assert_int_equal(kernel.profiles, 1);
    launch(&kernel, 4 * TASKS, 20);
    launch(&kernel, TASKS, 1);
    assert_int_equal(kernel.profiles, 2);

    attach(&later, "sizes");
    assert_int_equal(launch(&later, TASKS, 100), 2);
    assert_true(later.profiles == 0 && later.tasks_under[2] == 100 * (uint64_t)TASKS);
    nsd_tuner_clear(&kernel.tuner);
    nsd_tuner_clear(&later.tuner);
}

static void a_new_phase_is_profiled_and_a_hiccup_is_not(void **state)
{
    (void)state;
    mock_kernel kernel = {.cost = {3, 2, 1, 2, 3, 4}, .prediction = 2};
    attach(&kernel, "phases");
    launch(&kernel, TASKS, 20);
    for (int hiccup = 0; hiccup < 20; hiccup++) {
        kernel.cost[2] = 9;
        launch(&kernel, TASKS, 2);
        kernel.cost[2] = 1;
        launch(&kernel, TASKS, 23);
    }
    assert_int_equal(kernel.profiles, 1);

    memcpy(kernel.cost, (double[CANDIDATES]){6, 6, 6, 5, 4, 2}, sizeof kernel.cost);
    kernel.prediction = 4;
    assert_int_equal(launch(&kernel, TASKS, 80), 5);
    assert_int_equal(kernel.profiles, 2);
    nsd_tuner_clear(&kernel.tuner);
}

int main(void)
{
    setenv("NEARSIDE_CACHE", scratch_path("cache").chars, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_right_prediction_is_confirmed_cheaply),
        cmocka_unit_test(a_wrong_prediction_is_corrected),
        cmocka_unit_test(a_short_kernel_tries_every_candidate),
        cmocka_unit_test(a_choice_is_kept_for_each_size_and_for_later_processes),
        cmocka_unit_test(a_new_phase_is_profiled_and_a_hiccup_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
