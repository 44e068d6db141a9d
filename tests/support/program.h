/* Runs the nearside program as a user would. */
#ifndef NSD_TESTS_PROGRAM_H
#define NSD_TESTS_PROGRAM_H

#include "tests/support/support.h"

#include <jansson.h>

/* Valid until the next run. */
typedef struct {
    int status;
    char *out;
    char *err;
    json_t *document; /* standard output, where it is JSON */
} program_run;

/* Runs a shell command line in which "$nearside" is the program and "$mpiexec" MPI's launcher. */
const program_run *run_shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Result `index` of a run that succeeded and printed a document. */
json_t *result_of(const program_run *run, size_t index);

/* The result of such a run whose "name" is `name`. */
json_t *result_named(const program_run *run, const char *name);

/* Fail unless the key holds a value of that type. */
double number_at(const json_t *object, const char *key);
const char *text_at(const json_t *object, const char *key);

/* The run ended with `status` and exactly one line from the program, which holds `words`. */
void assert_refused(const program_run *run, int status, const char *words);

#endif
