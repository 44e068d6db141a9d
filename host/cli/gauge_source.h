/* The gauge field that a command line names. */
#ifndef NSD_CLI_GAUGE_SOURCE_H
#define NSD_CLI_GAUGE_SOURCE_H

#include "host/cli/command.h"

#include <nearside/gauge.h>

/* Whether `source` names a file, rather than "unit", "random" or "random:SEED". */
bool cli_gauge_is_file(const char *source);

/* Refuses an empty name or a bad seed, without opening anything. */
nsd_status cli_check_gauge_source(const char *source);

/* Collective. Generates or reads the field, honouring --no-verify. For a file the extents of
 * `lattice` may be all zero; otherwise they must be the file's own. */
nsd_status cli_load_gauge(cli_run *run, const char *source, const nsd_lattice *lattice,
                          nsd_gauge **gauge);

/* An nsd_gauge_progress for the terminal, whose context is the text to show. */
void cli_gauge_progress(void *what, double fraction);

#endif
