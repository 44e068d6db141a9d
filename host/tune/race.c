#include "host/tune/race.h"

#include <math.h>

/* By the number of samples so far: how much slower than the leader a candidate may be and still be
 * measured again. */
static const double margin_after[NSD_MAX_SAMPLES] = {INFINITY, 1.25, 1.10, 1.05, 1.05};
static const double steady_margin_after[NSD_MAX_SAMPLES] = {INFINITY, 1.04};

/* The default stays unless a gain is more than noise. */
static const double min_gain = 1.01, min_erratic_gain = 1.05;

void nsd_race_rule_out(nsd_candidate *timed)
{
    *timed = (nsd_candidate){.enabled = true, .samples = 1, .seconds = {INFINITY}};
}

void nsd_race_record(nsd_race *race, unsigned candidate, double seconds)
{
    nsd_candidate *timed = &race->candidates[candidate];
    unsigned place = timed->samples++;
    for (; place > 0 && timed->seconds[place - 1] > seconds; place--)
        timed->seconds[place] = timed->seconds[place - 1];
    timed->seconds[place] = seconds;
}

/* Samples are capped at twice the best, so that one pause cannot decide. */
static double capped_mean(const nsd_candidate *timed)
{
    double sum = 0;
    for (unsigned sample = 0; sample < timed->samples; sample++)
        sum += fmin(timed->seconds[sample], 2 * timed->seconds[0]);
    return sum / timed->samples;
}

double nsd_race_seconds(const nsd_race *race, unsigned candidate)
{
    const nsd_candidate *timed = &race->candidates[candidate];
    if (timed->samples == 0)
        return INFINITY;
    return race->noise == NSD_ERRATIC_TIMES ? capped_mean(timed)
                                            : timed->seconds[(timed->samples - 1) / 2];
}

unsigned nsd_race_leader(const nsd_race *race)
{
    const double handicap = race->noise == NSD_ERRATIC_TIMES ? min_erratic_gain : min_gain;
    unsigned leader = race->count;
    double best = INFINITY;
    for (unsigned i = 0; i < race->count; i++) {
        const double seconds = nsd_race_seconds(race, i) / (i == race->baseline ? handicap : 1);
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
    const double *margins = race->noise == NSD_STEADY_TIMES ? steady_margin_after : margin_after;
    unsigned next = race->count, fewest_samples = NSD_MAX_SAMPLES;
    for (unsigned i = 0; i < race->count; i++) {
        const nsd_candidate *timed = &race->candidates[i];
        if (!timed->enabled || timed->samples >= fewest_samples)
            continue;
        if (timed->samples == 0 || timed->seconds[0] <= best * margins[timed->samples]) {
            next = i;
            fewest_samples = timed->samples;
        }
    }
    return next;
}
