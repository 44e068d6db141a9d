/* The options that say which operator to make, and on which field. */
#ifndef NSD_CLI_LATTICE_OPTIONS_H
#define NSD_CLI_LATTICE_OPTIONS_H

#include "host/cli/command.h"
#include "host/cli/table.h"

#include <nearside/dslash.h>

typedef struct {
    nsd_lattice lattice; /* its extents are zero unless --lattice was given */
    nsd_dslash_options dslash;
} cli_lattice_options;

/* Entries for a command's options, which also has its own "gauge" and "boundary". */
// clang-format off
#define CLI_LATTICE_OPTIONS                                                                        \
    {"twist", "X,Y,Z,T", "a phase across each boundary, in units of pi (default: none)"},          \
    {"no-verify", NULL, "accept a file with a wrong checksum, plaquette or link trace"},           \
    {"links", "18|12|8", "real numbers stored per link (default: the fastest that is accurate)"},  \
    {"placement", "auto|off|sides|partitions",                                                     \
     "split the lattice over the device's NUMA nodes (sides) or sub-devices (default: auto)"},     \
    {"partitions", "N", "split each rank's device into this many sub-devices (default: 2)"},       \
    {"grid", "XxYxZxT", "ranks, or ranks times partitions, along each axis (default: automatic)"}, \
    {"layout", "auto|tiles|lanes", "data order: tiles suit GPUs, lanes suit CPUs (default: auto)"}
// clang-format on

/* Reads those, --lattice and --boundary, whose default is `boundary`. Touches no file and no
 * device, so that wrong usage is reported at once. */
nsd_status cli_read_lattice_options(const cli_run *run, nsd_boundary boundary,
                                    cli_lattice_options *options);

/* Prints a note for each option that the operator could not follow. */
void cli_note_fallbacks(const cli_run *run, const nsd_dslash_options *asked,
                        const nsd_dslash_info *used, const nsd_gauge_info *gauge);

/* Adds a row that says where the fields are, unless they are in ordinary buffers. */
void cli_add_placement_row(cli_table *table, nsd_placement placement);

bool cli_is_twisted(const nsd_dslash_options *options);

#endif
