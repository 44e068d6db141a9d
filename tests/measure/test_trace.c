/* Traces, from the library and from the program. */
#include "host/measure/trace.h"
#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "tests/measure/load.h"
#include "tests/support/program.h"

#include <stdlib.h>
#include <string.h>

static json_t *trace;

static const json_t *load_events(const char *name)
{
    json_error_t error;
    json_decref(trace);
    trace = json_load_file(scratch_path(name).chars, 0, &error);
    assert_that(trace, "%s: %s", name, error.text);
    return json_object_get(trace, "traceEvents");
}

/* The first span called `name` on that track of that rank. */
static const json_t *find_span(const json_t *events, unsigned rank, const char *track,
                               const char *name)
{
    double thread = -1;
    size_t index;
    const json_t *event;
    json_array_foreach (events, index, event) {
        if (number_at(event, "pid") != rank + 1)
            continue;
        if (strcmp(text_at(event, "name"), "thread_name") == 0 &&
            strcmp(text_at(json_object_get(event, "args"), "name"), track) == 0)
            thread = number_at(event, "tid");
        if (number_at(event, "tid") == thread && strcmp(text_at(event, "name"), name) == 0)
            return event;
    }
    fail_at(__FILE__, __LINE__, "no '%s' on track '%s' of rank %u", name, track, rank);
}

static void each_queue_and_service_has_a_track(void **state)
{
    nsd_device *device = *state, *part;
    nsd_ordering aside = {0};
    assert_ok(nsd_device_open_part(device, device->id, 1, &part));
    assert_ok(nsd_device_create_queue(device, &aside.queue));
    load work = load_create(device, 100000);
    cl_uint word;

    assert_ok(nsd_trace_begin());
    const nsd_span span = nsd_span_begin("halo", "say \"hello\"");
    assert_ok(nsd_kernel_launch(device, work.kernel, 1, 1));
    assert_ok(nsd_device_finish(device));
    nsd_span_end(span);
    assert_ok(nsd_kernel_launch(part, work.kernel, 1, 1));
    nsd_device_close(part);
    assert_ok(nsd_enqueue_read(device, nsd_buffer_mem(work.output), 4, sizeof word, &word, &aside));
    clReleaseCommandQueue(aside.queue);
    assert_ok(nsd_trace_end(scratch_path("tracks.json").chars));
    load_destroy(&work);

    const json_t *events = load_events("tracks.json");
    const json_t *host = find_span(events, 0, "halo", "say ?hello?");
    const json_t *kernel = find_span(events, 0, "device", "spin");
    const json_t *copy = find_span(events, 0, "device side queue", "copy to host");
    assert_true(number_at(find_span(events, 0, "device.1", "spin"), "dur") > 0);
    assert_true(number_at(json_object_get(copy, "args"), "bytes") == sizeof word);
    /* The device's clock is carried over to the host's, give or take the enqueuing call. */
    assert_below(number_at(host, "ts") - 1000, number_at(kernel, "ts"));
    assert_below(number_at(kernel, "ts"), number_at(host, "ts") + 2 * number_at(host, "dur"));
}

static void a_long_trace_stops_at_its_limit(void **state)
{
    (void)state;
    assert_null(nsd_span_begin("service", "untraced").service);
    assert_ok(nsd_trace_begin());
    assert_fails(nsd_trace_begin(), NSD_BAD_ARGUMENT, "already");
    for (int i = 0; i < NSD_TRACE_MAX_SPANS + 7; i++)
        nsd_span_end(nsd_span_begin("service", "step"));
    nsd_text part = {0};
    uint64_t left_out;
    assert_ok(nsd_trace_end_part(0, 0, &part, &left_out));
    assert_int_equal(left_out, 7);
    assert_contains(part.chars, "\"left_out\":7");
    free(part.chars);
    assert_fails(nsd_trace_end(NULL), NSD_BAD_ARGUMENT, "no trace");
}

static void any_command_can_be_traced(void **state)
{
    (void)state;
    result_of(run_shell("$nearside devices --json --trace %s", scratch_path("any.json").chars), 0);
    assert_true(number_at(find_span(load_events("any.json"), 0, "program", "devices"), "dur") > 0);
    assert_refused(run_shell("$nearside devices --device no-such-thing --trace %s",
                             scratch_path("failed.json").chars),
                   1, "no-such-thing");
    find_span(load_events("failed.json"), 0, "program", "devices");
}

static void an_unwritable_path_fails_before_the_work(void **state)
{
    (void)state;
    const program_run *run =
        run_shell("$nearside devices --trace %s", scratch_path("missing/trace.json").chars);
    assert_refused(run, 1, "missing/trace.json");
    assert_string_equal(run->out, "");
    assert_refused(run_shell("$nearside devices --trace %s", scratch_path("").chars), 1,
                   "not a regular file");
}

static void ranks_share_one_file(void **state)
{
    (void)state;
    skip_unless(NSD_HAVE_MPI, "the build has no MPI");
    static const char bench[] = "$mpiexec -n 2 $nearside bench bandwidth --only back-to-back";
    result_of(run_shell("%s --quick --json --trace %s", bench, scratch_path("ranks.json").chars),
              0);
    const json_t *events = load_events("ranks.json");
    for (unsigned rank = 0; rank < 2; rank++)
        find_span(events, rank, "harness", "bandwidth/launch/back-to-back");
    assert_refused(run_shell("%s --trace %s", bench, scratch_path("missing/trace.json").chars), 1,
                   "missing/trace.json");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_queue_and_service_has_a_track),
        cmocka_unit_test(a_long_trace_stops_at_its_limit),
        cmocka_unit_test(any_command_can_be_traced),
        cmocka_unit_test(an_unwritable_path_fails_before_the_work),
        cmocka_unit_test(ranks_share_one_file),
    };
    const int failures = cmocka_run_group_tests(tests, open_test_device, close_test_device);
    json_decref(trace);
    return failures;
}
