#include "host/cli/check_process.h"
#include "host/cli/output.h"
#include "host/cli/progress.h"
#include "host/cli/table.h"
#include "host/runtime/system.h"

#include <nearside/check.h>

static const char *type_name(const nsd_device_info *info)
{
    static const char *const names[] = {
        [NSD_DEVICE_CPU] = "cpu", [NSD_DEVICE_GPU] = "gpu", [NSD_DEVICE_OTHER] = "other"};
    return names[info->type];
}

static const char *svm_name(const nsd_device_info *info)
{
    return info->fine_svm ? "fine-grained" : info->coarse_svm ? "coarse-grained" : "none";
}

static const char *yes_no(bool answer)
{
    return answer ? "yes" : "no";
}

static json_t *describe(unsigned index, const nsd_device_info *info, bool chosen)
{
    return json_pack(
        "{s:i, s:o, s:s, s:b, s:o, s:o, s:o, s:i, s:i, s:I, s:I, s:I, s:b, s:s, s:b, s:b, s:b}",
        "index", (int)index, "name", json_text(info->name), "type", type_name(info), "default",
        chosen, "platform", json_text(info->platform), "driver", json_text(info->driver), "opencl",
        json_text(info->opencl_version), "compute_units", (int)info->compute_units, "clock_mhz",
        (int)info->clock_mhz, "max_group_size", (json_int_t)info->max_group_size, "memory_bytes",
        (json_int_t)info->memory_bytes, "max_buffer_bytes", (json_int_t)info->max_buffer_bytes,
        "fp64", info->fp64, "svm", svm_name(info), "sub_devices", info->sub_devices,
        "streaming_hints", info->streaming_hints, "unit_ids", info->unit_ids);
}

static void print_abilities(const nsd_device_info *info)
{
    cli_table table = {0};
    table_row(&table, "   platform\t%s, driver %s", info->platform, info->driver);
    table_row(&table, "   compute units\t%u at %u MHz", info->compute_units, info->clock_mhz);
    table_row(&table, "   memory\t%s, at most %s per buffer",
              nsd_bytes_label(info->memory_bytes).chars,
              nsd_bytes_label(info->max_buffer_bytes).chars);
    table_row(&table, "   double precision\t%s", yes_no(info->fp64));
    table_row(&table, "   shared virtual memory\t%s", svm_name(info));
    table_row(&table, "   sub-devices\t%s", yes_no(info->sub_devices));
    table_row(&table, "   can bypass its cache\t%s", yes_no(info->streaming_hints));
    table_row(&table, "   reports a kernel's compute unit\t%s", yes_no(info->unit_ids));
    table_print(&table, stdout);
}

static nsd_status list_device(cli_run *run, unsigned index)
{
    char choice[16];
    snprintf(choice, sizeof choice, "%u", index);
    nsd_device *device;
    if (nsd_device_open(choice, &device) != NSD_OK) {
        cli_note(run, "device %u: %s", index, nsd_last_error());
        return NSD_OK;
    }
    const nsd_device_info *info = nsd_device_get_info(device);
    const bool chosen = nsd_device_id(device) == nsd_device_id(run->device);
    if (cli_prints_text(run)) {
        printf("%s%u: %s (%s%s)\n", index ? "\n" : "", index, info->name, type_name(info),
               chosen ? ", default" : "");
        print_abilities(info);
    }
    const nsd_status status = cli_add_result(run, describe(index, info, chosen));
    nsd_device_close(device);
    return status;
}

static void introduce_checks(cli_run *run, const nsd_device_info *info)
{
    json_t *abilities = describe(0, info, true);
    json_object_del(abilities, "index");
    json_object_del(abilities, "default");
    json_object_update_new(json_object_get(run->document, "context"),
                           json_pack("{s:o, s:o, s:o, s:b, s:o}", "device", json_text(info->name),
                                     "driver", json_text(info->driver), "platform",
                                     json_text(info->platform), "vendor_extras",
                                     info->streaming_hints, "abilities", abilities));
    cli_snapshot_document(run);
    if (!cli_prints_text(run))
        return;
    printf("nearside %s on %s (%s, %s)\n", nsd_version(), info->name, type_name(info),
           info->opencl_version);
    print_abilities(info);
    printf("\n%-16s  %-11s  %7s\n", "check", "result", "seconds");
}

/* Each row is printed at once, so that it survives whatever the next check does to the machine. */
static nsd_status report_check(cli_run *run, check_process *child, const char *name,
                               unsigned *failures)
{
    const double start = nsd_now();
    cli_progress(name, -1);
    const nsd_status status = check_process_next(child);
    const double seconds = nsd_now() - start;
    const bool failed = status != NSD_OK && status != NSD_UNSUPPORTED;
    const char *result = failed ? "failed" : status == NSD_OK ? "passed" : "unsupported";
    const char *reason = status == NSD_OK ? NULL : nsd_last_error();
    *failures += failed;
    if (cli_prints_text(run)) {
        printf("%-16s  %-11s  %7.1f%s%s\n", name, result, seconds, reason ? "  " : "",
               reason ? reason : "");
        fflush(stdout);
    }
    NSD_TRY(cli_add_result(run, json_pack("{s:s, s:s, s:f, s:o}", "name", name, "result", result,
                                          "seconds", seconds, "reason",
                                          reason ? json_text(reason) : json_null())));
    cli_snapshot_document(run);
    return NSD_OK;
}

static nsd_status run_checks(cli_run *run, check_process *child)
{
    unsigned count = 0, failures = 0;
    NSD_REQUIRE(nsd_comm_size(run->comm) == 1, NSD_BAD_ARGUMENT,
                "--check tests one device: run it without mpiexec");
    NSD_TRY(check_process_start(run, 0, child));
    introduce_checks(run, &child->info);
    for (; nsd_check_name(count); count++) {
        if (!child->reports)
            NSD_TRY(check_process_start(run, count, child));
        NSD_TRY(report_check(run, child, nsd_check_name(count), &failures));
    }
    NSD_REQUIRE(failures == 0, NSD_DEVICE_ERROR, "%u of %u checks failed", failures, count);
    return NSD_OK;
}

static nsd_status run_devices(cli_run *run)
{
    if (cli_value(run, "check")) {
        check_process child = {0};
        const nsd_status status = run_checks(run, &child);
        check_process_end(&child);
        return status;
    }
    unsigned count = 0;
    NSD_TRY(cli_open_device(run));
    NSD_TRY(nsd_device_count(&count));
    for (unsigned index = 0; index < count; index++)
        NSD_TRY(list_device(run, index));
    return NSD_OK;
}

static const cli_option options[] = {
    {"check", NULL, "test every subsystem on the chosen device, against the host"},
    {NULL, NULL, NULL},
};

const cli_command devices_command = {
    .name = "devices",
    .summary = "List the OpenCL devices and what each supports",
    .operands = "",
    .options = options,
    .run = run_devices,
};
