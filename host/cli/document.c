/* What a command prints: its JSON document, and notes on standard error. */
#include "host/cli/command.h"
#include "host/cli/output.h"
#include "host/cli/progress.h"
#include "host/runtime/system.h"

#include <nearside/measure.h>

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    RESULT_SCHEMA = 1
};

static json_t *context_of(const cli_run *run)
{
    return json_object_get(run->document, "context");
}

static bool prints_json(const cli_run *run)
{
    return cli_value(run, "json") &&
           (run->comm ? nsd_comm_rank(run->comm) == 0 : cli_is_first_rank());
}

void cli_snapshot_document(const cli_run *run)
{
    json_object_set_new(context_of(run), "interrupted", json_true());
    cli_set_signal_output(prints_json(run) ? json_dumps(run->document, JSON_INDENT(2)) : NULL);
    json_object_del(context_of(run), "interrupted");
}

nsd_status cli_begin_document(cli_run *run)
{
    run->document = json_pack("{s:i, s:{s:s, s:s, s:n, s:n, s:n}, s:[]}", "schema", RESULT_SCHEMA,
                              "context", "version", nsd_version(), "command", run->command->name,
                              "device", "driver", "ranks", "results");
    NSD_REQUIRE_MEMORY(run->document);
    cli_snapshot_document(run);
    return NSD_OK;
}

/* A device's power meter can be slow to open, so this waits until there are results. */
static void add_power_limit(const cli_run *run)
{
    double watts = NAN;
    const bool known = run->device && nsd_device_power_limit(run->device, &watts) == NSD_OK;
    json_set_figure(context_of(run), "power_limit_watts", known ? watts : NAN,
                    run->device ? nsd_last_error() : "no device was opened");
}

void cli_secure_results(const cli_run *run)
{
    /* Formatting a long document after every quick result would take most of the time. */
    static double due;
    if (!prints_json(run) || nsd_now() < due)
        return;
    add_power_limit(run);
    const double start = nsd_now(), interval_per_second = 10;
    cli_snapshot_document(run);
    due = start + interval_per_second * (nsd_now() - start);
}

void cli_print_document(const cli_run *run, nsd_status status)
{
    cli_progress_end();
    const bool has_results = json_array_size(json_object_get(run->document, "results")) > 0;
    if (!prints_json(run) || (status != NSD_OK && !has_results))
        return;
    add_power_limit(run);
    cli_hold_signals();
    cli_set_signal_output(NULL);
    json_dumpf(run->document, stdout, JSON_INDENT(2));
    putchar('\n');
    fflush(stdout);
    cli_release_signals();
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
