#include "host/paging/mode.h"

#include <math.h>

enum {
    MIN_ROUNDS = 2,
    SAMPLES_BEFORE_A_TRIAL = 3, /* of a new leader */
    SAMPLES_BETWEEN_TRIALS = 16,
    MAX_SLOWDOWN = 4
};

static const double min_sample_seconds = 0.02, margin = 1.1;

static void end_lead(nsd_mode_race *race, double rate)
{
    if (race->leader_rate == 0)
        race->pages_to_go = fmax(race->pages_to_go, SAMPLES_BEFORE_A_TRIAL * race->pages);
    race->leader_rate = race->leader_rate > 0 ? (race->leader_rate + rate) / 2 : rate;
    race->pages_to_go -= race->pages;
    race->on_trial = race->pages_to_go <= 0;
}

/* The worse a trial went, the longer it is until the next. */
static void end_trial(nsd_mode_race *race, double rate)
{
    race->on_trial = false;
    if (rate > margin * race->leader_rate) {
        race->live_leads = !race->live_leads;
        race->leader_rate = race->pages_to_go = 0;
        return;
    }
    const double slowdown = fmin(race->leader_rate / rate, MAX_SLOWDOWN);
    race->pages_to_go = SAMPLES_BETWEEN_TRIALS * slowdown * slowdown * race->pages;
}

/* A job's first round may include its compilation. */
void nsd_race_note_round(nsd_mode_race *race, const void *job, double pages, double seconds)
{
    if (job != race->job) {
        *race = (nsd_mode_race){race->live_leads, .job = job, .pages_to_go = race->pages_to_go};
        return;
    }
    race->pages += pages;
    race->seconds += seconds;
    if (++race->rounds < MIN_ROUNDS || race->seconds < min_sample_seconds || race->pages == 0)
        return;
    (race->on_trial ? end_trial : end_lead)(race, race->pages / race->seconds);
    race->rounds = 0;
    race->pages = race->seconds = 0;
}
