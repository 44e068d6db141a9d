/* --trace FILE: one file for all ranks. Both calls are collective, and do nothing without the
 * option. */
#ifndef NSD_CLI_TRACE_FILE_H
#define NSD_CLI_TRACE_FILE_H

#include "host/cli/command.h"

/* Fails at once if the file cannot be written. `origin` becomes the trace's time zero. */
nsd_status cli_trace_begin(cli_run *run, double *origin);
nsd_status cli_trace_end(const cli_run *run, double origin);

#endif
