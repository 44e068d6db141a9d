#include "bench/experiments/runner.h"

#include <stdio.h>
#include <string.h>

#define EACH_EXPERIMENT(AS)                                                                        \
    AS(bandwidth) AS(dslash) AS(solve) AS(locality) AS(partition) AS(schedule) AS(cache) AS(managed)
#define AS_POINTER(name) &name##_experiment,
#define AS_CHOICE(name) "|" #name
#define CHOICES "all" EACH_EXPERIMENT(AS_CHOICE)

static const bench_experiment *const experiments[] = {EACH_EXPERIMENT(AS_POINTER)};

static nsd_status choose_experiments(const char *name, size_t *first, size_t *count)
{
    *first = 0;
    *count = NSD_COUNT_OF(experiments);
    if (strcmp(name, "all") == 0)
        return NSD_OK;
    for (*count = 1; *first < NSD_COUNT_OF(experiments); ++*first)
        if (strcmp(name, experiments[*first]->name) == 0)
            return NSD_OK;
    return NSD_FAIL(NSD_BAD_ARGUMENT, "unknown experiment '%s': choose one of " CHOICES, name);
}

static nsd_status run_bench(cli_run *run)
{
    size_t first, count;
    NSD_TRY(choose_experiments(run->operand_count ? run->operands[0] : "all", &first, &count));
    NSD_TRY(cli_open_device(run));
    bench_session session = {
        .run = run, .quick = cli_value(run, "quick") != NULL, .only = cli_value(run, "only")};
    json_object_set_new(json_object_get(run->document, "context"), "quick",
                        json_boolean(session.quick));
    if (cli_prints_text(run))
        printf("%s%s\n", nsd_device_get_info(run->device)->name,
               session.quick ? " (quick: small cases, whose timings mean little)" : "");
    return bench_run_experiments(&session, experiments + first, count);
}

static const cli_option options[] = {
    {"quick", NULL, "run everything small, to check that it works"},
    {"only", "TEXT", "run the cases whose names contain this"},
    BENCH_COUNTERS_OPTION,
    {0},
};

const cli_command bench_command = {
    .name = "bench",
    .summary = "Run experiments, each checked and timed beside its baseline",
    .operands = "[" CHOICES "]",
    .max_operands = 1,
    .options = options,
    .run = run_bench,
};
