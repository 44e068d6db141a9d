/* What a command of the program is, and what it is given. */
#ifndef NSD_CLI_COMMAND_H
#define NSD_CLI_COMMAND_H

#include "host/runtime/error.h"

#include <nearside/ranks.h>

#include <jansson.h>

typedef struct {
    const char *name;  /* without the dashes */
    const char *value; /* as help shows it, or NULL for a flag */
    const char *help;
} cli_option;

typedef struct cli_run cli_run;

typedef struct {
    const char *name;
    const char *summary;
    const char *operands; /* as help shows them */
    int min_operands, max_operands;
    const char *operand_option; /* one that can be repeated: each value counts as an operand */
    const cli_option *options;  /* ends with a NULL name */
    /* Runs on every rank. NSD_BAD_ARGUMENT is wrong usage, and any other failure exits with 1. */
    nsd_status (*run)(cli_run *run);
    /* In place of `run`, for a command whose operands are another program's command line. It
     * joins no ranks, has none of the common options but --help, and gives the exit status. */
    nsd_status (*supervise)(cli_run *run, int *exit_status);
} cli_command;

enum {
    CLI_MAX_OPTIONS = 48
};

struct cli_run {
    const cli_command *command;
    const cli_option *options[CLI_MAX_OPTIONS]; /* the command's, then the common ones */
    const char *values[CLI_MAX_OPTIONS];        /* NULL where not given */
    bool repeated[CLI_MAX_OPTIONS]; /* given with different values, of which the last counts */
    size_t option_count;
    char **operands;
    int operand_count;
    nsd_comm *comm;     /* NULL unless started by mpiexec */
    nsd_device *device; /* once cli_open_device() has run */
    json_t *document;   /* what --json prints: schema, context and results */
    json_t *outputs;    /* the files that cli_check_output() has passed */
};

extern const cli_command bench_command;
extern const cli_command devices_command;
extern const cli_command gauge_command;
extern const cli_command generate_command;
extern const cli_command graph_command;
extern const cli_command dslash_command;
extern const cli_command solve_command;
extern const cli_command report_command;
extern const cli_command run_command;

/* arguments.c */

/* Reads the words after the command's name, which is argv[0]. */
nsd_status cli_read_arguments(cli_run *run, int argc, char **argv);
void cli_print_help(const cli_run *run);

/* The value of an option, "" for a flag that is set, or NULL. */
const char *cli_value(const cli_run *run, const char *name);

/* run.c */

/* Runs the command and, with --json, prints its document. */
nsd_status cli_execute(cli_run *run);

void cli_note_repeated_options(const cli_run *run);

/* Collective. Opens this rank's device into run->device and names it in the context. */
nsd_status cli_open_device(cli_run *run);

/* document.c */

/* Needs no MPI, so that a signal finds a document from the start. The caller frees run->document.
 */
nsd_status cli_begin_document(cli_run *run);

/* With --json, prints the document. After a failure it does so only if there are results. */
void cli_print_document(const cli_run *run, nsd_status status);

/* With --json, keeps the document as it is now, to be printed if a signal ends the command. */
void cli_snapshot_document(const cli_run *run);

/* Takes over `result`, which may be NULL from a failed json_pack(). */
nsd_status cli_add_result(cli_run *run, json_t *result);

/* Takes a snapshot after a new result, unless snapshots would take over a tenth of the time. */
void cli_secure_results(const cli_run *run);

/* Whether this rank prints tables: rank 0, without --json. Clears the progress line for them. */
bool cli_prints_text(const cli_run *run);

/* One line on standard error, from rank 0. */
void cli_note(const cli_run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* signals.c */

/* From now on, Ctrl-C and batch systems' signals remove the temporary files and end the process. */
void cli_handle_signals(void);

/* Ignores the signals that were ignored at the start, and gives all others their default. */
void cli_restore_signals(void);

/* What such a signal prints to standard output. Takes over `text`, which may be NULL. */
void cli_set_signal_output(char *text);

/* A signal that comes between these two calls takes effect at the second. */
void cli_hold_signals(void);
void cli_release_signals(void);

/* A launcher kills all ranks once one has ended. With `delay`, a signal ends this rank a second
 * late, so that rank 0 has time to print. */
void cli_delay_signal_exit(bool delay);

/* world.c */

/* Whether a launcher started this process as rank 0, or none did. Needs no MPI. */
bool cli_is_first_rank(void);

/* Joins the ranks that a launcher started; alone, leaves `*comm` NULL and never starts MPI. */
nsd_status cli_join_world(nsd_comm **comm);

/* A communicator of this process alone, for messages to itself. Starts MPI if nothing has. */
nsd_status cli_join_self(nsd_comm **comm);
void cli_leave_world(nsd_comm *comm);

#endif
