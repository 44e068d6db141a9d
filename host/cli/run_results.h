/* What `nearside run` knows once the program has ended, and the files that it makes of that. */
#ifndef NSD_CLI_RUN_RESULTS_H
#define NSD_CLI_RUN_RESULTS_H

#include "host/cli/command.h"
#include "host/layer/summary.h"

typedef struct {
    nsd_summary summary;
    json_t *ledgers; /* the path of each of the summary's processes */
    json_t *notes;   /* the command's own */
    bool layer_loaded;
    int ending;     /* as from waitpid() */
    double started; /* on the nsd_now() clock */
    double seconds;
} run_results;

/* run_document.c */
nsd_status run_write_document(const cli_run *run, const run_results *results, const char *path);

/* run_trace.c. Joins the processes' parts. `lacking` counts those that made a queue and left no
 * part, or a damaged one. */
nsd_status run_write_trace(const run_results *results, const char *path, size_t *lacking);

#endif
