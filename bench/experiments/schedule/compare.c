/* The selector against its baselines, over series of 100 launches that each start untuned.
 *
 * The harness's median of short samples would drop the cost of profiling, and whole series are too
 * long as samples to cancel a machine's drift. So the variants alternate every few launches, every
 * launch counts, and the result is the median of the series' ratios. */
#include "bench/experiments/schedule/suite.h"
#include "host/cli/progress.h"
#include "host/schedule/setting.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LAUNCHES_A_TURN = 5,
    MIN_SERIES = 3,
    MAX_SERIES = 9
};

/* After MIN_SERIES, no further series starts once a kernel has taken this long. */
static const double seconds_allowed = 1;

typedef struct {
    const suite *all;
    suite_entry *entry;
    const nsd_schedule *schedules[VARIANTS];
    double seconds[VARIANTS][MAX_SERIES]; /* of a launch */
    unsigned series;
    double spent;
} comparison;

nsd_status suite_launch(const suite_entry *entry, const nsd_schedule *schedule, size_t launches)
{
    for (size_t i = 0; i < launches; i++)
        NSD_TRY(schedule ? nsd_job_run_as(entry->job, entry->test.tasks, schedule)
                         : nsd_job_run(entry->job, entry->test.tasks));
    return nsd_device_finish(entry->test.device);
}

static nsd_status take_turn(comparison *own, unsigned variant, double *total)
{
    const nsd_comm *comm = own->all->session->run->comm;
    const double start = nsd_now();
    const nsd_status status = suite_launch(own->entry, own->schedules[variant], LAUNCHES_A_TURN);
    double seconds = nsd_now() - start;
    NSD_TRY(nsd_comm_agree(comm, status));
    NSD_TRY(nsd_comm_max(comm, &seconds, 1));
    *total += seconds;
    own->spent += seconds;
    return NSD_OK;
}

/* The three fixed policies have nothing to amortise, and share one turn of each round. */
static nsd_status run_series(comparison *own)
{
    double totals[VARIANTS] = {0}, turns[VARIANTS] = {0};
    nsd_job_retune(own->entry->job);
    for (unsigned round = 0; round < SUITE_LAUNCHES / LAUNCHES_A_TURN; round++) {
        const unsigned order[] = {VARIANT_ADAPTIVE, NSD_PLAIN, VARIANT_ORACLE, NSD_LRR + round % 3};
        for (unsigned i = 0; i < NSD_COUNT_OF(order); i++) {
            const unsigned variant = order[round % 2 ? NSD_COUNT_OF(order) - 1 - i : i];
            NSD_TRY(take_turn(own, variant, &totals[variant]));
            turns[variant]++;
        }
    }
    for (unsigned i = 0; i < VARIANTS; i++)
        own->seconds[i][own->series] = totals[i] / turns[i] / LAUNCHES_A_TURN;
    own->series++;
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

/* A baseline's time is the selector's median, times the median ratio of the two within a series. */
static void summarise(comparison *own)
{
    bench_subject *variants = own->entry->variants;
    double *selector = own->seconds[VARIANT_ADAPTIVE], drift;
    for (unsigned i = 0; i < VARIANT_ADAPTIVE; i++)
        for (unsigned series = 0; series < own->series; series++)
            own->seconds[i][series] /= selector[series];
    variants[VARIANT_ADAPTIVE].seconds = median_of(selector, own->series, &drift);
    for (unsigned i = 0; i < VARIANT_ADAPTIVE; i++)
        variants[i].seconds = variants[VARIANT_ADAPTIVE].seconds *
                              median_of(own->seconds[i], own->series, &variants[i].spread);
    variants[VARIANT_ADAPTIVE].spread = variants[NSD_PLAIN].spread;
    variants[VARIANT_ADAPTIVE].samples = own->series;
}

/* Checks the output of every launch that the selector makes until it has settled. */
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
static nsd_status set_up_variants(comparison *own)
{
    const suite *all = own->all;
    suite_entry *entry = own->entry;
    for (unsigned i = 0; i < VARIANT_ADAPTIVE; i++) {
        const unsigned setting = i == VARIANT_ORACLE ? entry->oracle : all->fixed[i];
        own->schedules[i] = &all->settings[setting];
        entry->variants[i] = entry->swept[setting];
    }
    const nsd_status status = check_selector(entry, all->session->run->comm);
    bench_subject *selector = &entry->variants[VARIANT_ADAPTIVE];
    *selector = (bench_subject){.name = "adaptive",
                                .work = 1,
                                .verified = status == NSD_OK,
                                .wrong = status == NSD_BAD_DATA};
    snprintf(selector->reason, sizeof selector->reason, "%s", nsd_last_error());
    return selector->wrong ? NSD_OK : status;
}

/* Whether the selector's ratio to the oracle repeats to a percent or two. */
static bool is_steady(const comparison *own)
{
    double ratios[MAX_SERIES], spread;
    for (unsigned i = 0; i < own->series; i++)
        ratios[i] = own->seconds[VARIANT_ORACLE][i] / own->seconds[VARIANT_ADAPTIVE][i];
    median_of(ratios, own->series, &spread);
    return spread <= 0.02;
}

static bool has_enough(const comparison *own)
{
    if (own->series == (own->all->session->quick ? 1 : MAX_SERIES))
        return true;
    return own->series >= MIN_SERIES && (own->spent >= seconds_allowed || is_steady(own));
}

nsd_status suite_compare(const suite *all, suite_entry *entry)
{
    comparison own = {.all = all, .entry = entry};
    NSD_TRY(set_up_variants(&own));
    const nsd_job_tuning *tuning = nsd_job_get_tuning(entry->job);
    const unsigned profiles = tuning->profiles;
    while (!has_enough(&own)) {
        cli_progress(entry->kernel->name, -1);
        NSD_TRY(run_series(&own));
    }
    entry->chosen = nsd_schedule_label(tuning->leader);
    entry->profiles = (double)(tuning->profiles - profiles) / own.series;
    summarise(&own);
    return NSD_OK;
}

const bench_subject *suite_baseline(const suite_entry *entry, unsigned variant)
{
    const bench_subject *baseline = &entry->variants[variant];
    for (unsigned i = 0; variant == VARIANT_ORACLE && i < VARIANT_ORACLE; i++)
        if (entry->variants[i].seconds < baseline->seconds)
            baseline = &entry->variants[i];
    return baseline;
}
