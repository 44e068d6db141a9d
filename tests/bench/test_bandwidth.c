/* The bandwidth experiment, and `nearside bench` as a user meets it. */
#include "bench/experiments/gemm.h"
#include "bench/experiments/stream.h"
#include "bench/experiments/transfer.h"
#include "host/runtime/device.h"
#include "tests/support/program.h"

static void every_case_is_checked_beside_a_baseline(void **state)
{
    (void)state;
    const program_run *run = run_shell("$nearside bench bandwidth --quick --json");
    for (size_t i = 0; i < 10; i++) {
        const json_t *row = result_of(run, i);
        assert_string_equal(text_at(row, "experiment"), "bandwidth");
        assert_true(number_at(row, "value") > 0 && number_at(row, "spread") >= 0);
        if (row != result_named(run, "bandwidth/gemm"))
            assert_true(number_at(json_object_get(row, "baseline"), "value") > 0);
        assert_true(json_is_true(json_object_get(row, "verified")));
        const bool counted = json_is_number(json_object_get(row, "cycles"));
        assert_true(*text_at(row, counted ? "cycles_source" : "cycles_reason"));
    }
    assert_string_equal(text_at(result_named(run, "bandwidth/copy"), "unit"), "GB/s");
    const json_t *gemm = result_named(run, "bandwidth/gemm");
    assert_near(number_at(gemm, "gflops") / number_at(gemm, "value"), 1, 1e-12);
    const json_t *clblast = result_named(run, "bandwidth/gemm/clblast");
    assert_true(number_at(gemm, "value") >= number_at(clblast, "value"));
    assert_true(number_at(gemm, "value") >=
                number_at(json_object_get(clblast, "baseline"), "value"));
    const json_t *plot = json_array_get(json_object_get(run->document, "plots"), 0);
    assert_string_equal(text_at(plot, "rows"), "bandwidth/");
    assert_true(number_at(json_object_get(run->document, "context"), "host_cores") >= 1);
}

static void the_table_shows_the_chosen_cases_and_counters(void **state)
{
    (void)state;
    const program_run *run = run_shell("$nearside bench bandwidth --quick --only to-host "
                                       "--counters bytes_to_host");
    assert_int_equal(run->status, 0);
    assert_contains(run->out, "bandwidth/transfer/to-host");
    assert_contains(run->out, "2.097e+06 an iteration");
    assert_string_equal(run->err, "");
}

static void wrong_usage_is_explained(void **state)
{
    (void)state;
    assert_refused(run_shell("$nearside bench bandwith"), 2, "bandwidth");
    assert_refused(run_shell("$nearside bench bandwidth --only nothing"), 2, "'nothing'");
    assert_refused(run_shell("$nearside bench --counters cycles,cach_misses"), 2, "'cach_misses'");
}

static void assert_check_needs_the_run(bench_subject *subject)
{
    assert_that(!subject->skipped, "%s", subject->reason);
    assert_ok(subject->reset(subject->context));
    assert_ok(subject->run(subject->context, 1));
    assert_ok(subject->check(subject->context));
    assert_ok(subject->reset(subject->context));
    assert_int_equal(subject->check(subject->context), NSD_BAD_DATA);
    bench_release(subject, 1);
}

static void both_shapes_of_kernel_pass_checks_that_can_fail(void **state)
{
    cli_run run = {.device = *state};
    const bench_session session = {.run = &run, .quick = true};
    bench_subject subject;
    for (nsd_device_type type = NSD_DEVICE_CPU; type <= NSD_DEVICE_GPU; type++) {
        run.device->info.type = type;
        for (stream_kind kind = STREAM_COPY; kind <= STREAM_AXPY; kind++) {
            assert_ok(bench_stream_subject(&session, kind, &subject));
            assert_check_needs_the_run(&subject);
        }
        assert_ok(bench_gemm_subject(&session, session.run->device, true, &subject));
        assert_check_needs_the_run(&subject);
    }
    for (unsigned to_host = 0; to_host < 2; to_host++) {
        assert_ok(bench_transfer_subject(&session, false, to_host, &subject));
        assert_check_needs_the_run(&subject);
    }
}

static void too_little_memory_skips_a_case(void **state)
{
    cli_run run = {.device = *state};
    const bench_session session = {.run = &run};
    bench_subject subject;
    run.device->info.memory_bytes = 1 << 20;
    assert_ok(bench_stream_subject(&session, STREAM_COPY, &subject));
    assert_true(subject.skipped);
    assert_contains(subject.reason, "needs 2");
    bench_release(&subject, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_case_is_checked_beside_a_baseline),
        cmocka_unit_test(the_table_shows_the_chosen_cases_and_counters),
        cmocka_unit_test(wrong_usage_is_explained),
        cmocka_unit_test(both_shapes_of_kernel_pass_checks_that_can_fail),
        cmocka_unit_test(too_little_memory_skips_a_case),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
