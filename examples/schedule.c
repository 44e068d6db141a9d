/* Schedules a kernel of your own: binary searches, whose steps each wait for one load. */
#include <nearside/schedule.h>

#include <stdio.h>
#include <stdlib.h>

static const char source[] =
    "#include <nearside/schedule/step.clh>\n"
    "typedef struct { const __global uint *sorted; __global uint *places; uint n; } task_context;\n"
    "typedef struct { uint task, key, low, span; } task_state;\n"
    "\n"
    "void task_begin(const task_context *in, task_state *t, uint task) {\n"
    "    *t = (task_state){task, task * 2654435761u % (3 * in->n), 0, in->n / 2};\n"
    "}\n"
    "nsd_step task_step(const task_context *in, task_state *t) {\n"
    "    t->low += in->sorted[t->low + t->span] <= t->key ? t->span : 0;\n"
    "    return (t->span /= 2) ? NSD_READY : NSD_DONE;\n"
    "}\n"
    "#define NSD_TASK_END(in, t) ((in)->places[(t)->task] = (t)->low)\n"
    "#define NSD_TASK_ADDRESS(in, t) ((in)->sorted + (t)->low + (t)->span)\n"
    "#include <nearside/schedule/run.clh>\n"
    "\n"
    "__kernel void search(const __global uint *sorted, __global uint *places, uint n,\n"
    "                     NSD_SCHEDULE) {\n"
    "    const task_context context = {sorted, places, n};\n"
    "    NSD_RUN_TASKS(&context);\n"
    "}\n";

static void check(nsd_status status)
{
    if (status != NSD_OK) {
        fprintf(stderr, "%s\n", nsd_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    static cl_uint numbers[1 << 22];
    const cl_uint n = sizeof numbers / sizeof *numbers, searches = 1 << 16;
    for (cl_uint i = 0; i < n; i++)
        numbers[i] = 3 * i;

    nsd_device *device;
    nsd_buffer *sorted, *places;
    nsd_job *job;
    check(nsd_device_open(NULL, &device));
    check(nsd_buffer_create(device, sizeof numbers, &sorted));
    check(nsd_buffer_create(device, searches * sizeof(cl_uint), &places));
    check(nsd_buffer_write(sorted, 0, sizeof numbers, numbers));
    check(nsd_job_create(device, source, "search", NULL, &job));
    check(nsd_job_set_buffer(job, 0, sorted));
    check(nsd_job_set_buffer(job, 1, places));
    check(nsd_job_set_arg(job, 2, sizeof n, &n));
    for (int launch = 0; launch < 40; launch++)
        check(nsd_job_run(job, searches));

    cl_uint wrong = 0;
    check(nsd_buffer_read(places, 0, searches * sizeof(cl_uint), numbers));
    for (cl_uint task = 0; task < searches; task++)
        wrong += numbers[task] != task * 2654435761U % (3 * n) / 3;
    const nsd_job_tuning *tuning = nsd_job_get_tuning(job);
    printf("%u wrong; policy %s with %u slots, %s\n", wrong,
           nsd_policy_name(tuning->leader->policy), tuning->leader->slots,
           tuning->profiles ? "just measured" : "remembered");

    nsd_job_destroy(job);
    nsd_buffer_destroy(sorted);
    nsd_buffer_destroy(places);
    nsd_device_close(device);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
