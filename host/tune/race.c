#include "host/tune/race.h"

#include <math.h>

/* How far behind the leader a runner may be, after so many laps, and get another. */
static const double margin_after[NSD_MOST_LAPS] = {INFINITY, 1.25, 1.10, 1.05, 1.05};
static const double steady_margin_after[NSD_MOST_LAPS] = {INFINITY, 1.04};

/* The default stays unless a gain is more than noise. */
static const double least_gain = 1.01, least_erratic_gain = 1.05;

void nsd_race_rule_out(nsd_runner *runner)
{
    *runner = (nsd_runner){.entered = true, .laps = 1, .seconds = {INFINITY}};
}

void nsd_race_record(nsd_race *race, unsigned candidate, double seconds)
{
    nsd_runner *runner = &race->runners[candidate];
    unsigned place = runner->laps++;
    for (; place > 0 && runner->seconds[place - 1] > seconds; place--)
        runner->seconds[place] = runner->seconds[place - 1];
    runner->seconds[place] = seconds;
}

/* No lap counts for more than twice the best, so that one pause cannot decide. */
static double capped_mean(const nsd_runner *runner)
{
    double sum = 0;
    for (unsigned lap = 0; lap < runner->laps; lap++)
        sum += fmin(runner->seconds[lap], 2 * runner->seconds[0]);
    return sum / runner->laps;
}

double nsd_race_seconds(const nsd_race *race, unsigned candidate)
{
    const nsd_runner *runner = &race->runners[candidate];
    if (runner->laps == 0)
        return INFINITY;
    return race->kind == NSD_ERRATIC_LAPS ? capped_mean(runner)
                                          : runner->seconds[(runner->laps - 1) / 2];
}

unsigned nsd_race_leader(const nsd_race *race)
{
    const double head_start = race->kind == NSD_ERRATIC_LAPS ? least_erratic_gain : least_gain;
    unsigned leader = race->count;
    double best = INFINITY;
    for (unsigned i = 0; i < race->count; i++) {
        const double seconds = nsd_race_seconds(race, i) / (i == race->favoured ? head_start : 1);
        if (seconds < best) {
            best = seconds;
            leader = i;
        }
    }
    return leader;
}

unsigned nsd_race_next(const nsd_race *race)
{
    const unsigned leader = nsd_race_leader(race);
    const double best = leader < race->count ? nsd_race_seconds(race, leader) : 0;
    const double *margins = race->kind == NSD_STEADY_LAPS ? steady_margin_after : margin_after;
    unsigned next = race->count, fewest_laps = NSD_MOST_LAPS;
    for (unsigned i = 0; i < race->count; i++) {
        const nsd_runner *runner = &race->runners[i];
        if (!runner->entered || runner->laps >= fewest_laps)
            continue;
        if (runner->laps == 0 || runner->seconds[0] <= best * margins[runner->laps]) {
            next = i;
            fewest_laps = runner->laps;
        }
    }
    return next;
}
