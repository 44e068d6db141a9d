/* The harness, on made-up subjects. It runs alone and on several ranks, of which only the last
 * ever misbehaves. */
#include "bench/experiments/load.h"
#include "bench/experiments/runner.h"
#include "host/runtime/counters.h"
#include "host/runtime/device.h"
#include "tests/measure/mock_sysfs.h"
#include "tests/support/program.h"

#include <unistd.h>

#define PACKAGE "class/powercap/intel-rapl:0"

static cli_run run;
static bench_session session;

typedef struct {
    unsigned microseconds;
    nsd_status run_status, check_status;
    bool draws_power, was_reset;
    uint64_t iterations, latest_run;
    unsigned turns; /* how often it took over from another */
} sleeper;

static nsd_status on_last_rank(nsd_status status)
{
    const bool last = nsd_comm_rank(run.comm) + 1 == nsd_comm_size(run.comm);
    return last && status != NSD_OK ? NSD_FAIL(status, "as the test wished") : NSD_OK;
}

static nsd_status run_sleeper(void *context, size_t iterations)
{
    static uint64_t all_runs;
    sleeper *s = context;
    s->turns += s->latest_run == 0 || s->latest_run != all_runs;
    s->latest_run = ++all_runs;
    s->iterations += iterations;
    usleep((unsigned)iterations * s->microseconds);
    nsd_count(NSD_COUNT_HALO_BYTES, 10 * iterations);
    char microjoules[32];
    snprintf(microjoules, sizeof microjoules, "%ju", (uintmax_t)(2000000 * s->iterations));
    if (s->draws_power)
        mock_sysfs_write(PACKAGE, "energy_uj", microjoules);
    return on_last_rank(s->run_status);
}

static nsd_status reset_sleeper(void *context)
{
    ((sleeper *)context)->was_reset = true;
    return NSD_OK;
}

static nsd_status check_sleeper(void *context)
{
    const sleeper *s = context;
    assert_true(s->was_reset);
    return on_last_rank(s->check_status);
}

static bench_subject subject_of(sleeper *s)
{
    return (bench_subject){.name = "sleeper",
                           .context = s,
                           .run = run_sleeper,
                           .reset = reset_sleeper,
                           .check = check_sleeper,
                           .work = 1e9};
}

static int begin_session(void **state)
{
    (void)state;
    json_decref(run.document);
    run.document = json_pack("{s:{}, s:[]}", "context", "results");
    session = (bench_session){.run = &run, .quick = true, .experiment = "test"};
    return 0;
}

static bool is_null(const json_t *row, const char *key)
{
    return json_is_null(json_object_get(row, key));
}

static bool is_verified(const json_t *row)
{
    return json_is_true(json_object_get(row, "verified"));
}

static void subjects_take_turns_and_ranks_agree(void **state)
{
    (void)state;
    sleeper fast = {.microseconds = 100},
            slow = {.microseconds = 900 + 900 * nsd_comm_rank(run.comm)};
    bench_subject pair[] = {subject_of(&fast), subject_of(&slow)};
    assert_ok(bench_measure(&session, "test", pair, 2));
    assert_true(pair[0].samples >= 3 && pair[0].samples == pair[1].samples);
    assert_true(fast.turns >= 2 + pair[0].samples / 2);
    assert_below(900e-6 * nsd_comm_size(run.comm), pair[1].seconds);
    assert_true(pair[0].verified && pair[0].spread >= 0);

    double most[] = {(double)slow.iterations, pair[1].seconds};
    assert_ok(nsd_comm_max(run.comm, most, 2));
    assert_true(most[0] == (double)slow.iterations && most[1] == pair[1].seconds);
    const json_t *row = bench_add_row(&session, "test/a", bench_gigabytes, &pair[0], &pair[1]);
    assert_near(number_at(row, "halo_bytes"), 10.0 * nsd_comm_size(run.comm), 1e-9);
    assert_contains(text_at(row, "halo_bytes_source"), "nearside");
}

static void rows_say_who_won(void **state)
{
    (void)state;
    const bench_subject fast = {.work = 6e9, .seconds = 2, .spread = 0.03, .verified = true};
    const bench_subject slow = {
        .name = "slow", .work = 6e9, .seconds = 8, .spread = 0.04, .verified = true};
    const json_t *rate = bench_add_row(&session, "case/rate", bench_gigabytes, &fast, &slow);
    assert_near(number_at(rate, "value"), 3, 1e-12);
    assert_near(number_at(json_object_get(rate, "baseline"), "value"), 0.75, 1e-12);
    assert_near(number_at(rate, "ratio"), 4, 1e-12);
    assert_true(number_at(rate, "spread") == 0.03);
    assert_true(number_at(json_object_get(rate, "baseline"), "spread") == 0.04);
    const json_t *time = bench_add_row(&session, "time", bench_microseconds, &fast, &slow);
    assert_true(number_at(time, "value") == 2e6 && number_at(time, "ratio") == 4);
    assert_true(json_is_false(json_object_get(time, "higher_is_better")));
    const json_t *speedup = bench_add_speedup(&session, "speedup", &fast, &slow);
    assert_true(number_at(speedup, "value") == 4 && is_verified(speedup));
    assert_near(number_at(speedup, "spread"), 0.05, 1e-12);

    assert_true(
        is_null(bench_add_row(&session, "case/alone", bench_gigabytes, &fast, NULL), "ratio"));
}

static void what_cannot_run_is_a_row_that_says_why(void **state)
{
    (void)state;
    sleeper able = {.microseconds = 100}, refused = {0}, late = {.run_status = NSD_OUT_OF_MEMORY};
    bench_subject three[] = {subject_of(&able), subject_of(&refused), subject_of(&late)};
    assert_ok(bench_admit(&session, &three[1], on_last_rank(NSD_UNSUPPORTED)));
    assert_ok(bench_measure(&session, "test", three, 3));
    assert_int_equal(refused.iterations, 0);
    for (size_t i = 1; i < 3; i++) {
        const json_t *row = bench_add_row(&session, "test/a", bench_gigabytes, &three[i], three);
        assert_true(is_null(row, "value") && is_null(row, "ratio") && !is_verified(row));
        assert_contains(text_at(row, "reason"), "as the test wished");
    }
    const json_t *row = bench_add_row(&session, "test/b", bench_gigabytes, three, &three[1]);
    assert_true(number_at(row, "value") > 0 && is_null(row, "baseline") && is_verified(row));
    assert_contains(text_at(row, "baseline_reason"), "as the test wished");
}

static void other_failures_end_the_run(void **state)
{
    (void)state;
    sleeper broken = {.run_status = NSD_DEVICE_ERROR};
    bench_subject subject = subject_of(&broken);
    assert_fails(bench_admit(&session, &subject, on_last_rank(NSD_IO_ERROR)), NSD_IO_ERROR,
                 "wished");
    assert_fails(bench_measure(&session, "test", &subject, 1), NSD_DEVICE_ERROR, "wished");
}

static nsd_status run_with_a_wrong_baseline(bench_session *own)
{
    sleeper right = {.microseconds = 100}, wrong = {100, .check_status = NSD_BAD_DATA};
    bench_subject three[] = {subject_of(&right), subject_of(&wrong), subject_of(&right)};
    three[2].check = NULL;
    NSD_TRY(bench_measure(own, "test", three, 3));
    assert_true(is_verified(bench_add_row(own, "test/right", bench_gigabytes, &three[0], NULL)));
    assert_false(
        is_verified(bench_add_row(own, "test/unchecked", bench_gigabytes, &three[2], NULL)));
    assert_false(is_verified(bench_add_row(own, "test/wrong", bench_gigabytes, three, &three[1])));
    return NSD_OK;
}

static void a_failed_check_fails_the_command_at_the_end(void **state)
{
    (void)state;
    const bench_experiment failing = {.name = "test",
                                      .run = run_with_a_wrong_baseline,
                                      .headlines = {"test/right"},
                                      .references = {"none", "*/wrong"}};
    const bench_experiment *const twice[] = {&failing, &failing};
    assert_fails(bench_run_experiments(&session, twice, 2), NSD_BAD_DATA, "test/wrong failed");
    const json_t *rows = json_object_get(run.document, "results");
    assert_int_equal(json_array_size(rows), 6);
    for (size_t i = 0; i < 6; i++) {
        assert_int_equal(json_object_get(json_array_get(rows, i), "headline") != NULL, i % 3 == 0);
        assert_int_equal(json_object_get(json_array_get(rows, i), "yardstick") != NULL, i % 3 == 2);
    }
}

static nsd_status add_made_up_rows(bench_session *own)
{
    const bench_subject fast = {.work = 1, .seconds = 1, .spread = 0.01, .verified = true};
    const bench_subject slow = {.work = 1, .seconds = 1.3, .spread = 0.01, .verified = true};
    const bench_subject erratic = {.work = 1, .seconds = 1.3, .spread = 0.6, .verified = true};
    bench_add_row(own, "won", bench_gigabytes, &fast, &slow);
    bench_add_row(own, "lost", bench_gigabytes, &slow, &fast);
    bench_add_row(own, "noisy", bench_gigabytes, &fast, &erratic);
    bench_add_row(own, "reference", bench_gigabytes, &fast, &slow);
    bench_add_row(own, "alone", bench_gigabytes, &fast, NULL);
    return NSD_OK;
}

static void only_a_full_run_gives_verdicts(void **state)
{
    (void)state;
    const bench_experiment made_up = {
        .name = "test", .run = add_made_up_rows, .references = {"reference"}};
    const bench_experiment *const list[] = {&made_up};
    assert_ok(bench_run_experiments(&session, list, 1));
    session.quick = false;
    assert_ok(bench_run_experiments(&session, list, 1));
    for (size_t i = 0; i < 10; i++) {
        const json_t *row = json_array_get(json_object_get(run.document, "results"), i);
        if (i >= 5 && i < 8)
            assert_string_equal(text_at(row, "verdict"), text_at(row, "name"));
        else
            assert_null(json_object_get(row, "verdict"));
    }
}

/* The earlier reading is made up: it says that others have since used half of all cores' time. */
static void the_load_of_other_programs_is_recorded(void **state)
{
    (void)state;
    bench_load start = bench_read_load(&run);
    skip_unless(start.all_ticks != 0, "the system does not count the processors' ticks");
    assert_true(start.average >= 0 && start.others_ticks < start.all_ticks);
    start.all_ticks -= 1e9;
    start.others_ticks -= 5e8;
    assert_ok(bench_record_load(&run, &start));
    const json_t *context = json_object_get(run.document, "context");
    assert_near(number_at(context, "other_load") / number_at(context, "host_cores"), 0.5, 1e-3);
    assert_true(number_at(context, "load_average") >= start.average);
}

static void a_long_iteration_is_counted_and_checked_in_one_run(void **state)
{
    (void)state;
    sleeper slow = {.microseconds = 1000, .check_status = NSD_BAD_DATA};
    bench_subject subject = subject_of(&slow);
    subject.iterations = 1;
    assert_ok(bench_measure(&session, "test", &subject, 1));
    assert_int_equal(slow.iterations, 1 + subject.samples + 1);
    assert_true(subject.wrong);
    const json_t *row = bench_add_row(&session, "test/a", bench_gigabytes, &subject, NULL);
    assert_near(number_at(row, "halo_bytes"), 10.0 * nsd_comm_size(run.comm), 1e-9);
}

static void a_shared_meter_counts_once(void **state)
{
    (void)state;
    run.device->info.type = NSD_DEVICE_CPU;
    mock_sysfs_begin("sys");
    mock_rapl_zone(PACKAGE, "package-0");
    sleeper hot = {.microseconds = 1000, .draws_power = true};
    bench_subject subject = subject_of(&hot);
    subject.wants_energy = true;
    assert_ok(bench_measure(&session, "test", &subject, 1));
    const json_t *row = bench_add_row(&session, "test/quick", bench_gigabytes, &subject, NULL);
    assert_true(is_null(row, "joules") && is_null(row, "sustained_seconds"));
    assert_contains(text_at(row, "joules_reason"), "quick");

    session.quick = false;
    assert_ok(bench_measure(&session, "test", &subject, 1));
    row = bench_add_row(&session, "test/full", bench_gigabytes, &subject, NULL);
    assert_near(number_at(row, "joules"), 2, 1e-9);
    assert_true(number_at(row, "sustained_seconds") >= 1e-3);
    assert_contains(text_at(row, "joules_source"), "RAPL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(subjects_take_turns_and_ranks_agree, begin_session),
        cmocka_unit_test_setup(rows_say_who_won, begin_session),
        cmocka_unit_test_setup(what_cannot_run_is_a_row_that_says_why, begin_session),
        cmocka_unit_test_setup(other_failures_end_the_run, begin_session),
        cmocka_unit_test_setup(a_failed_check_fails_the_command_at_the_end, begin_session),
        cmocka_unit_test_setup(only_a_full_run_gives_verdicts, begin_session),
        cmocka_unit_test_setup(the_load_of_other_programs_is_recorded, begin_session),
        cmocka_unit_test_setup(a_long_iteration_is_counted_and_checked_in_one_run, begin_session),
        cmocka_unit_test_setup(a_shared_meter_counts_once, begin_session),
    };
    char *arguments[] = {"bench", "--counters=halo_bytes", NULL};
    run.command = &bench_command;
    assert_ok(cli_join_world(&run.comm));
    assert_ok(cli_read_arguments(&run, 2, arguments));
    assert_ok(nsd_device_open(NULL, &run.device));
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    json_decref(run.document);
    nsd_device_close(run.device);
    cli_leave_world(run.comm);
    return failures;
}
