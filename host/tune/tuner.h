/* Tunes over the caller's own launches, each of which does all its work exactly once. For each
 * power of two of the launch's size it recalls a choice, or profiles and races; then it watches the
 * choice, and starts over if the kernel's speed changes. */
#ifndef NSD_TUNE_TUNER_H
#define NSD_TUNE_TUNER_H

#include "host/tune/choices.h"
#include "host/tune/stopwatch.h"

enum {
    NSD_MAX_CANDIDATES = 12,
    NSD_SIZE_CLASSES = 64,
    NSD_WARP_ITEMS = 32 /* the unit in which candidates limit residency */
};

typedef struct nsd_tuning nsd_tuning;

/* Fill the first part, and leave the rest zero. */
typedef struct {
    nsd_tune_key key;  /* neighbouring candidates must behave alike */
    unsigned baseline; /* the candidate that is always tried, and wins ties */
    uint64_t wave;     /* the fewest tasks worth timing; 0 if a launch cannot be cut in two */
    bool steady;       /* times repeat well, as on a GPU that runs nothing else */
    void *context;
    /* Continues the launch up to task `end`, timed by `watch` unless that is NULL. */
    nsd_status (*run)(void *context, unsigned candidate, uint64_t end, nsd_stopwatch *watch);
    /* Collective, and optional. Begins the launch and predicts a candidate. If it leaves
     * `predicted` alone, all are tried. */
    nsd_status (*profile)(void *context, unsigned *predicted);

    bool retunes; /* ignores the file */
    nsd_tuning *by_size[NSD_SIZE_CLASSES], *latest;
} nsd_tuner;

/* Collective. */
nsd_status nsd_tuner_launch(nsd_tuner *tuner, uint64_t count);

/* For the size of the latest launch. */
nsd_tuning_stage nsd_tuner_stage(const nsd_tuner *tuner);
unsigned nsd_tuner_leader(const nsd_tuner *tuner);

/* Frees what the tuner has measured. */
void nsd_tuner_clear(nsd_tuner *tuner);

#endif
