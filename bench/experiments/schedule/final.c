/* The selector against its baselines, over series of 100 launches that it starts knowing nothing.
 *
 * The harness's median of short samples would drop the cost of profiling, and whole series as its
 * samples are too long to cancel a machine's drift. So the contestants take turns every few
 * launches, every launch counts, and the median is taken of the series' ratios. */
#include "bench/experiments/schedule/suite.h"
#include "host/cli/progress.h"
#include "host/schedule/setting.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LAUNCHES_A_TURN = 5,
    FEWEST_SERIES = 3,
    MOST_SERIES = 9
};

/* For one kernel, beyond the fewest series. */
static const double seconds_allowed = 1;

typedef struct {
    const suite *all;
    suite_entry *entry;
    const nsd_schedule *schedules[FINALISTS];
    double seconds[FINALISTS][MOST_SERIES]; /* of a launch */
    unsigned series;
    double spent;
} final;

nsd_status suite_launch(const suite_entry *entry, const nsd_schedule *schedule, size_t launches)
{
    for (size_t i = 0; i < launches; i++)
        NSD_TRY(schedule ? nsd_job_run_as(entry->job, entry->test.tasks, schedule)
                         : nsd_job_run(entry->job, entry->test.tasks));
    return nsd_device_finish(entry->test.device);
}

static nsd_status take_turn(final *match, unsigned finalist, double *total)
{
    const nsd_comm *comm = match->all->session->run->comm;
    const double start = nsd_now();
    const nsd_status status =
        suite_launch(match->entry, match->schedules[finalist], LAUNCHES_A_TURN);
    double seconds = nsd_now() - start;
    NSD_TRY(nsd_comm_agree(comm, status));
    NSD_TRY(nsd_comm_max(comm, &seconds, 1));
    *total += seconds;
    match->spent += seconds;
    return NSD_OK;
}

/* The three fixed policies have nothing to amortise, and share one turn of each round. */
static nsd_status run_series(final *match)
{
    double totals[FINALISTS] = {0}, turns[FINALISTS] = {0};
    nsd_job_retune(match->entry->job);
    for (unsigned round = 0; round < SUITE_LAUNCHES / LAUNCHES_A_TURN; round++) {
        const unsigned order[] = {FINAL_ADAPTIVE, NSD_PLAIN, FINAL_ORACLE, NSD_LRR + round % 3};
        for (unsigned i = 0; i < NSD_COUNT_OF(order); i++) {
            const unsigned finalist = order[round % 2 ? NSD_COUNT_OF(order) - 1 - i : i];
            NSD_TRY(take_turn(match, finalist, &totals[finalist]));
            turns[finalist]++;
        }
    }
    for (unsigned i = 0; i < FINALISTS; i++)
        match->seconds[i][match->series] = totals[i] / turns[i] / LAUNCHES_A_TURN;
    match->series++;
    return NSD_OK;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the values. `spread` is about their interquartile range, over the median. */
static double median_of(double *values, unsigned count, double *spread)
{
    qsort(values, count, sizeof *values, ascending);
    const double median = (values[(count - 1) / 2] + values[count / 2]) / 2;
    *spread = (values[count - 1 - count / 4] - values[count / 4]) / median;
    return median;
}

/* Each baseline is placed by its ratio to the selector in the same series. */
static void summarise(final *match)
{
    bench_subject *finals = match->entry->finals;
    double *own = match->seconds[FINAL_ADAPTIVE], drift;
    for (unsigned i = 0; i < FINAL_ADAPTIVE; i++)
        for (unsigned series = 0; series < match->series; series++)
            match->seconds[i][series] /= own[series];
    finals[FINAL_ADAPTIVE].seconds = median_of(own, match->series, &drift);
    for (unsigned i = 0; i < FINAL_ADAPTIVE; i++)
        finals[i].seconds = finals[FINAL_ADAPTIVE].seconds *
                            median_of(match->seconds[i], match->series, &finals[i].spread);
    finals[FINAL_ADAPTIVE].spread = finals[NSD_PLAIN].spread;
    finals[FINAL_ADAPTIVE].samples = match->series;
}

/* One launch for each step that the selector takes until it has settled. */
static nsd_status check_selector(const suite_entry *entry, const nsd_comm *comm)
{
    nsd_job_retune(entry->job);
    do {
        NSD_TRY(nsd_comm_agree(comm, micro_clear(&entry->test)));
        NSD_TRY(nsd_comm_agree(comm, suite_launch(entry, NULL, 1)));
        NSD_TRY(nsd_comm_agree(comm, micro_check(&entry->test)));
    } while (nsd_job_get_tuning(entry->job)->stage != NSD_SETTLED);
    return NSD_OK;
}

/* The fixed settings were checked in the sweep. This check also compiles what the selector needs.
 */
static nsd_status enter_finalists(final *match)
{
    const suite *all = match->all;
    suite_entry *entry = match->entry;
    for (unsigned i = 0; i < FINAL_ADAPTIVE; i++) {
        const unsigned setting = i == FINAL_ORACLE ? entry->oracle : all->fixed[i];
        match->schedules[i] = &all->settings[setting];
        entry->finals[i] = entry->swept[setting];
    }
    const nsd_status status = check_selector(entry, all->session->run->comm);
    bench_subject *selector = &entry->finals[FINAL_ADAPTIVE];
    *selector = (bench_subject){.name = "adaptive",
                                .work = 1,
                                .verified = status == NSD_OK,
                                .wrong = status == NSD_BAD_DATA};
    snprintf(selector->reason, sizeof selector->reason, "%s", nsd_last_error());
    return selector->wrong ? NSD_OK : status;
}

/* Whether the selector's ratio to the oracle repeats to a percent or two. */
static bool is_steady(const final *match)
{
    double ratios[MOST_SERIES], spread;
    for (unsigned i = 0; i < match->series; i++)
        ratios[i] = match->seconds[FINAL_ORACLE][i] / match->seconds[FINAL_ADAPTIVE][i];
    median_of(ratios, match->series, &spread);
    return spread <= 0.02;
}

static bool has_enough(const final *match)
{
    if (match->series == (match->all->session->quick ? 1 : MOST_SERIES))
        return true;
    return match->series >= FEWEST_SERIES && (match->spent >= seconds_allowed || is_steady(match));
}

nsd_status suite_run_final(const suite *all, suite_entry *entry)
{
    final match = {.all = all, .entry = entry};
    NSD_TRY(enter_finalists(&match));
    const nsd_job_tuning *tuning = nsd_job_get_tuning(entry->job);
    const unsigned profiles = tuning->profiles;
    while (!has_enough(&match)) {
        cli_progress(entry->kernel->name, -1);
        NSD_TRY(run_series(&match));
    }
    entry->chosen = nsd_schedule_label(tuning->leader);
    entry->profiles = (double)(tuning->profiles - profiles) / match.series;
    summarise(&match);
    return NSD_OK;
}

const bench_subject *suite_baseline(const suite_entry *entry, unsigned finalist)
{
    const bench_subject *baseline = &entry->finals[finalist];
    for (unsigned i = 0; finalist == FINAL_ORACLE && i < FINAL_ORACLE; i++)
        if (entry->finals[i].seconds < baseline->seconds)
            baseline = &entry->finals[i];
    return baseline;
}
