/* Records the order of steps, and holds it against each policy's definition. */
#include "tests/support/support.h"

#include <nearside/schedule.h>

#include <string.h>

/* A task follows its script: 'r' is a step that advances, 's' one that stalls, and 'd' the last.
 * The log gets the task's letter, in upper case where it stalled. */
static const char source[] =
    "#include <nearside/schedule/step.clh>\n"
    "typedef struct { const __global char *scripts; __global char *log; __global uint *length; }\n"
    "    task_context;\n"
    "typedef struct { uint task, at; } task_state;\n"
    "void task_begin(const task_context *c, task_state *t, ulong task) {\n"
    "    t->task = task;\n"
    "    t->at = 0;\n"
    "}\n"
    "nsd_step task_step(const task_context *c, task_state *t) {\n"
    "    const char does = c->scripts[8 * t->task + t->at++];\n"
    "    c->log[atomic_inc(c->length)] = (does == 's' ? 'A' : 'a') + t->task;\n"
    "#ifdef NSD_STALLED\n"
    "    if (does == 's') return NSD_STALLED;\n"
    "#endif\n"
    "    return does == 'r' ? NSD_READY : NSD_DONE;\n"
    "}\n"
    "#include <nearside/schedule/run.clh>\n"
    "__kernel void follow(const __global char *scripts, __global char *log,\n"
    "                     __global uint *length, NSD_SCHEDULE) {\n"
    "    const task_context context = {scripts, log, length};\n"
    "    NSD_RUN_TASKS(&context);\n"
    "}\n";

enum {
    TASKS = 6
};

typedef char script[8];

static const script smooth[TASKS] = {"rrd", "rd", "rrd", "d", "rd", "rd"};
static const script stalling[TASKS] = {"rssrd", "rsrsd", "srrd", "rssd", "rd", "sd"};

/* One work-item gets all the tasks, so the log is one scheduler's order. */
static void assert_order(nsd_device *device, const script *scripts, nsd_policy policy,
                         const char *expected)
{
    const nsd_job_options options = {.size = sizeof(nsd_job_options),
                                     .state_bytes = scripts == stalling ? 8 : 0};
    const nsd_schedule schedule = {.size = sizeof(nsd_schedule),
                                   .policy = policy,
                                   .slots = 4,
                                   .active = 2,
                                   .group_size = 1,
                                   .batch = TASKS};
    char log[64];
    nsd_job *job;
    nsd_buffer *buffers[3];
    assert_ok(nsd_job_create(device, source, "follow", &options, &job));
    for (unsigned i = 0; i < NSD_COUNT_OF(buffers); i++) {
        assert_ok(nsd_buffer_create(device, sizeof log, &buffers[i]));
        assert_ok(nsd_job_set_buffer(job, i, buffers[i]));
    }
    assert_ok(nsd_buffer_write(buffers[0], 0, TASKS * sizeof(script), scripts));
    assert_ok(nsd_job_run_as(job, TASKS, &schedule));
    assert_ok(nsd_buffer_read(buffers[1], 0, sizeof log, log));
    nsd_job_destroy(job);
    for (unsigned i = 0; i < NSD_COUNT_OF(buffers); i++)
        nsd_buffer_destroy(buffers[i]);

    char wanted[sizeof log] = "";
    for (size_t length = 0; *expected; expected++)
        if (*expected != ' ')
            wanted[length++] = *expected;
    assert_string_equal(log, wanted);
}

/* A word is a round. New tasks take the slots of those that ended. */
static void lrr_gives_every_held_task_a_turn(void **state)
{
    assert_order(*state, smooth, NSD_LRR, "abcd abce afce f");
    assert_order(*state, stalling, NSD_LRR, "abCd ABcD AbcD aBcd abeF ef");
}

/* A word is a task's run. `b` goes on although `a` is ready after its second stall; when `b`
 * stalls, `a` is the oldest. `c` ends before the younger `e` begins. */
static void gto_runs_one_task_then_the_oldest_ready(void **state)
{
    assert_order(*state, smooth, NSD_GTO, "aaa bb ccc d ee ff");
    assert_order(*state, stalling, NSD_GTO, "aA bB A bB aa b C dD ccc D ee d F f");
}

/* A word is a round. The first team yields after "AB", and the second when it has no tasks left. */
static void two_level_changes_team_only_when_all_have_stalled(void **state)
{
    assert_order(*state, smooth, NSD_TWO_LEVEL, "ab ab ac dc ec ef f");
    assert_order(*state, stalling, NSD_TWO_LEVEL, "ab AB Cd cD cD cd eF ef Ab aB ab");
}

static void wrong_requests_are_refused(void **state)
{
    nsd_job *job;
    assert_fails(nsd_job_create(*state, "__kernel void k(int a) {}", "k", NULL, &job),
                 NSD_BAD_ARGUMENT, "must end with NSD_SCHEDULE");
    const nsd_job_options tight = {.size = sizeof(nsd_job_options), .state_bytes = 4};
    assert_fails(nsd_job_create(*state, source, "follow", &tight, &job), NSD_DEVICE_ERROR,
                 "state_bytes_is_too_small");

    assert_ok(nsd_job_create(*state, source, "follow", NULL, &job));
    assert_fails(nsd_job_set_buffer(job, 3, NULL), NSD_BAD_ARGUMENT, "no argument 3");
    assert_fails(nsd_job_run_as(job, 1, NULL), NSD_BAD_ARGUMENT, "argument 0 of 'follow'");
    nsd_schedule schedule = {.size = sizeof(nsd_schedule), .policy = NSD_TWO_LEVEL, .active = 3};
    assert_fails(nsd_job_run_as(job, 1, &schedule), NSD_BAD_ARGUMENT, "teams of 3");
    schedule.slots = 66;
    assert_fails(nsd_job_run_as(job, 1, &schedule), NSD_BAD_ARGUMENT, "up to 64");
    assert_ok(nsd_job_run_as(job, 0, NULL));
    nsd_job_destroy(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lrr_gives_every_held_task_a_turn),
        cmocka_unit_test(gto_runs_one_task_then_the_oldest_ready),
        cmocka_unit_test(two_level_changes_team_only_when_all_have_stalled),
        cmocka_unit_test(wrong_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
