/* `nearside run`: starts a program under the OpenCL layer, and reports on it once it has ended. */
#include "host/cli/child.h"
#include "host/cli/loader.h"
#include "host/cli/output.h"
#include "host/cli/output_files.h"
#include "host/cli/run_results.h"
#include "host/layer/settings.h"
#include "host/measure/tally.h"
#include "host/runtime/files.h"
#include "host/runtime/system.h"
#include "host/runtime/temporaries.h"

#include <dirent.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

static const cli_option options[] = {
    {"partition", "I/N", "show the program only part I of N of each device; I is from 0"},
    {"memory", "SIZE", "a budget that all its OpenCL allocations obey"},
    {"schedule", "adaptive|off", "choose how each kernel is launched (default: adaptive)"},
    {"counters", "NAME,...", "PAPI events to count (default: cycles,instructions,cache_misses)"},
    {"trace", "FILE", "write a timeline of the run, in Chrome's trace format"},
    {"output", "FILE", "write the results as JSON, which 'nearside report' plots"},
    {0},
};

typedef struct {
    char output[PATH_MAX], trace[PATH_MAX];                /* empty where not asked for */
    char ledger_folder[PATH_MAX], loader_folder[PATH_MAX]; /* empty until they are made */
    loader_setup loader;
    run_results results;
} supervision;

/* The flags become variables, so that both are read as the layer reads them. */
static nsd_status take_settings(const cli_run *run)
{
    for (const nsd_layer_option *option = nsd_layer_options; option->flag; option++) {
        const char *text = cli_value(run, option->flag);
        nsd_layer_settings scratch;
        NSD_REQUIRE(!text || option->read(text, &scratch) == NSD_OK, NSD_BAD_ARGUMENT,
                    "--%s '%.200s': %s", option->flag, text, nsd_last_error());
        NSD_REQUIRE_MEMORY(!text || setenv(option->variable, text, 1) == 0);
    }
    NSD_TRY(nsd_layer_settings_load());
    const char *counters = nsd_layer_settings_get()->counters;
    return *counters ? nsd_tally_check_names(counters) : NSD_OK;
}

static nsd_status take_output(cli_run *run, cli_output output, char path[PATH_MAX])
{
    if (!output.path)
        return NSD_OK;
    NSD_REQUIRE(strcmp(output.path, "-") != 0, NSD_BAD_ARGUMENT,
                "--%s needs a file: standard output belongs to the program", output.option);
    NSD_TRY(nsd_layer_path_of_rank(output.path, nsd_layer_rank(), path));
    output.path = path;
    return cli_check_output(run, output);
}

static nsd_status make_folder(char folder[PATH_MAX])
{
    const char *chosen = getenv("TMPDIR"), *parent = chosen && *chosen ? chosen : "/tmp";
    char real[PATH_MAX], made[PATH_MAX];
    NSD_REQUIRE(realpath(parent, real) && nsd_join_path(made, real, "/nearside-run-XXXXXX") &&
                    mkdtemp(made),
                NSD_IO_ERROR, "cannot make a folder in %s: %s; set TMPDIR to another", parent,
                strerror(errno));
    nsd_temporary_note(made);
    memcpy(folder, made, sizeof made);
    return NSD_OK;
}

static bool has_limits(void)
{
    return nsd_layer_settings_get()->parts || nsd_layer_settings_get()->memory;
}

static nsd_status prepare(cli_run *run, supervision *job)
{
    NSD_TRY(take_settings(run));
    const char *trace = *nsd_layer_settings_get()->trace ? getenv("NEARSIDE_RUN_TRACE") : NULL;
    NSD_TRY(take_output(run, (cli_output){"trace", trace, .kind = CLI_TRACE_FILE}, job->trace));
    NSD_TRY(take_output(run, (cli_output){"output", cli_value(run, "output"), .kind = CLI_RUN_FILE},
                        job->output));
    NSD_TRY(make_folder(job->ledger_folder));
    NSD_TRY(make_folder(job->loader_folder));
    NSD_REQUIRE_MEMORY(setenv(NSD_LEDGER_FOLDER_VARIABLE, job->ledger_folder, 1) == 0);
    NSD_TRY(loader_prepare(*run->operands, job->loader_folder, &job->loader));
    if (has_limits() && job->loader.lacks_layers && !*job->loader.substitute)
        cli_note(run, "warning: %s has no layers, so the program may run without its limits",
                 job->loader.usual);
    return NSD_OK;
}

__attribute__((format(printf, 2, 3))) static void note(run_results *results, const char *format,
                                                       ...)
{
    char line[2 * NSD_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    json_array_append_new(results->notes, json_text(line));
}

static nsd_status add_ledger(run_results *results, const char *path)
{
    struct stat file;
    char *data;
    size_t bytes;
    NSD_REQUIRE(stat(path, &file) == 0 && S_ISREG(file.st_mode), NSD_BAD_DATA, "it is no file");
    NSD_TRY(nsd_read_file(path, NSD_LEDGER_MAX_BYTES, &data, &bytes));
    const nsd_status status = nsd_summary_add(&results->summary, data, bytes);
    free(data);
    NSD_TRY(status);
    NSD_REQUIRE_MEMORY(json_array_append_new(results->ledgers, json_string_nocheck(path)) == 0);
    return NSD_OK;
}

static int is_ledger(const struct dirent *entry)
{
    const char *ending = strrchr(entry->d_name, '.');
    return ending && strcmp(ending, NSD_LEDGER_ENDING) == 0;
}

/* The names sort by the time at which the processes loaded the layer. */
static void read_ledgers(const char *folder, run_results *results)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_ledger, versionsort);
    if (count < 0)
        note(results, "The results are lost: cannot list %s: %s.", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX + NAME_MAX + 1];
        snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name);
        if (add_ledger(results, path) != NSD_OK)
            note(results, "The record of one process is left out: %s.", nsd_last_error());
        free(entries[i]);
    }
    free(entries);
    results->layer_loaded = count != 0;
    nsd_summary_merge(&results->summary);
}

static void note_processes(run_results *results)
{
    size_t workers = 0, unfinished = 0;
    for (size_t i = 0; i < results->summary.process_count; i++) {
        const nsd_summary_process *process = &results->summary.processes[i];
        workers += process->first_queue > 0;
        unfinished += process->first_queue > 0 && process->ended == 0;
    }
    if (results->summary.process_count > 0 && workers == 0)
        note(results, "The layer was loaded, but the program made no command queue.");
    if (unfinished > 0 && workers > 1)
        note(results,
             "%zu of the %zu processes did not reach exit(), so the counters and their "
             "last commands are missing.",
             unfinished, workers);
    else if (unfinished > 0)
        note(results, "The program did not reach exit(), so the counters and its last commands "
                      "are missing.");
}

static void note_loader(const loader_setup *loader, run_results *results)
{
    if (*loader->substitute)
        note(results, "The program was given the OpenCL loader %s, since %s has no layers.",
             loader->substitute, loader->usual);
    if (results->layer_loaded)
        return;
    char reason[NSD_MESSAGE_BYTES];
    loader_explain(loader, reason);
    note(results, "The layer did not load, so nothing was measured%s: %s.",
         has_limits() ? " or limited" : "", reason);
}

/* A file that cannot be written does not keep back the table or the other file. */
static nsd_status report(const cli_run *run, supervision *job)
{
    run_results *results = &job->results;
    nsd_failure failure = {0};
    size_t lacking = 0;
    read_ledgers(job->ledger_folder, results);
    note_processes(results);
    note_loader(&job->loader, results);
    if (*job->trace)
        nsd_failure_note(&failure, run_write_trace(results, job->trace, &lacking));
    if (lacking > 0)
        note(results, "The trace lacks %zu process%s.", lacking, lacking > 1 ? "es" : "");
    if (*job->output)
        nsd_failure_note(&failure, run_write_document(run, results, job->output));
    nsd_summary_print(&results->summary);
    for (size_t i = 0; i < json_array_size(results->notes); i++)
        cli_note(run, "%s", json_string_value(json_array_get(results->notes, i)));
    const char *const written[] = {job->trace, job->output};
    for (size_t i = 0; i < NSD_COUNT_OF(written); i++)
        if (*written[i] && nsd_layer_rank() > 0 && failure.status == NSD_OK)
            cli_note(run, "rank %d wrote %s", nsd_layer_rank(), written[i]);
    return nsd_failure_take(&failure);
}

static nsd_status start_and_report(cli_run *run, supervision *job)
{
    run_results *results = &job->results;
    NSD_REQUIRE_MEMORY(results->ledgers && results->notes);
    NSD_TRY(prepare(run, job));
    results->started = nsd_now();
    NSD_TRY(child_run(run->operands, &results->ending));
    results->seconds = nsd_now() - results->started;
    return report(run, job);
}

static nsd_status supervise(cli_run *run, int *exit_status)
{
    supervision job = {.results = {.ledgers = json_array(), .notes = json_array()}};
    /* These last only until the program starts, which gets none of them. */
    cli_handle_signals();
    nsd_status status = start_and_report(run, &job);
    if (status != NSD_OK && WIFSIGNALED(job.results.ending))
        cli_note(run, "%s", nsd_last_error());
    nsd_temporary_remove(job.ledger_folder);
    nsd_temporary_remove(job.loader_folder);
    nsd_summary_free(&job.results.summary);
    json_decref(job.results.ledgers);
    json_decref(job.results.notes);
    json_decref(run->outputs);
    *exit_status = child_pass_on_ending(job.results.ending);
    return status;
}

const cli_command run_command = {
    .name = "run",
    .summary = "Measure, partition and schedule an unmodified OpenCL program",
    .operands = "PROGRAM [ARGUMENT...]",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .options = options,
    .supervise = supervise,
};
