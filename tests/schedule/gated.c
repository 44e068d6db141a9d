#include "tests/schedule/gated.h"

#include <stdlib.h>

/* Each step appends its number, as an octal digit, to its task's trail. */
static const char source[] =
    "#include <nearside/schedule/step.clh>\n"
    "typedef struct { __global uint *trails; uint open_steps; } task_context;\n"
    "typedef struct { uint task, steps; } task_state;\n"
    "void task_begin(const task_context *c, task_state *t, ulong task) {\n"
    "    t->task = task;\n"
    "    t->steps = 0;\n"
    "}\n"
    "nsd_step task_step(const task_context *c, task_state *t) {\n"
    "#ifdef NSD_STALLED\n"
    "    if (t->steps >= c->open_steps) return NSD_STALLED;\n"
    "#endif\n"
    "    c->trails[t->task] = c->trails[t->task] * 8 + ++t->steps;\n"
    "    return t->steps > t->task % 5 ? NSD_DONE : NSD_READY;\n"
    "}\n"
    "#define NSD_TASK_ADDRESS(c, t) ((c)->trails + (t)->task)\n"
    "#include <nearside/schedule/run.clh>\n"
    "__kernel void gated(__global uint *trails, uint open_steps, NSD_SCHEDULE) {\n"
    "    const task_context context = {trails, open_steps};\n"
    "    NSD_RUN_TASKS(&context);\n"
    "}\n";

void gated_create(nsd_device *device, nsd_job_options options, size_t capacity, gated *test)
{
    *test = (gated){.capacity = capacity};
    options.size = sizeof options;
    options.serve_context = test;
    assert_ok(nsd_job_create(device, source, "gated", &options, &test->job));
    assert_ok(nsd_buffer_create(device, capacity * sizeof(cl_uint), &test->trails));
    assert_ok(nsd_job_set_buffer(test->job, 0, test->trails));
    assert_ok(nsd_job_set_arg(test->job, 1, sizeof test->open_steps, &test->open_steps));
}

void gated_destroy(gated *test)
{
    nsd_job_destroy(test->job);
    nsd_buffer_destroy(test->trails);
}

nsd_status gated_open_further(void *test)
{
    gated *own = test;
    own->open_steps++;
    return nsd_job_set_arg(own->job, 1, sizeof own->open_steps, &own->open_steps);
}

void assert_each_step_once(gated *test, size_t count)
{
    static const cl_uint whole[GATED_MAX_STEPS] = {01, 012, 0123, 01234, 012345};
    const size_t bytes = test->capacity * sizeof(cl_uint);
    cl_uint *trails = malloc(bytes);
    assert_that(trails, "out of memory");
    assert_ok(nsd_buffer_read(test->trails, 0, bytes, trails));
    for (size_t task = 0; task < test->capacity; task++) {
        assert_that(trails[task] == (task < count ? whole[task % GATED_MAX_STEPS] : 0),
                    "task %zu of %zu took the steps %o", task, count, trails[task]);
        trails[task] = 0;
    }
    assert_ok(nsd_buffer_write(test->trails, 0, bytes, trails));
    free(trails);
}
