/* Finds the fastest of some candidates in few measurements: the further one is behind the leader,
 * the sooner it is dropped. The caller measures, at once or over successive launches. */
#ifndef NSD_TUNE_RACE_H
#define NSD_TUNE_RACE_H

#include <stdbool.h>

enum {
    NSD_MAX_SAMPLES = 5
};

typedef struct {
    bool enabled;
    unsigned samples;
    double seconds[NSD_MAX_SAMPLES]; /* sorted */
} nsd_candidate;

typedef enum {
    NSD_RARE_OUTLIERS, /* a few samples are slow by accident, so the median counts */
    NSD_STEADY_TIMES,  /* samples repeat to a percent or two, so two are enough */
    NSD_ERRATIC_TIMES  /* slow samples are as real as fast ones, so the mean counts */
} nsd_noise;

/* Start from zeroed candidates, and enable those that are to be measured. */
typedef struct {
    nsd_candidate *candidates;
    unsigned count;
    unsigned baseline; /* the default, which wins unless it is clearly beaten */
    nsd_noise noise;
} nsd_race;

/* The candidate to measure next, or `count` when the race is decided. */
unsigned nsd_race_next(const nsd_race *race);

void nsd_race_record(nsd_race *race, unsigned candidate, double seconds);
void nsd_race_rule_out(nsd_candidate *timed);

/* The fastest so far, or `count` if none has a time. */
unsigned nsd_race_leader(const nsd_race *race);

/* The candidate's typical time, or INFINITY. */
double nsd_race_seconds(const nsd_race *race, unsigned candidate);

#endif
