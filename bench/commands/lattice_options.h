/* The options that say which operator to make, and on which field. */
#ifndef NSD_COMMANDS_LATTICE_OPTIONS_H
#define NSD_COMMANDS_LATTICE_OPTIONS_H

#include "bench/commands/command.h"

#include <nearside/dslash.h>

typedef struct {
    const char *gauge_source;
    nsd_lattice lattice; /* its extents are zero unless --lattice was given */
    nsd_dslash_options dslash;
} cli_lattice_options;

extern const cli_option cli_dslash_options[];

/* Touches no file and no device, so that wrong usage is reported at once. */
nsd_status cli_read_lattice_options(const cli_run *run, cli_lattice_options *options);

#endif
