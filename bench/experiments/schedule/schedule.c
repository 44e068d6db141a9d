/* First what `nearside run` does to unmodified kernels. Then the selector of task kernels against
 * fixed policies, the plain launch and an oracle. */
#include "bench/experiments/schedule/suite.h"
#include "bench/experiments/unmodified/unmodified.h"
#include "partition/comm/comm.h"

#include <stdio.h>
#include <stdlib.h>

static nsd_label kernel_row_name(const microkernel *kernel)
{
    nsd_label name;
    snprintf(name.chars, sizeof name.chars, "schedule/kernel/%s", kernel->name);
    return name;
}

/* Whether --only selects a summary row. Those need every kernel. */
static bool wants_summary(const bench_session *session)
{
    static const char *const names[] = {
        "schedule/adaptive-vs-lrr",         "schedule/adaptive-vs-plain",
        "schedule/adaptive-vs-oracle",      "schedule/adaptive-vs-best-policy",
        "schedule/worst-vs-plain",          "schedule/ordinary-vs-lrr",
        "schedule/ordinary-vs-plain",       "schedule/ordinary-vs-oracle",
        "schedule/ordinary-vs-best-policy", "schedule/rule/held-out",
        "schedule/refit/held-out",          "schedule/window/"};
    bool wanted = false;
    for (size_t i = 0; i < NSD_COUNT_OF(names); i++)
        wanted |= bench_wants(session, names[i]);
    return wanted;
}

/* A quick run is mostly compiling, so it takes one kernel of each kind unless it is told which. */
static bool wants_kernel(const bench_session *session, const microkernel *kernel)
{
    if (!wants_summary(session))
        return bench_wants(session, kernel_row_name(kernel).chars);
    return !session->quick || kernel == &micro_pointer_chase || kernel == &micro_spmv ||
           kernel == &micro_hash_probe;
}

static nsd_status set_up(const bench_session *session, suite_entry *entry)
{
    const cli_run *run = session->run;
    NSD_TRY(micro_create(run->device, entry->kernel, session->quick, &entry->test));
    return micro_create_job(&entry->test, run->comm, 0, &entry->job);
}

static void release(suite_entry *entry)
{
    nsd_job_destroy(entry->job);
    entry->job = NULL;
    micro_destroy(&entry->test);
}

static nsd_status survey(suite *all, const microkernel *kernel)
{
    suite_entry *entry = &all->entries[all->count];
    *entry = (suite_entry){.kernel = kernel};
    NSD_TRY(bench_admit(all->session, &entry->set_up, set_up(all->session, entry)));
    if (entry->set_up.skipped) {
        bench_add_row(all->session, kernel_row_name(kernel).chars, bench_microseconds,
                      &entry->set_up, NULL);
        release(entry);
        return NSD_OK;
    }
    all->count++;
    NSD_TRY(suite_sweep(all, entry));
    return suite_try_windows(all, entry);
}

static nsd_status run_suite(suite *all)
{
    const cli_run *run = all->session->run;
    nsd_device_type type = nsd_device_get_info(run->device)->type;
    NSD_TRY(nsd_comm_broadcast(run->comm, 0, &type, sizeof type));
    all->candidates = nsd_candidate_list_for(type);
    suite_list_settings(all);
    for (unsigned i = 0; i < MICROKERNELS; i++)
        if (wants_kernel(all->session, microkernels[i]))
            NSD_TRY(survey(all, microkernels[i]));
    if (all->count == 0)
        return NSD_OK;
    suite_choose_fixed_settings(all);
    for (unsigned i = 0; i < all->count; i++)
        NSD_TRY(suite_compare(all, &all->entries[i]));
    suite_add_rows(all);
    if (cli_prints_text(run))
        suite_add_tables(all);
    return NSD_OK;
}

static nsd_status run_schedule(bench_session *session)
{
    NSD_TRY(bench_scheduled_kernels(session));
    NSD_TRY(bench_layer_cost(session));
    suite *all = calloc(1, sizeof *all);
    NSD_REQUIRE_MEMORY(all);
    all->session = session;
    const nsd_status status = run_suite(all);
    for (unsigned i = 0; i < MICROKERNELS; i++)
        release(&all->entries[i]);
    free(all);
    NSD_TRY(status);
    return suite_tune_unmodified(session);
}

static const bench_plot plots[] = {
    {.title = "Unmodified kernels under nearside run's scheduler, geometric mean",
     .rows = "schedule/run/mean/",
     .y_label = "times as fast"},
    {.title = "Each unmodified kernel: over a series with its trials, at first, and once learned",
     .rows = "schedule/run/kernel/",
     .x = "kernel",
     .series = "stage",
     .y = "ratio",
     .y_label = "times as fast"},
    {.title = "An empty launch under the layer", .rows = "schedule/layer/"},
    {.title = "The selector over each baseline on ordinary task kernels, geometric mean",
     .rows = "schedule/ordinary-vs-",
     .y_label = "times as fast"},
    {.title = "The selector over each baseline, geometric mean",
     .rows = "schedule/adaptive-vs-",
     .y_label = "times as fast"},
    {.title = "The selector over the plain launch, profiling included",
     .rows = "schedule/kernel/",
     .x = "kernel",
     .y = "ratio",
     .y_label = "times as fast"},
    {.title = "Cost of the profiling window",
     .kind = BENCH_LINES,
     .rows = "schedule/window/",
     .x = "window_cycles",
     .x_label = "window, cycles",
     .y = "extra_launches",
     .y_label = "launches",
     .log_x = true},
    {0},
};

const bench_experiment schedule_experiment = {
    .name = "schedule",
    .plots = plots,
    .run = run_schedule,
    .headlines = {"schedule/run/mean/series", "schedule/run/worst", "schedule/ordinary-vs-plain",
                  "schedule/worst-vs-plain"},
    .references = {"schedule/layer/*", "schedule/*-vs-oracle", "schedule/rule/*",
                   "schedule/refit/*", "schedule/window/*"},
};
