/* The results document of `nearside run`; docs/run.md lists its keys. */
#include "host/cli/output.h"
#include "host/cli/run_results.h"
#include "host/layer/settings.h"
#include "host/runtime/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static json_t *json_count(uint64_t count)
{
    return json_integer((json_int_t)(count < INT64_MAX ? count : INT64_MAX));
}

static json_t *text_or_null(const char *text)
{
    return *text ? json_text(text) : json_null();
}

static json_t *describe_command(const nsd_summary *summary, const nsd_summary_row *row)
{
    static const char untimed[] = "the driver gave no times";
    const bool kernel = row->kind == NSD_ROW_KERNEL;
    json_t *result = json_pack("{s:o, s:o}", "name", json_text(row->name),
                               kernel ? "launches" : "count", json_count(row->count));
    json_object_set_new(result, kernel ? "timed_launches" : "timed_count",
                        json_count(row->count - row->estimated - row->untimed));
    json_set_figure(result, "seconds", row->value, untimed);
    json_set_figure(result, "seconds_each", row->value / (double)(row->count - row->untimed),
                    untimed);
    json_set_figure(result, "share", row->value / summary->device_seconds, untimed);
    if (kernel)
        json_object_set_new(result, "setting", text_or_null(row->detail));
    else
        json_object_set_new(result, "bytes", json_count(row->bytes));
    if (row->estimated > 0)
        json_object_set_new(result, "estimated", json_true());
    return result;
}

static json_t *describe_counter(const nsd_summary_row *row)
{
    const bool measured = isfinite(row->value);
    return json_pack("{s:o, s:o, s:o}", "name", json_text(row->name), "value",
                     measured ? json_real(row->value) : json_null(), measured ? "source" : "reason",
                     json_text(row->detail));
}

static nsd_status add_rows(json_t *document, const nsd_summary *summary)
{
    static const char *const lists[NSD_ROW_KINDS] = {[NSD_ROW_KERNEL] = "results",
                                                     [NSD_ROW_TRANSFER] = "transfers",
                                                     [NSD_ROW_FIGURE] = "counters",
                                                     [NSD_ROW_NOTE] = "notes"};
    for (size_t kind = 0; kind < NSD_ROW_KINDS; kind++)
        if (lists[kind])
            json_object_set_new(document, lists[kind], json_array());
    for (size_t i = 0; i < summary->row_count; i++) {
        const nsd_summary_row *row = &summary->rows[i];
        json_t *entry = row->kind == NSD_ROW_NOTE     ? json_text(row->name)
                        : row->kind == NSD_ROW_FIGURE ? describe_counter(row)
                                                      : describe_command(summary, row);
        NSD_REQUIRE_MEMORY(
            json_array_append_new(json_object_get(document, lists[row->kind]), entry) == 0);
    }
    return NSD_OK;
}

/* The context names the device of the first process that made a queue. */
static void add_processes(json_t *document, const nsd_summary *summary)
{
    json_t *list = json_array(), *context = json_object_get(document, "context");
    json_int_t ranks = 1;
    for (size_t i = 0; i < summary->process_count; i++) {
        const nsd_summary_process *process = &summary->processes[i];
        json_array_append_new(
            list, json_pack("{s:o, s:i, s:o, s:o}", "program", json_text(process->program), "id",
                            process->process, "rank",
                            process->rank >= 0 ? json_integer(process->rank) : json_null(),
                            "device", text_or_null(process->device)));
        if (nsd_layer_rank() < 0 && process->rank >= ranks)
            ranks = (json_int_t)process->rank + 1;
        if (!*process->device || json_is_string(json_object_get(context, "device")))
            continue;
        json_object_set_new(context, "device", json_text(process->device));
        json_object_set_new(context, "driver", json_text(process->driver));
        json_object_set_new(context, "platform", json_text(process->platform));
    }
    json_object_set_new(context, "ranks", json_integer(ranks));
    json_object_set_new(document, "processes", list);
}

static void add_request(json_t *context, const cli_run *run)
{
    const nsd_layer_settings *settings = nsd_layer_settings_get();
    json_t *arguments = json_array();
    for (int i = 1; i < run->operand_count; i++)
        json_array_append_new(arguments, json_text(run->operands[i]));
    json_object_set_new(context, "program", json_text(*run->operands));
    json_object_set_new(context, "arguments", arguments);
    if (nsd_layer_rank() >= 0)
        json_object_set_new(context, "rank", json_integer(nsd_layer_rank()));
    json_object_set_new(context, "schedule", json_string(settings->adaptive ? "adaptive" : "off"));
    if (settings->parts)
        json_object_set_new(context, "partition",
                            json_sprintf("%u/%u", settings->part, settings->parts));
    if (settings->memory)
        json_object_set_new(context, "memory_bytes", json_count(settings->memory));
}

static void add_outcome(json_t *context, const run_results *results)
{
    json_object_set_new(context, "layer_loaded", json_boolean(results->layer_loaded));
    if (WIFSIGNALED(results->ending)) {
        json_object_set_new(context, "signal", json_integer(WTERMSIG(results->ending)));
        json_object_set_new(context, "interrupted", json_true());
    } else {
        json_object_set_new(context, "exit_status", json_integer(WEXITSTATUS(results->ending)));
    }
    json_object_set_new(context, "wall_seconds", json_real(results->seconds));
    json_set_figure(context, "device_seconds",
                    results->layer_loaded ? results->summary.device_seconds : NAN,
                    "the layer did not load");
}

/* Totals are bars to be compared by length. Single launches may differ by powers of ten. */
static json_t *plot(const char *experiment, const char *title, bool of_totals)
{
    return json_pack("{s:s, s:s, s:s, s:s, s:f, s:b}", "experiment", experiment, "title", title,
                     "y", of_totals ? "seconds" : "seconds_each", "y_label",
                     of_totals ? "milliseconds" : "microseconds", "y_scale", of_totals ? 1e3 : 1e6,
                     "linear_y", of_totals);
}

nsd_status run_write_document(const cli_run *run, const run_results *results, const char *path)
{
    json_t *document = run->document, *context = json_object_get(document, "context");
    NSD_TRY(add_rows(document, &results->summary));
    json_array_extend(json_object_get(document, "notes"), results->notes);
    add_processes(document, &results->summary);
    add_request(context, run);
    add_outcome(context, results);
    json_object_set_new(document, "plots",
                        json_pack("[o, o, o]", plot("kernels", "Time in each kernel", true),
                                  plot("kernels", "Time of one launch", false),
                                  plot("transfers", "Time in transfers", true)));
    char *text = json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    NSD_REQUIRE_MEMORY(text);
    const size_t length = strlen(text);
    text[length] = '\n';
    const nsd_status status = nsd_write_file(path, text, length + 1);
    free(text);
    return status;
}
