/* The layer's scheduler, called as the layer calls it, against the launch as given. */
#include "bench/experiments/unmodified/kernels.h"
#include "bench/experiments/unmodified/unmodified.h"
#include "host/cli/output.h"
#include "host/schedule/ordinary/adaptive.h"
#include "host/schedule/ordinary/candidates.h"

#include <math.h>
#include <stdio.h>

enum {
    SERIES,
    FIRST,
    LEARNED,
    STAGES,
    GIVEN = STAGES
};

static const char *const stage_names[STAGES] = {"series", "first", "learned"};
static const char worst_name[] = "schedule/run/worst";

typedef struct {
    unmodified_case test;
    const bench_session *session;
    nsd_arguments arguments;
    nsd_code *code, *series_code;
    nsd_launch_setting settings[STAGES]; /* of a series: the one that it ended with */
    nsd_launch_setting opening;          /* the setting of the latest series' first launch */
    size_t series_launches;              /* so far */
    bench_subject subjects[STAGES + 1];
} comparison;

/* A launch that has been enqueued. */
typedef struct {
    nsd_ordinary_launch launch;
    nsd_trial trial;
} pending;

static size_t series_length(const bench_session *session)
{
    return session->quick ? UNMODIFIED_BATCH : 20 * UNMODIFIED_BATCH;
}

static nsd_ordinary_launch launch_of(const comparison *own, nsd_code *code)
{
    return (nsd_ordinary_launch){.device = own->test.test.device,
                                 .code = code,
                                 .kernel = own->test.kernel,
                                 .arguments = &own->arguments,
                                 .range = own->test.range};
}

static nsd_status run_stage(const comparison *own, unsigned stage, size_t launches)
{
    for (size_t i = 0; i < launches; i++) {
        nsd_ordinary_launch launch = launch_of(own, own->code);
        const nsd_status status = nsd_launch_ordinary(&launch, &own->settings[stage]);
        nsd_release_event(&launch.first);
        nsd_release_event(&launch.last);
        NSD_TRY(status);
    }
    return nsd_device_finish(own->test.test.device);
}

static nsd_status run_first(void *context, size_t launches)
{
    return run_stage(context, FIRST, launches);
}

static nsd_status run_learned(void *context, size_t launches)
{
    return run_stage(context, LEARNED, launches);
}

/* The scheduler knows a kernel by its hash, so with a new one it knows nothing. */
static nsd_status start_series(comparison *own)
{
    static uint64_t started;
    nsd_code_destroy(own->series_code);
    own->series_launches = 0;
    NSD_TRY(nsd_code_create(own->test.test.device, own->test.kernel, &own->series_code));
    own->series_code->hash.words[0] += ++started;
    return NSD_OK;
}

/* A setting that is refused loses its trial, and the kernel runs as given. */
static nsd_status enqueue_next(comparison *own, pending *next)
{
    nsd_launch_setting setting;
    next->launch = launch_of(own, own->series_code);
    next->trial = nsd_adaptive_choose(&next->launch, &setting);
    next->launch.wants_event = next->trial.role != NSD_UNTIMED;
    if (own->series_launches++ == 0)
        own->opening = setting;
    const nsd_status status = nsd_launch_ordinary(&next->launch, &setting);
    if (status == NSD_OK || next->launch.first)
        return status;
    nsd_adaptive_record(&next->trial, INFINITY);
    next->trial.role = NSD_UNTIMED;
    return nsd_launch_ordinary(&next->launch, &(nsd_launch_setting){0});
}

static double event_seconds(cl_event event, cl_profiling_info moment)
{
    cl_ulong nanoseconds;
    const cl_int code =
        clGetEventProfilingInfo(event, moment, sizeof nanoseconds, &nanoseconds, NULL);
    /* The clock may count from 1970, which a double cannot hold to the nanosecond. */
    return code == CL_SUCCESS ? 1e-9 * (double)(nanoseconds % (UINT64_C(1) << 52)) : NAN;
}

static void deliver(pending *done)
{
    nsd_ordinary_launch *launch = &done->launch;
    if (done->trial.role != NSD_UNTIMED)
        nsd_adaptive_record(&done->trial,
                            event_seconds(launch->last, CL_PROFILING_COMMAND_END) -
                                event_seconds(launch->first ? launch->first : launch->last,
                                              CL_PROFILING_COMMAND_START));
    nsd_release_event(&launch->first);
    nsd_release_event(&launch->last);
}

static nsd_status run_batch(comparison *own, size_t launches)
{
    pending batch[UNMODIFIED_BATCH] = {0};
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < launches && status == NSD_OK; i++)
        status = enqueue_next(own, &batch[i]);
    if (status == NSD_OK)
        status = nsd_device_finish(own->test.test.device);
    for (size_t i = 0; i < launches; i++)
        deliver(&batch[i]);
    if (batch->trial.contest)
        own->settings[SERIES] = batch->trial.contest->champion;
    return status;
}

/* Each sample pays for its own trials. The single launch that is checked continues the last. */
static nsd_status run_series(void *context, size_t launches)
{
    comparison *own = context;
    if (launches > 1)
        NSD_TRY(start_series(own));
    for (size_t done = 0; done < launches; done += UNMODIFIED_BATCH)
        NSD_TRY(run_batch(own, nsd_min(launches - done, UNMODIFIED_BATCH)));
    return NSD_OK;
}

/* One series, which is not timed, gives the first setting and the learned one. */
static nsd_status learn(comparison *own)
{
    const unmodified_case *test = &own->test;
    for (cl_uint i = 0; i < test->argument_count; i++)
        nsd_arguments_note(&own->arguments, NSD_PLAIN_ARGUMENT, i, test->arguments[i].size,
                           test->arguments[i].value);
    NSD_TRY(nsd_code_create(test->test.device, test->kernel, &own->code));
    NSD_TRY(run_series(own, series_length(own->session)));
    own->settings[FIRST] = own->opening;
    own->settings[LEARNED] = own->settings[SERIES];
    return NSD_OK;
}

static nsd_status learn_and_measure(void *context)
{
    comparison *own = context;
    bench_subject *subjects = own->subjects;
    if (!subjects[GIVEN].skipped)
        NSD_TRY(bench_admit(own->session, &subjects[GIVEN], learn(own)));
    for (unsigned stage = 0; stage < STAGES; stage++)
        subjects[stage] = subjects[GIVEN];
    subjects[SERIES].run = run_series;
    subjects[SERIES].iterations = series_length(own->session);
    subjects[FIRST].run = run_first;
    subjects[LEARNED].run = run_learned;
    return bench_measure(own->session, own->code ? own->code->name : "", subjects, STAGES + 1);
}

/* Without a kernel, the name of the mean. */
static nsd_label row_name(const unmodified_kernel *kernel, unsigned stage)
{
    nsd_label name;
    snprintf(name.chars, sizeof name.chars, "schedule/run/%s%s/%s", kernel ? "kernel/" : "mean",
             kernel ? kernel->data.name : "", stage_names[stage]);
    return name;
}

static json_t *add_row(bench_session *session, const unmodified_kernel *kernel,
                       const comparison *own, unsigned stage)
{
    const bench_subject *subject = &own->subjects[stage], *given = &own->subjects[GIVEN];
    json_t *row = bench_add_speedup(session, row_name(kernel, stage).chars, subject, given);
    json_object_update_new(
        row, json_pack("{s:s, s:s}", "kernel", kernel->data.name, "stage", stage_names[stage]));
    if (subject->skipped)
        return row;
    const nsd_label setting =
        nsd_setting_label(kernel->dimensions, own->test.group, &own->settings[stage]);
    json_object_set_new(row, "setting", json_string(setting.chars));
    json_set_figure(row, "seconds", subject->seconds, NULL);
    json_set_figure(row, "given_seconds", given->seconds, given->reason);
    return row;
}

static void tabulate(cli_table *table, const unmodified_kernel *kernel, const comparison *own)
{
    if (!table->text.length) {
        table_row(table, "%s", "");
        table_row(table, "unmodified kernel\tus as given\tgroup\tfirst\tlearned");
    }
    const size_t *group = own->test.group;
    table_row(table, "%s\t%.0f\t%s\t%s\t%s", kernel->data.name, 1e6 * own->subjects[GIVEN].seconds,
              nsd_setting_label(kernel->dimensions, group, &(nsd_launch_setting){0}).chars,
              nsd_setting_label(kernel->dimensions, group, &own->settings[FIRST]).chars,
              nsd_setting_label(kernel->dimensions, group, &own->settings[LEARNED]).chars);
}

static nsd_status compare(bench_session *session, unsigned index,
                          json_t *rows[STAGES][UNMODIFIED_KERNELS])
{
    const unmodified_kernel *kernel = unmodified_kernels[index];
    comparison own = {.session = session};
    own.subjects[GIVEN] = unmodified_subject(session, &own);
    nsd_status status =
        bench_admit(session, &own.subjects[GIVEN],
                    unmodified_create(session, session->run->device, kernel, &own.test));
    if (status == NSD_OK)
        status = bench_without_cache(learn_and_measure, &own);
    for (unsigned stage = 0; stage < STAGES && status == NSD_OK; stage++)
        rows[stage][index] = add_row(session, kernel, &own, stage);
    if (status == NSD_OK && !own.subjects[GIVEN].skipped && cli_prints_text(session->run))
        tabulate(&session->details[0], kernel, &own);
    nsd_code_destroy(own.series_code);
    nsd_code_destroy(own.code);
    nsd_arguments_clear(&own.arguments);
    unmodified_destroy(&own.test);
    return status;
}

static bool wants_kernel(const bench_session *session, const unmodified_kernel *kernel)
{
    bool wanted = bench_wants(session, worst_name);
    for (unsigned stage = 0; stage < STAGES; stage++)
        wanted |= bench_wants(session, row_name(kernel, stage).chars) ||
                  bench_wants(session, row_name(NULL, stage).chars);
    return wanted;
}

nsd_status bench_scheduled_kernels(bench_session *session)
{
    json_t *rows[STAGES][UNMODIFIED_KERNELS] = {0};
    for (unsigned i = 0; i < UNMODIFIED_KERNELS; i++)
        if (wants_kernel(session, unmodified_kernels[i]))
            NSD_TRY(compare(session, i, rows));
    for (unsigned stage = 0; stage < STAGES; stage++)
        unmodified_add_mean(session, row_name(NULL, stage).chars, rows[stage]);
    unmodified_add_worst(session, worst_name, rows[SERIES]);
    return NSD_OK;
}
