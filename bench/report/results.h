/* Result files, read and checked, in the one shape that the rest of the report uses. */
#ifndef NSD_REPORT_RESULTS_H
#define NSD_REPORT_RESULTS_H

#include "bench/report/verdict.h"
#include "bench/report/words.h"

#include <nearside/status.h>

enum {
    MAX_RESULT_FILES = 64
};

/* The context and the rows are flat: {"baseline": {"name": ...}} has become "baseline.name". */
typedef struct {
    const char *path;
    phrase label; /* the settings that distinguish it from the other files */
    json_t *context;
    json_t *rows;
    json_t *named; /* the rows again, by name */
    json_t *plots; /* may be NULL */
    json_t *notes; /* an array of text, or NULL */
} result_file;

typedef struct {
    result_file files[MAX_RESULT_FILES];
    size_t count;
} result_set;

/* An iterator over the rows of every file. Start from {0}. */
typedef struct {
    const result_file *file;
    json_t *row;
    size_t file_index, rows_passed;
} row_walk;

/* results.c */

/* The set starts from {0}, and is released whether or not this succeeds. */
nsd_status results_load(result_set *set, char *const *paths, size_t count);
void results_release(result_set *set);

/* rows.c */

bool next_row(const result_set *set, row_walk *walk);

/* Whether `nearside run` wrote the file. */
bool is_of_run(const result_file *file);

/* NaN and "" where the key holds no such value. */
double number_in(const json_t *object, const char *key);
const char *text_in(const json_t *object, const char *key);
bool flag_in(const json_t *object, const char *key);

/* Why `key` is null, or "". */
const char *reason_in(const json_t *object, const char *key);

/* The row's `experiment`; else the first part of its name, if it has a value; else the command. */
phrase experiment_of(const row_walk *walk);

/* The position of `name` among the keys of `names`, to whose end a new one is added. */
size_t position_of(json_t *names, const char *name);

/* The verdict on a row of `file` against its own baseline. */
outcome outcome_of(const result_file *file, const json_t *row);

/* 0 where the row gives none. */
double spread_of(const json_t *row);

/* The row's spread and its baseline's, in quadrature. */
double ratio_spread_of(const json_t *row);

/* A failed row was checked and found wrong. An unverified one has a figure but passed no check. */
bool has_failed(const json_t *row);
bool is_unverified(const json_t *row);

/* labels.c */

/* The settings that tell `file` from the others, leaving out the context key `ignored`. */
phrase settings_label(const result_set *set, const result_file *file, const char *ignored);
void label_files(result_set *set);

#endif
