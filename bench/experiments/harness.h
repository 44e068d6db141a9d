/* The timing harness, which every benchmark uses. A subject is one thing to time.
 *
 * An experiment sets up a few subjects, measures them as a group, adds rows, and releases them:
 *
 *     bench_subject pair[2] = {0};
 *     nsd_status status = bench_admit(session, &pair[0], set_up_fast(session, &pair[0]));
 *     if (status == NSD_OK)
 *         status = bench_admit(session, &pair[1], set_up_plain(session, &pair[1]));
 *     if (status == NSD_OK)
 *         status = bench_measure(session, "thing/fast", pair, 2);
 *     if (status == NSD_OK)
 *         bench_add_row(session, "thing/fast", bench_gigabytes, &pair[0], &pair[1]);
 *     bench_release(pair, 2);
 *
 * Every rank makes the same calls, and gets the same figures and the same failures. */
#ifndef NSD_EXPERIMENTS_HARNESS_H
#define NSD_EXPERIMENTS_HARNESS_H

#include "host/cli/command.h"
#include "host/cli/table.h"
#include "host/measure/tally.h"

/* Any command can time things: `bench_session session = {.run = run}` once the device is open. */
typedef struct {
    cli_run *run;
    bool quick;             /* small cases, few samples and no energy windows */
    const char *only;       /* see bench_wants() */
    const char *experiment; /* that the rows belong to */
    bool rows_lost;         /* memory ran out while adding one */
    cli_table details[3];   /* the experiment's own tables, printed after its rows */
} bench_session;

enum {
    BENCH_REASON_BYTES = 256,
    BENCH_MAX_PATTERNS = 8
};

/* For the options of a command that uses the harness. */
#define BENCH_COUNTERS_OPTION                                                                      \
    {                                                                                              \
        "counters", "NAME,...", "PAPI events to count (default: cycles,instructions,cache_misses)" \
    }

typedef struct {
    char name[NSD_FIGURE_NAME_BYTES];
    double value;                  /* for one iteration, or NaN */
    char note[BENCH_REASON_BYTES]; /* its source, or the reason for NaN */
} bench_figure;

/* Something to time. Start from {0} and fill the first part. */
typedef struct {
    char name[64]; /* what a row calls it when it is the baseline */
    void *context;
    /* Does `iterations` back to back and waits for them. May be collective. */
    nsd_status (*run)(void *context, size_t iterations);
    /* Optional: called before each run, untimed. Such a subject sets `iterations` to 1. */
    nsd_status (*prepare)(void *context);
    /* After the timing the harness calls `reset` (optional: overwrites the output, so that a stale
     * one cannot pass), runs one iteration and calls `check`, which fails with NSD_BAD_DATA if the
     * output is wrong. Without a check the subject is never `verified`. */
    nsd_status (*reset)(void *context);
    nsd_status (*check)(void *context);
    void (*destroy)(void *context); /* optional, for bench_release() */
    double work;                    /* of an iteration, over all ranks: bytes, flops, sites */
    size_t iterations;              /* in a sample; if 0, the harness chooses */
    bool sustained;                 /* samples long enough for a power limit to set the clocks */
    bool wants_energy;              /* also run it for over a second, to measure energy */

    bool skipped;                    /* the device cannot run it */
    bool wrong;                      /* its check failed */
    bool verified;                   /* its check passed */
    char reason[BENCH_REASON_BYTES]; /* why it was skipped, or is wrong */
    unsigned samples;
    double seconds; /* of an iteration: the median over the samples; NaN if skipped */
    double spread;  /* their interquartile range over that median */
    double joules;  /* of an iteration, over all ranks' devices; or NaN, with a reason */
    char joules_reason[BENCH_REASON_BYTES];
    char joules_source[BENCH_REASON_BYTES];
    double sustained_seconds; /* of an iteration, while its energy was measured; or NaN */
    size_t counter_count;
    bench_figure counters[1 + NSD_MAX_COUNTERS]; /* device time first */
} bench_subject;

/* harness.c */

/* Whether --only selects the row `name`. Call it before setting up the row's subjects. */
bool bench_wants(const bench_session *session, const char *name);

/* Collective. Takes the status of a subject's set-up: NSD_UNSUPPORTED or NSD_OUT_OF_MEMORY on any
 * rank makes it skipped, and is no failure. */
nsd_status bench_admit(const bench_session *session, bench_subject *subject, nsd_status set_up);

/* Collective. Warms the subjects up, samples them in turn until their spread is small or time is
 * up, and checks them; `what` is shown as progress. A wrong output is no failure of this call. */
nsd_status bench_measure(const bench_session *session, const char *what, bench_subject *subjects,
                         size_t count);

/* Destroys each subject's context, if it has one. The figures stay. */
void bench_release(bench_subject *subjects, size_t count);

/* rows.c. A row belongs to the document, and is returned so that keys can be added to it. It is
 * NULL if memory ran out, which Jansson's setters accept and `nearside bench` reports. */

/* A rate is scale * work / seconds. Otherwise the value is scale * seconds. */
typedef struct {
    const char *name;
    double scale;
    bool is_rate;
} bench_unit;

extern const bench_unit bench_gigabytes, bench_gigaflops, bench_microseconds, bench_milliseconds;

/* A measured subject beside its baseline, which may be NULL. */
json_t *bench_add_row(bench_session *session, const char *name, bench_unit unit,
                      const bench_subject *subject, const bench_subject *baseline);

/* How many times faster than `baseline` the subject does its work: the value is the ratio. */
json_t *bench_add_speedup(bench_session *session, const char *name, const bench_subject *subject,
                          const bench_subject *baseline);

/* A row whose value the experiment computes itself. */
typedef struct {
    const char *name;
    double value; /* or NaN, because of `reason` */
    const char *reason;
    const char *unit;
    bool higher_is_better;
    double spread;
    const char *baseline_name; /* NULL for no baseline */
    double baseline_value;
    bool verified;
    const char *failure; /* what a check found wrong, which fails the command; else NULL */
} bench_row;

json_t *bench_add_derived(bench_session *session, const bench_row *row);

/* Says why a row is not the typical case. The table and the report show it with the row. */
void bench_set_caveat(json_t *row, const char *caveat);

/* figures.c */

/* Sets the subject's energy and counters, each for one iteration, as keys of `result`, with
 * "KEY_source" or "KEY_reason". bench_add_row() does it for its rows. */
void bench_set_figures(json_t *result, const bench_subject *subject);

/* Adds a line of two cells for each of those in `result` that --counters named. */
void bench_tabulate_counters(cli_table *table, const cli_run *run, const json_t *result,
                             const char *indent);

/* Experiments */

/* How the report draws the rows whose names begin with `rows`. */
typedef struct {
    const char *title;
    const char *rows;
    const char *x, *x_label; /* a row's key, or "context.KEY"; bars default to the name */
    const char *y, *y_label; /* a row's key; "value" by default */
    const char *series;      /* a row's key, or NULL */
    enum {
        BENCH_BARS,
        BENCH_LINES
    } kind;
    bool log_x, log_y;
} bench_plot;

/* An experiment is declared here and listed in bench/bench.c. */
typedef struct {
    const char *name;
    const bench_plot *plots; /* ends with a NULL title */
    nsd_status (*run)(bench_session *session);
    /* Names of rows, as patterns for fnmatch(). */
    const char *headlines[BENCH_MAX_PATTERNS];  /* the typical cases, which are shown first */
    const char *references[BENCH_MAX_PATTERNS]; /* whose baseline is not meant to be beaten */
} bench_experiment;

extern const bench_experiment bandwidth_experiment;
extern const bench_experiment cache_experiment;
extern const bench_experiment dslash_experiment;
extern const bench_experiment solve_experiment;
extern const bench_experiment locality_experiment;
extern const bench_experiment managed_experiment;
extern const bench_experiment partition_experiment;
extern const bench_experiment schedule_experiment;

#endif
