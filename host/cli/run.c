/* The steps around every command: its trace, its device and its document. */
#include "host/cli/command.h"
#include "host/cli/output.h"
#include "host/cli/progress.h"
#include "host/cli/trace_file.h"
#include "host/measure/tally.h"
#include "host/measure/trace.h"
#include "host/runtime/cache_folder.h"

#include <nearside/partition.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

static nsd_status flush_output(void)
{
    NSD_REQUIRE(fflush(stdout) == 0 && !ferror(stdout), NSD_IO_ERROR,
                "cannot write to standard output: %s", strerror(errno));
    return NSD_OK;
}

void cli_note_repeated_options(const cli_run *run)
{
    for (size_t i = 0; i < run->option_count; i++)
        if (run->repeated[i])
            cli_note(run,
                     "warning: --%s is given more than once; only the last value, '%s', counts",
                     run->options[i]->name, run->values[i]);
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
    cli_print_document(run, status);
    nsd_failure_note(&failure, flush_output());
    nsd_failure_note(&failure, cli_trace_end(run, trace_origin));
    return nsd_failure_take(&failure);
}

nsd_status cli_execute(cli_run *run)
{
    if (nsd_comm_rank(run->comm) == 0)
        cli_progress_enable();
    json_object_set_new(json_object_get(run->document, "context"), "ranks",
                        json_integer(nsd_comm_size(run->comm)));
    cli_snapshot_document(run);
    cli_note_repeated_options(run);
    const nsd_status status = run_and_report(run);
    nsd_device_close(run->device);
    json_decref(run->outputs);
    return status;
}

nsd_status cli_open_device(cli_run *run)
{
    if (nsd_cache_check() != NSD_OK)
        cli_note(run, "%s; to compile and tune only once, set NEARSIDE_CACHE to another",
                 nsd_last_error());
    cli_progress("opening the device", -1);
    NSD_TRY(nsd_device_open_for_rank(run->comm, cli_value(run, "device"), &run->device));
    /* LLVM, which a driver may have just started, installs handlers that swallow some signals. */
    cli_handle_signals();
    cli_progress(run->command->name, -1);
    const nsd_device_info *info = nsd_device_get_info(run->device);
    json_t *context = json_object_get(run->document, "context");
    json_object_set_new(context, "device", json_text(info->name));
    json_object_set_new(context, "driver", json_text(info->driver));
    json_object_set_new(context, "platform", json_text(info->platform));
    json_object_set_new(context, "vendor_extras", json_boolean(info->streaming_hints));
    cli_snapshot_document(run);
    return NSD_OK;
}
