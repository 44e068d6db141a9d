/* Invented result files, in the scratch folder. Their JSON is written with ' for ". */
#ifndef NSD_TESTS_REPORT_FIXTURES_H
#define NSD_TESTS_REPORT_FIXTURES_H

#include "tests/support/program.h"

void write_json(const char *name, const char *text);

/* The arguments are the insides of the context, of the results and of the plots. */
void write_results(const char *name, const char *context, const char *rows, const char *plots);

/* Runs a command line in the scratch folder. */
const program_run *run_there(const char *line);

/* The page made from `files`, valid until the next run. */
const char *page_of(const char *files);

size_t occurrences(const char *text, const char *words);

#endif
