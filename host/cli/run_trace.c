/* A process's part of the trace has an event on each line, with times from its own first queue. */
#include "host/cli/output.h"
#include "host/cli/run_results.h"
#include "host/measure/trace.h"
#include "host/runtime/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    nsd_draft draft;
    uint64_t written;
    nsd_text pending;
    size_t events;
} trace_file;

static nsd_status flush(trace_file *file)
{
    NSD_REQUIRE_MEMORY(!file->pending.failed);
    NSD_TRY(
        nsd_draft_write(&file->draft, file->written, file->pending.chars, file->pending.length));
    file->written += file->pending.length;
    file->pending.length = 0;
    return NSD_OK;
}

static int append(const char *chars, size_t length, void *text)
{
    nsd_text_append(text, chars, length);
    return 0;
}

static void name_process(json_t *event, const nsd_summary_process *process)
{
    char name[128];
    if (process->rank >= 0)
        snprintf(name, sizeof name, "%.64s, rank %d", process->program, process->rank);
    else
        snprintf(name, sizeof name, "%.64s, process %d", process->program, process->process);
    json_object_set_new(json_object_get(event, "args"), "name", json_text(name));
}

/* False if the line holds no event. */
static bool add_event(trace_file *file, const run_results *results, size_t index, const char *line)
{
    const nsd_summary_process *process = &results->summary.processes[index];
    json_t *event = json_loads(line, JSON_DISABLE_EOF_CHECK, NULL);
    const char *phase = json_string_value(json_object_get(event, "ph"));
    const char *name = json_string_value(json_object_get(event, "name"));
    const json_t *time = json_object_get(event, "ts");
    const double shift = round(1e9 * (process->first_queue - results->started)) / 1e3;
    if (phase && name) {
        if (strcmp(phase, "M") == 0 && strcmp(name, "process_name") == 0)
            name_process(event, process);
        if (time)
            json_object_set_new(event, "ts", json_real(json_number_value(time) + shift));
        json_object_set_new(event, "pid", json_integer((json_int_t)index + 1));
        nsd_text_printf(&file->pending, "%s\n", file->events++ ? "," : "");
        json_dump_callback(event, append, &file->pending, JSON_COMPACT | JSON_REAL_PRECISION(15));
    }
    json_decref(event);
    return phase && name;
}

static nsd_status add_part(trace_file *file, const run_results *results, size_t index,
                           size_t *lacking)
{
    char path[PATH_MAX], line[1024];
    nsd_join_path(path, json_string_value(json_array_get(results->ledgers, index)),
                  NSD_LEDGER_TRACE_ENDING);
    FILE *part = fopen(path, "re");
    bool whole = part != NULL;
    nsd_status status = NSD_OK;
    while (whole && status == NSD_OK && fgets(line, sizeof line, part)) {
        whole = *line == '\n' || add_event(file, results, index, line);
        status = file->pending.length >> 20 ? flush(file) : NSD_OK;
    }
    if (part)
        fclose(part);
    *lacking += !whole;
    return status;
}

static nsd_status write_parts(trace_file *file, const run_results *results, size_t *lacking)
{
    nsd_text_printf(&file->pending, NSD_TRACE_HEAD);
    for (size_t i = 0; i < results->summary.process_count; i++)
        if (results->summary.processes[i].first_queue > 0)
            NSD_TRY(add_part(file, results, i, lacking));
    nsd_text_printf(&file->pending, NSD_TRACE_TAIL);
    return flush(file);
}

nsd_status run_write_trace(const run_results *results, const char *path, size_t *lacking)
{
    trace_file file = {0};
    NSD_TRY(nsd_draft_begin(path, &file.draft));
    const nsd_status status = nsd_draft_end(&file.draft, write_parts(&file, results, lacking));
    free(file.pending.chars);
    return status;
}
