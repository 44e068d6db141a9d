#include "bench/commands/command.h"
#include "bench/commands/output.h"
#include "bench/commands/progress.h"

#include <errno.h>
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

/* Results that came before a failure are still printed. */
static nsd_status print_document(const cli_run *run, nsd_status status)
{
    cli_progress_end();
    const bool has_results = json_array_size(json_object_get(run->document, "results")) > 0;
    if (cli_value(run, "json") && nsd_comm_rank(run->comm) == 0 &&
        (status == NSD_OK || has_results)) {
        json_dumpf(run->document, stdout, JSON_INDENT(2));
        putchar('\n');
    }
    return status == NSD_OK ? flush_output() : status;
}

nsd_status cli_execute(cli_run *run)
{
    if (nsd_comm_rank(run->comm) == 0)
        cli_progress_enable();
    nsd_status status = nsd_comm_agree(run->comm, begin_document(run));
    if (status == NSD_OK)
        status = print_document(run, run->command->run(run));
    nsd_device_close(run->device);
    json_decref(run->document);
    return status;
}

nsd_status cli_open_device(cli_run *run)
{
    cli_progress("opening the device", -1);
    NSD_TRY(nsd_comm_agree(run->comm, nsd_device_open(cli_value(run, "device"), &run->device)));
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
