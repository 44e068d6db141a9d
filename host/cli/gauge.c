#include "host/cli/gauge_source.h"
#include "host/cli/output.h"
#include "host/cli/output_files.h"
#include "host/cli/parse.h"
#include "host/cli/table.h"
#include "host/runtime/system.h"

static const cli_option options[] = {
    {"lattice", "XxYxZxT", "the extents, for a generated field or a file that states none"},
    {"grid", "XxYxZxT", "ranks along each axis under mpiexec (default: automatic)"},
    {"no-verify", NULL, "accept a wrong checksum, plaquette or link trace"},
    {"write", "OUT", "write the field to this file"},
    {"format", "ildg|nersc", "the format of OUT (default: nersc for *.nersc, else ildg)"},
    {"precision", "double|single", "the precision of OUT (default: double)"},
    {0},
};

static const char *check_name(nsd_check check)
{
    static const char *const names[] = {
        [NSD_CHECK_ABSENT] = "absent", [NSD_CHECK_OK] = "ok", [NSD_CHECK_MISMATCH] = "mismatch"};
    return names[check];
}

static const char *check_remark(nsd_check check)
{
    static const char *const remarks[] = {[NSD_CHECK_ABSENT] = "",
                                          [NSD_CHECK_OK] = ", as the file states",
                                          [NSD_CHECK_MISMATCH] = ", NOT what the file states"};
    return remarks[check];
}

static const char *precision_name(bool single)
{
    return single ? "single" : "double";
}

static nsd_status choose_output(const cli_run *run, nsd_gauge_save_options *output)
{
    const char *path = cli_value(run, "write"), *format = cli_value(run, "format");
    const char *precision = cli_value(run, "precision");
    NSD_REQUIRE(path || !(format || precision), NSD_BAD_ARGUMENT,
                "--%s describes the file to write: add --write OUT",
                format ? "format" : "precision");
    unsigned single = 0;
    NSD_TRY(cli_choose_gauge_format(run, path, &output->format));
    NSD_TRY(parse_choice("precision", precision, "double|single", &single));
    output->single_precision = single;
    output->progress = cli_gauge_progress;
    output->progress_context = "writing the gauge field";
    return NSD_OK;
}

static json_t *describe(const cli_run *run, const nsd_gauge_info *info, double seconds,
                        const nsd_gauge_save_options *output)
{
    json_t *result = json_pack(
        "{s:o, s:s, s:s, s:o, s:o, s:f, s:f, s:s, s:s, s:s, s:f, s:I, s:I, s:f}", "source",
        json_text(run->operands[0]), "format", nsd_gauge_format_name(info->format), "precision",
        precision_name(info->file_bytes && info->file_precision == NSD_SINGLE), "lattice",
        json_extent(info->extent), "grid", json_extent(info->grid), "plaquette", info->plaquette,
        "link_trace", info->link_trace, "checksum", check_name(info->checksum), "plaquette_check",
        check_name(info->plaquette_check), "link_trace_check", check_name(info->link_trace_check),
        "third_row_error", info->third_row_error, "zero_links", (json_int_t)info->zero_links,
        "bytes", (json_int_t)info->file_bytes, "seconds", seconds);
    if (cli_value(run, "write"))
        json_object_set_new(result, "written",
                            json_pack("{s:o, s:s, s:s}", "path", json_text(cli_value(run, "write")),
                                      "format", nsd_gauge_format_name(output->format), "precision",
                                      precision_name(output->single_precision)));
    return result;
}

static void print_field(const cli_run *run, const nsd_gauge_info *info, double seconds,
                        const nsd_gauge_save_options *output)
{
    const bool from_file = info->format != NSD_FORMAT_NONE;
    cli_table table = {0};
    table_row(&table, "field\t%s", run->operands[0]);
    if (from_file)
        table_row(&table, "format\t%s, %s precision", nsd_gauge_format_name(info->format),
                  precision_name(info->file_precision == NSD_SINGLE));
    table_row(&table, "lattice\t%s", nsd_extent_label(info->extent).chars);
    if (nsd_comm_size(run->comm) > 1)
        table_row(&table, "grid of ranks\t%s", nsd_extent_label(info->grid).chars);
    table_row(&table, "plaquette\t%.14g%s", info->plaquette, check_remark(info->plaquette_check));
    table_row(&table, "link trace\t%.14g%s", info->link_trace,
              check_remark(info->link_trace_check));
    table_row(&table, "SU(3) deviation\t%.1e at most, in the third row of a link",
              info->third_row_error);
    if (info->zero_links)
        table_row(&table, "zero links\t%ju, which form an open or Dirichlet boundary",
                  (uintmax_t)info->zero_links);
    if (from_file) {
        table_row(&table, "checksum\t%s",
                  info->checksum == NSD_CHECK_ABSENT ? "none in the file"
                                                     : check_name(info->checksum));
        table_row(&table, "read and checked\t%s in %.3g s (%.0f MB/s)",
                  nsd_bytes_label(info->file_bytes).chars, seconds,
                  1e-6 * (double)info->file_bytes / seconds);
    }
    if (cli_value(run, "write"))
        table_row(&table, "written\t%s (%s, %s precision)", cli_value(run, "write"),
                  nsd_gauge_format_name(output->format), precision_name(output->single_precision));
    table_print(&table, stdout);
}

static nsd_status write_and_report(cli_run *run, const nsd_gauge *gauge, double seconds,
                                   const nsd_gauge_save_options *output)
{
    const nsd_gauge_info *info = nsd_gauge_get_info(gauge);
    const char *path = cli_value(run, "write");
    if (path) {
        cli_warn_if_other_field(run, path, info);
        NSD_TRY(nsd_gauge_save(gauge, path, output));
    }
    if (cli_prints_text(run))
        print_field(run, info, seconds, output);
    return cli_add_result(run, describe(run, info, seconds, output));
}

static nsd_status run_gauge(cli_run *run)
{
    nsd_lattice lattice = NSD_LATTICE_INIT;
    nsd_gauge_save_options output = NSD_GAUGE_SAVE_OPTIONS_INIT;
    lattice.comm = run->comm;
    NSD_TRY(parse_extent("lattice", cli_value(run, "lattice"), lattice.extent));
    NSD_TRY(parse_extent("grid", cli_value(run, "grid"), lattice.grid));
    NSD_TRY(choose_output(run, &output));
    const cli_file_kind kind = output.format == NSD_FORMAT_NERSC ? CLI_NERSC_FILE : CLI_ILDG_FILE;
    const cli_output file = {"write", cli_value(run, "write"), kind,
                             .converts = cli_value(run, "format") != NULL};
    NSD_TRY(nsd_comm_agree(run->comm, file.path ? cli_check_output(run, file) : NSD_OK));

    nsd_gauge *gauge;
    const double start = nsd_now();
    NSD_TRY(cli_load_gauge(run, run->operands[0], &lattice, &gauge));
    const nsd_status status = write_and_report(run, gauge, nsd_now() - start, &output);
    nsd_gauge_destroy(gauge);
    return status;
}

const cli_command gauge_command = {
    .name = "gauge",
    .summary = "Check a gauge file, convert it, or write a generated field",
    .operands = "FILE|unit|random[:SEED]",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .run = run_gauge,
};
