/* The parts of `nearside generate`. */
#ifndef NSD_CLI_GENERATE_H
#define NSD_CLI_GENERATE_H

#include "host/cli/command.h"

#include <nearside/heat_bath.h>

#include <limits.h>

typedef struct {
    nsd_lattice lattice;
    nsd_heat_bath_options chain; /* its beta, seed and sweeps */
    uint64_t count, thermalize, separation;
    bool hot, resume;
    const char *pattern;
    nsd_gauge_format format;
} generate_request;

/* Where a configuration goes, and what its header says of it. */
typedef struct {
    char path[PATH_MAX];
    char label[NSD_MAX_GAUGE_LABEL + 1];
    uint64_t step;
} generate_target;

/* generate_request.c */

extern const cli_option generate_options[];

/* Touches no file and no device. */
nsd_status generate_read_request(const cli_run *run, generate_request *request);

nsd_status generate_find_target(const generate_request *request, unsigned index,
                                generate_target *target);

/* Refuses files that cannot be written, and with --resume those of another chain. */
nsd_status generate_check_files(cli_run *run, const generate_request *request);

/* Whether the file is this configuration of this chain. */
bool generate_is_done(const generate_target *target);

#endif
