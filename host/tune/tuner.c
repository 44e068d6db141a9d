/* The ranks agree on each measured time before it is used, so they all decide alike. */
#include "host/tune/tuner.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/tune/race.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    HEAD_SHARE = 8, /* a new candidate is first timed on an eighth of a launch */
    LAUNCHES_BETWEEN_CHECKS = 16,
    LAUNCHES_BETWEEN_RECHECKS = 4,
    OUTLIERS_TO_START_OVER = 3
};

/* Ratios of times. */
typedef struct {
    double passes_screening, earns_second_screening, new_phase;
} tolerances;

static const tolerances *tolerances_of(const nsd_tuner *tuner)
{
    static const tolerances steady = {1.2, 1.2, 1.3}, noisy = {1.3, 2.5, 2};
    return tuner->steady ? &steady : &noisy;
}

typedef struct {
    bool scheduled;
    unsigned runs;
    double head_seconds;
} screening;

/* The state for launches of one size class. Times are scaled to 2^size_class tasks. */
struct nsd_tuning {
    unsigned size_class;
    nsd_tuning_stage stage;
    unsigned leader;

    screening screenings[NSD_MAX_CANDIDATES];
    nsd_candidate candidates[NSD_MAX_CANDIDATES];

    double settled_seconds;
    nsd_stopwatch watch; /* read at the next check, long after its launch has ended */
    double watch_scale;  /* 0 while there is none */
    unsigned until_check, outliers;
};

typedef struct {
    nsd_tuner *tuner;
    nsd_tuning *tuning;
    uint64_t count;   /* on this rank */
    uint64_t largest; /* on any rank */
} launch;

static nsd_status run(const launch *now, unsigned candidate, uint64_t end, nsd_stopwatch *watch)
{
    const nsd_tuner *tuner = now->tuner;
    const nsd_status status =
        tuner->run(tuner->context, candidate, nsd_min(end, now->count), watch);
    return nsd_comm_agree(tuner->key.comm, status);
}

static double scale_for(const launch *now, uint64_t tasks)
{
    return ldexp(1, (int)now->tuning->size_class) / (double)tasks;
}

/* The slowest rank's time, or INFINITY if any rank's may include compiling. */
static nsd_status read_agreed(const launch *now, nsd_stopwatch *watch, double scale,
                              double *seconds)
{
    const nsd_comm *comm = now->tuner->key.comm;
    NSD_TRY(nsd_comm_agree(comm, nsd_stopwatch_read(watch, seconds)));
    *seconds = isnan(*seconds) ? INFINITY : *seconds * scale;
    return nsd_comm_max(comm, seconds, 1);
}

/* Times the tasks up to `end`, and leaves any others to the leader. */
static nsd_status run_timed(const launch *now, unsigned candidate, uint64_t end, double *seconds)
{
    nsd_stopwatch watch = {0};
    nsd_status status = run(now, candidate, end, &watch);
    if (status == NSD_OK && end < now->largest)
        status = run(now, now->tuning->leader, now->largest, NULL);
    if (status == NSD_OK)
        status = read_agreed(now, &watch, scale_for(now, end), seconds);
    nsd_stopwatch_clear(&watch);
    return status;
}

static nsd_tune_key key_of(const launch *now)
{
    nsd_tune_key key = now->tuner->key;
    char size[32];
    snprintf(size, sizeof size, "2^%u tasks", now->tuning->size_class);
    nsd_tune_hash_add(&key.hash, size);
    return key;
}

/* Settled: the choice runs, and now and then its time is compared with the one that won. */

static void start_over(nsd_tuning *tuning)
{
    nsd_stopwatch_clear(&tuning->watch);
    *tuning = (nsd_tuning){.size_class = tuning->size_class, .leader = tuning->leader};
}

static void settle(nsd_tuning *tuning, nsd_tune_entry entry)
{
    tuning->stage = NSD_SETTLED;
    tuning->leader = entry.candidate;
    tuning->settled_seconds = entry.seconds;
}

static nsd_status judge_watched_launch(const launch *now)
{
    nsd_tuning *tuning = now->tuning;
    double seconds;
    NSD_TRY(read_agreed(now, &tuning->watch, tuning->watch_scale, &seconds));
    const double ratio = seconds / tuning->settled_seconds;
    const double new_phase = tolerances_of(now->tuner)->new_phase;
    const bool differs = isfinite(seconds) && (ratio > new_phase || ratio < 1 / new_phase);
    tuning->outliers = differs ? tuning->outliers + 1 : 0;
    return NSD_OK;
}

static nsd_status run_settled(const launch *now)
{
    nsd_tuning *tuning = now->tuning;
    if (tuning->until_check > 0) {
        tuning->until_check--;
        return run(now, tuning->leader, now->largest, NULL);
    }
    if (tuning->watch_scale > 0)
        NSD_TRY(judge_watched_launch(now));
    tuning->until_check =
        (tuning->outliers ? LAUNCHES_BETWEEN_RECHECKS : LAUNCHES_BETWEEN_CHECKS) - 1;
    tuning->watch_scale = scale_for(now, now->largest);
    const nsd_status status = run(now, tuning->leader, now->largest, &tuning->watch);
    if (status != NSD_OK)
        tuning->watch_scale = 0;
    if (tuning->outliers == OUTLIERS_TO_START_OVER)
        start_over(tuning);
    return status;
}

/* Checking: the prediction is compared with the baseline, then the leader with its neighbours. */

/* A bad candidate can be several times slower, so it is first timed on a part of a launch. */
static nsd_status screen(const launch *now, unsigned candidate, uint64_t head)
{
    nsd_tuning *tuning = now->tuning;
    screening *own = &tuning->screenings[candidate];
    double seconds;
    NSD_TRY(run_timed(now, candidate, head, &seconds));
    if (!isfinite(seconds))
        return NSD_OK;
    own->head_seconds = own->runs++ ? fmin(own->head_seconds, seconds) : seconds;
    const screening *leader = &tuning->screenings[tuning->leader];
    const double to_match = leader->runs ? leader->head_seconds : INFINITY;
    const double behind = own->head_seconds / to_match;
    const tolerances *limits = tolerances_of(now->tuner);
    if (!(behind > limits->passes_screening))
        tuning->candidates[candidate].enabled = true;
    else if (own->runs > 1 || behind > limits->earns_second_screening)
        nsd_race_rule_out(&tuning->candidates[candidate]);
    return NSD_OK;
}

/* The baseline comes first: if it beats the prediction, the prediction's neighbours are not tried.
 */
static void schedule_next_candidates(const nsd_tuner *tuner, nsd_tuning *tuning)
{
    tuning->screenings[tuner->baseline].scheduled = true;
    if (tuning->candidates[tuner->baseline].samples == 0)
        return;
    for (unsigned i = 0; i < tuner->key.count; i++)
        if (i + 1 == tuning->leader || i == tuning->leader + 1)
            tuning->screenings[i].scheduled = true;
}

/* The tasks to screen on, in whole waves, or 0 if the launch is too small to be split. */
static uint64_t head_of(const launch *now)
{
    const uint64_t wave = now->tuner->wave;
    if (wave == 0 || now->largest / 3 < wave)
        return 0;
    return nsd_max(1, now->largest / HEAD_SHARE / wave) * wave;
}

static nsd_status run_checking(const launch *now)
{
    const nsd_tuner *tuner = now->tuner;
    nsd_tuning *tuning = now->tuning;
    nsd_race race = {tuning->candidates, tuner->key.count, tuner->baseline,
                     tuner->steady ? NSD_STEADY_TIMES : NSD_ERRATIC_TIMES};
    const uint64_t head = head_of(now);
    for (unsigned i = 0; i < race.count; i++) {
        if (tuning->screenings[i].scheduled && !race.candidates[i].enabled && head > 0)
            return screen(now, i, head);
        race.candidates[i].enabled |= tuning->screenings[i].scheduled;
    }
    const unsigned next = nsd_race_next(&race);
    if (next == race.count) {
        const nsd_tune_key key = key_of(now);
        const nsd_tune_entry entry = {tuning->leader, nsd_race_seconds(&race, tuning->leader)};
        settle(tuning, entry);
        /* The file is written while the device works. */
        NSD_TRY(run_settled(now));
        nsd_remember(&key, entry);
        return NSD_OK;
    }
    double seconds;
    NSD_TRY(run_timed(now, next, now->largest, &seconds));
    if (isfinite(seconds)) {
        nsd_race_record(&race, next, seconds);
        tuning->leader = nsd_race_leader(&race);
        schedule_next_candidates(tuner, tuning);
    }
    return NSD_OK;
}

static nsd_status run_unprofiled(const launch *now)
{
    const nsd_tuner *tuner = now->tuner;
    nsd_tuning *tuning = now->tuning;
    const unsigned count = tuner->key.count;
    unsigned predicted = count;
    if (tuner->profile)
        NSD_TRY(tuner->profile(tuner->context, &predicted));
    tuning->stage = NSD_CHECKING;
    tuning->leader = predicted < count ? predicted : tuner->baseline;
    tuning->screenings[tuning->leader].scheduled = true;
    for (unsigned i = 0; predicted == count && i < count; i++)
        tuning->candidates[i].enabled = true;
    return run(now, tuning->leader, now->largest, NULL);
}

static nsd_status find_tuning(launch *now)
{
    nsd_tuner *tuner = now->tuner;
    const unsigned size_class = 63 - (unsigned)__builtin_clzll(now->largest);
    now->tuning = tuner->by_size[size_class];
    if (now->tuning)
        return NSD_OK;
    now->tuning = tuner->by_size[size_class] = malloc(sizeof *now->tuning);
    NSD_REQUIRE_MEMORY(now->tuning);
    *now->tuning = (nsd_tuning){.size_class = size_class, .leader = tuner->baseline};
    if (tuner->retunes)
        return NSD_OK;
    const nsd_tune_key key = key_of(now);
    nsd_tune_entry entry;
    NSD_TRY(nsd_recall(&key, &entry));
    if (entry.candidate < key.count)
        settle(now->tuning, entry);
    return NSD_OK;
}

nsd_status nsd_tuner_launch(nsd_tuner *tuner, uint64_t count)
{
    double largest = (double)count;
    NSD_TRY(nsd_comm_max(tuner->key.comm, &largest, 1));
    NSD_REQUIRE(largest < 0x1p53, NSD_BAD_ARGUMENT, "cannot launch %g tasks", largest);
    launch now = {.tuner = tuner, .count = count, .largest = (uint64_t)largest};
    if (now.largest == 0)
        return NSD_OK;
    NSD_TRY(find_tuning(&now));
    tuner->latest = now.tuning;
    switch (now.tuning->stage) {
    case NSD_UNPROFILED:
        return run_unprofiled(&now);
    case NSD_CHECKING:
        return run_checking(&now);
    default:
        return run_settled(&now);
    }
}

nsd_tuning_stage nsd_tuner_stage(const nsd_tuner *tuner)
{
    return tuner->latest ? tuner->latest->stage : NSD_UNPROFILED;
}

unsigned nsd_tuner_leader(const nsd_tuner *tuner)
{
    return tuner->latest ? tuner->latest->leader : tuner->baseline;
}

void nsd_tuner_clear(nsd_tuner *tuner)
{
    for (unsigned i = 0; i < NSD_SIZE_CLASSES; i++) {
        if (tuner->by_size[i])
            nsd_stopwatch_clear(&tuner->by_size[i]->watch);
        free(tuner->by_size[i]);
        tuner->by_size[i] = NULL;
    }
    tuner->latest = NULL;
}
