/* The selector on real jobs. Which schedule wins depends on the machine, but the results must not.
 */
#include "host/schedule/profile.h"
#include "tests/schedule/gated.h"

enum {
    MAX_LAUNCHES_TO_SETTLE = 80
};

/* Enough for a window and for screening. */
static size_t several_waves(const nsd_device *device)
{
    return 3 * nsd_wave_of(device) + 7;
}

static void create(nsd_device *device, unsigned window_cycles, gated *test)
{
    const nsd_job_options options = {.window_cycles = window_cycles,
                                     .state_bytes = GATED_STATE_BYTES,
                                     .patience = 1,
                                     .serve = gated_open_further};
    gated_create(device, options, several_waves(device), test);
}

static const nsd_job_tuning *run_until_settled(gated *test, size_t tasks)
{
    for (int launch = 0; launch < MAX_LAUNCHES_TO_SETTLE; launch++) {
        assert_ok(nsd_job_run(test->job, tasks));
        assert_each_step_once(test, tasks);
        if (nsd_job_get_tuning(test->job)->stage == NSD_SETTLED)
            break;
    }
    assert_int_equal(nsd_job_get_tuning(test->job)->stage, NSD_SETTLED);
    return nsd_job_get_tuning(test->job);
}

static void no_work_is_lost_or_repeated_while_it_tunes(void **state)
{
    gated test, later;
    create(*state, 1, &test);
    assert_null(nsd_job_get_tuning(test.job));
    nsd_job_retune(test.job);
    const nsd_job_tuning *tuning = run_until_settled(&test, test.capacity);
    assert_true(tuning->profiles == 1 && tuning->predicted);
    assert_int_equal(tuning->window_tasks, nsd_wave_of(*state));
    assert_near(nsd_job_feature(test.job, NSD_STALL_SHARE), 1, 0);

    create(*state, 1, &later);
    assert_ok(nsd_job_run(later.job, later.capacity));
    assert_each_step_once(&later, later.capacity);
    const nsd_job_tuning *recalled = nsd_job_get_tuning(later.job);
    assert_true(recalled->stage == NSD_SETTLED && recalled->profiles == 0);
    assert_ptr_equal(recalled->leader, tuning->leader);
    gated_destroy(&test);
    gated_destroy(&later);
}

/* Task t takes 1 + t % 5 steps on one word, and its neighbours' words are on the same line. */
static void a_launch_shorter_than_the_window_gets_no_prediction(void **state)
{
    gated test;
    create(*state, UINT32_MAX, &test);
    for (int step = 0; step < GATED_MAX_STEPS; step++)
        assert_ok(gated_open_further(&test));
    nsd_job_retune(test.job);
    const nsd_job_tuning *tuning = run_until_settled(&test, 10);
    assert_true(!tuning->predicted && tuning->window_tasks == 10);
    assert_near(nsd_job_feature(test.job, NSD_STALL_SHARE), 0, 0);
    assert_near(nsd_job_feature(test.job, NSD_SPREAD), 1.41421356 / 3, 1e-6);
    assert_near(nsd_job_feature(test.job, NSD_REUSE), 11.0 / 18, 1e-9);
    assert_near(nsd_job_feature(test.job, NSD_SHARING), 1, 1e-9);
    assert_near(nsd_job_feature(test.job, NSD_SCATTER), 0, 0);
    gated_destroy(&test);
}

static void a_queue_that_records_no_times_is_tuned_by_the_clock(void **state)
{
    cl_context context = nsd_device_context(*state);
    cl_command_queue queue = clCreateCommandQueue(context, nsd_device_id(*state), 0, NULL);
    nsd_device *device;
    gated test;
    assert_ok(nsd_device_wrap(context, queue, &device));
    create(device, 1, &test);
    nsd_job_retune(test.job);
    assert_int_equal(run_until_settled(&test, test.capacity)->profiles, 1);
    gated_destroy(&test);
    nsd_device_close(device);
    clReleaseCommandQueue(queue);
}

/* Each task counts its beginnings, and goes over 8 lines of its own `passes` times. A GPU's rule
 * leaves the plain launch for such reuse, and a CPU's for one pass's scatter. */
static const char restless[] =
    "#include <nearside/schedule/step.clh>\n"
    "typedef struct { __global uint *begun; uint passes; } task_context;\n"
    "typedef struct { uint task, steps; } task_state;\n"
    "void task_begin(const task_context *c, task_state *t, uint task) {\n"
    "    c->begun[task]++;\n"
    "    *t = (task_state){task, 0};\n"
    "}\n"
    "nsd_step task_step(const task_context *c, task_state *t) {\n"
    "    return ++t->steps < 8 * c->passes ? NSD_READY : NSD_DONE;\n"
    "}\n"
    "#define NSD_TASK_ADDRESS(c, t) ((c)->begun + ((t)->task * 8 + (t)->steps % 8) * 64)\n"
    "#include <nearside/schedule/run.clh>\n"
    "__kernel void restless(__global uint *begun, uint passes, NSD_SCHEDULE) {\n"
    "    const task_context context = {begun, passes};\n"
    "    NSD_RUN_TASKS(&context);\n"
    "}\n";

static void assert_first_task_begins(nsd_device *device, bool restart, cl_uint times)
{
    const nsd_job_options options = {sizeof options, .window_cycles = 1, .restart = restart};
    const cl_uint passes = nsd_device_get_info(device)->type == NSD_DEVICE_CPU ? 1 : 32;
    const size_t tasks = several_waves(device);
    nsd_job *job;
    nsd_buffer *begun;
    assert_ok(nsd_job_create(device, restless, "restless", &options, &job));
    assert_ok(nsd_buffer_create(device, tasks * sizeof(cl_uint), &begun));
    assert_ok(nsd_job_set_buffer(job, 0, begun));
    assert_ok(nsd_job_set_arg(job, 1, sizeof passes, &passes));
    nsd_job_retune(job);
    assert_ok(nsd_job_run(job, tasks));
    assert_int_not_equal(nsd_job_get_tuning(job)->predicted->policy, NSD_PLAIN);
    cl_uint first, last;
    assert_ok(nsd_buffer_read(begun, 0, sizeof first, &first));
    assert_ok(nsd_buffer_read(begun, (tasks - 1) * sizeof last, sizeof last, &last));
    assert_true(first == times && last == 1);
    nsd_buffer_destroy(begun);
    nsd_job_destroy(job);
}

static void only_an_idempotent_kernel_restarts(void **state)
{
    assert_first_task_begins(*state, false, 1);
    assert_first_task_begins(*state, true, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_work_is_lost_or_repeated_while_it_tunes),
        cmocka_unit_test(a_launch_shorter_than_the_window_gets_no_prediction),
        cmocka_unit_test(a_queue_that_records_no_times_is_tuned_by_the_clock),
        cmocka_unit_test(only_an_idempotent_kernel_restarts),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
