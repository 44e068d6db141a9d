/* The rows of unmodified kernels: scheduled, confined, and measured by the layer. */
#include "bench/experiments/unmodified/kernels.h"
#include "bench/experiments/unmodified/unmodified.h"
#include "host/tune/choices.h"
#include "tests/shim/shim.h"
#include "tests/support/program.h"

#include <math.h>

static bool flag_at(const json_t *row, const char *key)
{
    return json_is_true(json_object_get(row, key));
}

/* Every kernel has a checked row that `format` names, and `mean` and `worst` follow from those. */
static void assert_summed_up(const program_run *run, const char *format, const char *mean,
                             const char *worst)
{
    double product = 1, least = INFINITY;
    for (unsigned i = 0; i < UNMODIFIED_KERNELS; i++) {
        char name[64];
        snprintf(name, sizeof name, format, unmodified_kernels[i]->data.name);
        const json_t *row = result_named(run, name);
        const double ratio = number_at(row, "given_seconds") / number_at(row, "seconds");
        assert_that(flag_at(row, "verified"), "%s", name);
        assert_near(number_at(row, "ratio"), ratio, 1e-6);
        product *= ratio;
        least = fmin(least, ratio);
    }
    assert_near(number_at(result_named(run, mean), "value"), pow(product, 1.0 / UNMODIFIED_KERNELS),
                1e-6);
    if (worst)
        assert_near(number_at(result_named(run, worst), "value"), least, 1e-6);
}

static void the_series_is_the_headline(void **state)
{
    (void)state;
    const program_run *run = run_shell("$nearside bench schedule --quick --json --only /run/");
    assert_summed_up(run, "schedule/run/kernel/%s/series", "schedule/run/mean/series",
                     "schedule/run/worst");
    assert_summed_up(run, "schedule/run/kernel/%s/first", "schedule/run/mean/first", NULL);
    assert_summed_up(run, "schedule/run/kernel/%s/learned", "schedule/run/mean/learned", NULL);
    assert_true(flag_at(result_named(run, "schedule/run/mean/series"), "headline"));
    assert_false(flag_at(result_named(run, "schedule/run/mean/learned"), "headline"));
}

static void the_layer_has_a_cost_or_a_reason(void **state)
{
    (void)state;
    const json_t *row =
        result_named(run_shell("$nearside bench schedule --quick --json --only layer/round"),
                     "schedule/layer/round-trip");
    if (json_is_null(json_object_get(row, "value"))) {
        assert_contains(text_at(row, "reason"), "did not load");
        skip();
    }
    assert_true(flag_at(row, "verified"));
    assert_near(number_at(row, "value"),
                number_at(json_object_get(row, "baseline"), "value") +
                    1e6 * number_at(row, "added_seconds"),
                1e-6);
}

/* The shim hides the driver's sub-devices, so the partition is made in software. */
static void confined_kernels_are_checked(void **state)
{
    cli_run run = {
        .command = &bench_command, .device = *state, .document = json_pack("{s:[]}", "results")};
    bench_session session = {.run = &run, .quick = true};
    assert_ok(bench_confined_kernels(&session));
    assert_summed_up(&(program_run){.err = "", .document = run.document},
                     "partition/confined/kernel/%s", "partition/confined/mean",
                     "partition/confined/worst");
    json_decref(run.document);
}

static void a_launch_that_lacks_a_group_fails_its_check(void **state)
{
    const bench_session session = {.quick = true};
    for (unsigned i = 0; i < UNMODIFIED_KERNELS; i++) {
        unmodified_case test = {0};
        const bench_subject subject = unmodified_subject(&session, &test);
        assert_ok(unmodified_create(&session, *state, unmodified_kernels[i], &test));
        test.range.items[0] -= nsd_max(test.range.group[0], 1);
        assert_ok(subject.run(&test, 1));
        assert_int_equal(subject.check(&test), NSD_BAD_DATA);
        unmodified_destroy(&test);
    }
}

static nsd_status remember_and_recall(void *record)
{
    const nsd_tune_hash key = {{1, 2}};
    nsd_remember_record(&key, record);
    nsd_recall_record(&key, record);
    return NSD_OK;
}

static void the_file_of_choices_is_left_alone(void **state)
{
    (void)state;
    nsd_tune_record users = {.text = "the user's"}, ours = {.text = "ours"};
    assert_ok(remember_and_recall(&users));
    assert_ok(bench_without_cache(remember_and_recall, &ours));
    assert_string_equal(ours.text, "");
    nsd_recall_record(&(nsd_tune_hash){{1, 2}}, &users);
    assert_string_equal(users.text, "the user's");
}

int main(void)
{
    shim_play((shim_limits){.no_sub_devices = true});
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_series_is_the_headline),
        cmocka_unit_test(the_layer_has_a_cost_or_a_reason),
        cmocka_unit_test(confined_kernels_are_checked),
        cmocka_unit_test(a_launch_that_lacks_a_group_fails_its_check),
        cmocka_unit_test(the_file_of_choices_is_left_alone),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
