#include "host/cli/command.h"
#include "host/cli/output.h"
#include "host/cli/progress.h"
#include "host/cli/trace_file.h"
#include "host/measure/tally.h"
#include "host/measure/trace.h"
#include "host/runtime/cache_folder.h"
#include "host/runtime/files.h"
#include "host/runtime/system.h"

#include <nearside/partition.h>

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    RESULT_SCHEMA = 1
};

static nsd_status begin_document(cli_run *run)
{
    run->document =
        json_pack("{s:i, s:{s:s, s:s, s:n, s:n, s:i}, s:[]}", "schema", RESULT_SCHEMA, "context",
                  "version", nsd_version(), "command", run->command->name, "device", "driver",
                  "ranks", (int)nsd_comm_size(run->comm), "results");
    NSD_REQUIRE_MEMORY(run->document);
    return NSD_OK;
}

static nsd_status flush_output(void)
{
    NSD_REQUIRE(fflush(stdout) == 0 && !ferror(stdout), NSD_IO_ERROR,
                "cannot write to standard output: %s", strerror(errno));
    return NSD_OK;
}

/* A device's meter can be slow to open, so this waits until a document is printed. */
static void add_power_limit(const cli_run *run)
{
    double watts = NAN;
    const bool known = run->device && nsd_device_power_limit(run->device, &watts) == NSD_OK;
    json_set_figure(json_object_get(run->document, "context"), "power_limit_watts",
                    known ? watts : NAN, run->device ? nsd_last_error() : "no device was opened");
}

void cli_secure_results(const cli_run *run)
{
    /* Writing out a long document after every quick result would take most of the time. */
    static double due;
    const double start = nsd_now(), patience = 10;
    if (!cli_value(run, "json") || nsd_comm_rank(run->comm) != 0 || start < due)
        return;
    json_t *context = json_object_get(run->document, "context");
    add_power_limit(run);
    json_object_set_new(context, "interrupted", json_true());
    cli_set_last_words(json_dumps(run->document, JSON_INDENT(2)));
    json_object_del(context, "interrupted");
    due = start + patience * (nsd_now() - start);
}

/* Results that came before a failure are still printed. */
static void print_document(const cli_run *run, nsd_status status)
{
    cli_progress_end();
    cli_set_last_words(NULL);
    const bool has_results = json_array_size(json_object_get(run->document, "results")) > 0;
    if (cli_value(run, "json") && nsd_comm_rank(run->comm) == 0 &&
        (status == NSD_OK || has_results)) {
        add_power_limit(run);
        json_dumpf(run->document, stdout, JSON_INDENT(2));
        putchar('\n');
    }
}

/* A command that fails still leaves its trace, and its failure is the one reported. */
static nsd_status run_and_report(cli_run *run)
{
    double trace_origin = 0;
    if (cli_value(run, "counters"))
        NSD_TRY(nsd_comm_agree(run->comm, nsd_tally_check_names(cli_value(run, "counters"))));
    NSD_TRY(cli_trace_begin(run, &trace_origin));
    const nsd_span span = nsd_span_begin("program", run->command->name);
    const nsd_status status = run->command->run(run);
    nsd_span_end(span);

    nsd_failure failure = {0};
    nsd_failure_note(&failure, status);
    nsd_failure_note(&failure, cli_trace_end(run, trace_origin));
    print_document(run, status);
    NSD_TRY(nsd_failure_take(&failure));
    return flush_output();
}

nsd_status cli_execute(cli_run *run)
{
    if (nsd_comm_rank(run->comm) == 0)
        cli_progress_enable();
    nsd_status status = nsd_comm_agree(run->comm, begin_document(run));
    if (status == NSD_OK)
        status = run_and_report(run);
    nsd_device_close(run->device);
    json_decref(run->document);
    return status;
}

nsd_status cli_open_device(cli_run *run)
{
    if (nsd_cache_check() != NSD_OK)
        cli_note(run, "%s; to compile and tune only once, set NEARSIDE_CACHE to another",
                 nsd_last_error());
    cli_progress("opening the device", -1);
    NSD_TRY(nsd_device_open_for_rank(run->comm, cli_value(run, "device"), &run->device));
    cli_progress(run->command->name, -1);
    const nsd_device_info *info = nsd_device_get_info(run->device);
    json_t *context = json_object_get(run->document, "context");
    json_object_set_new(context, "device", json_text(info->name));
    json_object_set_new(context, "driver", json_text(info->driver));
    json_object_set_new(context, "platform", json_text(info->platform));
    json_object_set_new(context, "vendor_extras", json_boolean(info->streaming_hints));
    return NSD_OK;
}

nsd_status cli_add_result(cli_run *run, json_t *result)
{
    NSD_REQUIRE_MEMORY(json_array_append_new(json_object_get(run->document, "results"), result) ==
                       0);
    return NSD_OK;
}

bool cli_prints_text(const cli_run *run)
{
    const bool prints = nsd_comm_rank(run->comm) == 0 && !cli_value(run, "json");
    if (prints)
        cli_progress_end();
    return prints;
}

void cli_note(const cli_run *run, const char *format, ...)
{
    if (nsd_comm_rank(run->comm) != 0)
        return;
    char line[NSD_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    cli_progress_end();
    fprintf(stderr, "nearside: %s\n", line);
}
