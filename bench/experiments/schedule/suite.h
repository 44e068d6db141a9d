/* What the parts of `bench schedule` share. First every kernel is swept over every setting. That
 * names the best fixed settings and each kernel's oracle, which are then timed afresh beside the
 * selector, so that a lucky sample does not count twice. */
#ifndef NSD_EXPERIMENTS_SUITE_H
#define NSD_EXPERIMENTS_SUITE_H

#include "bench/experiments/harness.h"
#include "bench/experiments/schedule/microkernel.h"
#include "host/schedule/predict.h"

enum {
    SUITE_LAUNCHES = 100,
    SUITE_MAX_SETTINGS = 40,
    SUITE_WINDOWS = 3,
    SUITE_DEFAULT_WINDOW = 1
};

extern const unsigned suite_window_cycles[SUITE_WINDOWS];

/* The variants that are compared. The first four are numbered as their policies are. */
enum {
    VARIANT_ORACLE = NSD_TWO_LEVEL + 1,
    VARIANT_ADAPTIVE,
    VARIANTS
};

typedef struct {
    unsigned predicted; /* a candidate; the plain one if the launch was shorter than the window */
    double first_launch_seconds, window_share;
    double features[NSD_FEATURES];
} window_trial;

typedef struct {
    const microkernel *kernel;
    micro_case test;
    nsd_job *job;
    bench_subject set_up; /* says only whether it was skipped, and why */
    bench_subject swept[SUITE_MAX_SETTINGS];
    window_trial windows[SUITE_WINDOWS];
    unsigned oracle; /* a setting */
    bench_subject variants[VARIANTS];
    nsd_label chosen; /* by the selector, in its last series */
    double profiles;  /* in a series, on average */
} suite_entry;

typedef struct {
    bench_session *session;
    const nsd_candidate_list *candidates;
    nsd_schedule settings[SUITE_MAX_SETTINGS]; /* the selector's candidates come first */
    unsigned setting_count;
    unsigned fixed[VARIANT_ORACLE]; /* each policy's best single setting */
    suite_entry entries[MICROKERNELS];
    unsigned count; /* of the entries that the device can run */
} suite;

/* sweep.c */
void suite_list_settings(suite *all);
nsd_status suite_sweep(const suite *all, suite_entry *entry);
nsd_status suite_try_windows(const suite *all, suite_entry *entry);
void suite_choose_fixed_settings(suite *all);

/* compare.c */

/* Launches back to back, and waits. Without a schedule, the selector does it. */
nsd_status suite_launch(const suite_entry *entry, const nsd_schedule *schedule, size_t launches);
nsd_status suite_compare(const suite *all, suite_entry *entry);

/* The oracle is the sweep's best setting, or a fixed one that is faster in the comparison. */
const bench_subject *suite_baseline(const suite_entry *entry, unsigned variant);

/* fit.c */

/* A candidate's time over the best candidate's. */
double suite_regret(const suite *all, const suite_entry *entry, unsigned candidate);

/* The rule with the least regret on the kernels that are not held out. */
nsd_rule suite_fit_rule(const suite *all);

/* unmodified.c. Measures its own row. */
nsd_status suite_tune_unmodified(bench_session *session);

/* rows.c */
void suite_add_rows(const suite *all);

/* tables.c. Call it after suite_add_rows(). */
void suite_add_tables(const suite *all);

#endif
