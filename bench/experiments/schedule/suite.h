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
    SUITE_MOST_SETTINGS = 40,
    SUITE_WINDOWS = 3,
    SUITE_DEFAULT_WINDOW = 1
};

extern const unsigned suite_window_cycles[SUITE_WINDOWS];

/* The contestants of the final. The first four are numbered as their policies are. */
enum {
    FINAL_ORACLE = NSD_TWO_LEVEL + 1,
    FINAL_ADAPTIVE,
    FINALISTS
};

typedef struct {
    unsigned predicted; /* a rung; the plain one if the launch was shorter than the window */
    double first_launch_seconds, window_share;
    double features[NSD_FEATURES];
} window_trial;

typedef struct {
    const microkernel *kernel;
    micro_case test;
    nsd_job *job;
    bench_subject set_up; /* says only whether it was skipped, and why */
    bench_subject swept[SUITE_MOST_SETTINGS];
    window_trial windows[SUITE_WINDOWS];
    unsigned oracle; /* a setting */
    bench_subject finals[FINALISTS];
    nsd_label chosen; /* by the selector, in its last series */
    double profiles;  /* in a series, on average */
} suite_entry;

typedef struct {
    bench_session *session;
    const nsd_ladder *ladder;
    nsd_schedule settings[SUITE_MOST_SETTINGS]; /* the ladder's rungs come first */
    unsigned setting_count;
    unsigned fixed[FINAL_ORACLE]; /* each policy's best single setting */
    suite_entry entries[MICROKERNELS];
    unsigned count; /* of the entries that the device can run */
} suite;

/* sweep.c */
void suite_list_settings(suite *all);
nsd_status suite_sweep(const suite *all, suite_entry *entry);
nsd_status suite_try_windows(const suite *all, suite_entry *entry);
void suite_choose_fixed_settings(suite *all);

/* final.c */

/* Launches back to back, and waits. Without a schedule, the selector does it. */
nsd_status suite_launch(const suite_entry *entry, const nsd_schedule *schedule, size_t launches);
nsd_status suite_run_final(const suite *all, suite_entry *entry);

/* The oracle is the sweep's best setting, or any fixed one that proves faster in the final. */
const bench_subject *suite_baseline(const suite_entry *entry, unsigned finalist);

/* fit.c */

/* A rung's time over the best rung's. */
double suite_regret(const suite *all, const suite_entry *entry, unsigned rung);

/* The rule with the least regret on the kernels that are not held out. */
nsd_rule suite_fit_rule(const suite *all);

/* unmodified.c. Measures its own row. */
nsd_status suite_tune_unmodified(bench_session *session);

/* rows.c */
void suite_add_rows(const suite *all);

/* tables.c. Call it after suite_add_rows(). */
void suite_add_tables(const suite *all);

#endif
