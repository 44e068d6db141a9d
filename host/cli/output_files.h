/* The check that every file to be written passes before a command starts its work. */
#ifndef NSD_CLI_OUTPUT_FILES_H
#define NSD_CLI_OUTPUT_FILES_H

#include "host/cli/command.h"

#include <nearside/gauge.h>

#include <limits.h>

typedef enum {
    CLI_TRACE_FILE,
    CLI_ILDG_FILE,
    CLI_NERSC_FILE,
    CLI_PROPAGATOR_FILE,
    CLI_HTML_FILE,
    CLI_CSV_FILE,
    CLI_RUN_FILE
} cli_file_kind;

typedef struct {
    const char *option; /* without the dashes */
    const char *path;
    cli_file_kind kind;
    const char *input; /* that a pattern was expanded for, or NULL */
    bool converts;     /* a gauge file may replace its own input in another format */
} cli_output;

/* Refuses a path that cannot be written, that an earlier output has, or that holds a non-empty file
 * of another kind. Only rank 0 checks, so the ranks must agree on the status afterwards. */
nsd_status cli_check_output(cli_run *run, cli_output output);

typedef struct {
    const char *name, *value; /* "{index}", "3" */
} cli_placeholder;

/* Fills in the placeholders, whose list ends with a NULL name, and refuses any other braces. */
nsd_status cli_expand_path(const char *option, const char *pattern,
                           const cli_placeholder *placeholders, char path[PATH_MAX]);

/* The format of a gauge file to write: that of --format, else by the suffix of `path` if any. */
nsd_status cli_choose_gauge_format(const cli_run *run, const char *path, nsd_gauge_format *format);

/* For a file that an operand names, on rank 0. Refuses it if an option has claimed it. */
nsd_status cli_check_unclaimed(const cli_run *run, const char *path);

/* Warns if `path` is a gauge file, other than the input, whose header is not that of `field`. */
void cli_warn_if_other_field(const cli_run *run, const char *path, const nsd_gauge_info *field);

/* Whether the start of a file has these words. False if it cannot be read. */
bool cli_file_mentions(const char *path, const char *words);

#endif
