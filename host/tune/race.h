/* Finds the fastest of some candidates in few measurements: the further one is behind the leader,
 * the sooner it is dropped. The caller measures, at once or over successive launches. */
#ifndef NSD_TUNE_RACE_H
#define NSD_TUNE_RACE_H

#include <stdbool.h>

enum {
    NSD_MOST_LAPS = 5
};

typedef struct {
    bool entered;
    unsigned laps;
    double seconds[NSD_MOST_LAPS]; /* sorted */
} nsd_runner;

typedef enum {
    NSD_DISTURBED_LAPS, /* now and then one is slow by accident, so the median counts */
    NSD_STEADY_LAPS,    /* they repeat to a percent or two, so two are enough */
    NSD_ERRATIC_LAPS    /* slow ones are as real as fast ones, so the mean counts */
} nsd_lap_kind;

/* Start from zeroed runners, and enter those that are to be measured. */
typedef struct {
    nsd_runner *runners;
    unsigned count;
    unsigned favoured; /* the default, which wins unless it is clearly beaten */
    nsd_lap_kind kind;
} nsd_race;

/* The candidate to measure next, or `count` when the race is decided. */
unsigned nsd_race_next(const nsd_race *race);

void nsd_race_record(nsd_race *race, unsigned candidate, double seconds);
void nsd_race_rule_out(nsd_runner *runner);

/* The fastest so far, or `count` if none has a time. */
unsigned nsd_race_leader(const nsd_race *race);

/* The candidate's typical time, or INFINITY. */
double nsd_race_seconds(const nsd_race *race, unsigned candidate);

#endif
