/* The schedules that the selector chooses among, and the rule that predicts one from features. */
#ifndef NSD_SCHEDULE_PREDICT_H
#define NSD_SCHEDULE_PREDICT_H

#include "host/schedule/profile.h"
#include "host/tune/tuner.h"

enum {
    NSD_MAX_CLAUSES = 3
};

/* A feature that is NaN meets no clause. */
typedef struct {
    nsd_feature feature;
    bool above;
    double threshold;
    unsigned candidate;
} nsd_clause;

/* The first clause that is met decides; if none is, the plain launch stays. */
typedef struct {
    unsigned count;
    nsd_clause clauses[NSD_MAX_CLAUSES];
} nsd_rule;

/* A device's candidate schedules, ordered by the tasks that a compute unit has in flight. `plain`
 * is the index of the plain launch. */
typedef struct {
    unsigned count, plain;
    bool steady; /* as in nsd_tuner */
    nsd_schedule schedules[NSD_MAX_CANDIDATES];
    nsd_rule rule;
} nsd_candidate_list;

const nsd_candidate_list *nsd_candidate_list_for(nsd_device_type type);

unsigned nsd_predict(const nsd_rule *rule, unsigned plain, const double *features);

#endif
