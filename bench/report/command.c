#include "host/cli/command.h"
#include "bench/report/report.h"
#include "host/cli/output.h"
#include "host/cli/output_files.h"

#include "host/runtime/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *option, *format;
    cli_file_kind kind;
    void (*write)(nsd_text *out, const result_set *set);
    const char *path; /* NULL where not asked for */
    nsd_text text;
} output;

enum {
    OUTPUT_COUNT = 2
};

static bool is_printed(const output *wanted)
{
    return wanted->path && strcmp(wanted->path, "-") == 0;
}

static bool is_file(const output *wanted)
{
    return wanted->path && !is_printed(wanted);
}

static nsd_status check_path(cli_run *run, const output *wanted)
{
    const char *extension = strrchr(wanted->path, '.');
    const bool is_option = strncmp(wanted->path, "--", 2) == 0;
    if (!is_option)
        NSD_TRY(cli_check_output(run,
                                 (cli_output){wanted->option, wanted->path, .kind = wanted->kind}));
    /* A page or CSV under such a name would later be taken for a result file. */
    NSD_REQUIRE(!is_option && (!extension || strcasecmp(extension, ".json") != 0), NSD_BAD_ARGUMENT,
                "--%s needs the .%s file to write, or - for standard output, not '%s'",
                wanted->option, wanted->format, wanted->path);
    return NSD_OK;
}

static nsd_status check_outputs(cli_run *run, const output outputs[OUTPUT_COUNT])
{
    const output *html = &outputs[0], *csv = &outputs[1];
    NSD_REQUIRE(html->path || csv->path, NSD_BAD_ARGUMENT,
                "nothing to write: give --output REPORT.html, --csv FILE or both");
    NSD_REQUIRE(is_printed(html) + is_printed(csv) + (cli_value(run, "json") != NULL) <= 1,
                NSD_BAD_ARGUMENT,
                "only one of --output -, --csv - and --json can have standard output");
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (is_file(&outputs[i]))
            NSD_TRY(check_path(run, &outputs[i]));
    return NSD_OK;
}

/* Each file keeps its temporary name until those after it are written, so a failure leaves none. */
static nsd_status save(const output *outputs, size_t count)
{
    if (count == 0)
        return NSD_OK;
    if (!is_file(outputs))
        return save(outputs + 1, count - 1);
    nsd_draft draft;
    NSD_TRY(nsd_draft_begin(outputs->path, &draft));
    const nsd_status status = nsd_draft_write(&draft, 0, outputs->text.chars, outputs->text.length);
    return nsd_draft_end(&draft, status == NSD_OK ? save(outputs + 1, count - 1) : status);
}

static nsd_status announce(cli_run *run, const result_set *set, const output *written, bool quiet)
{
    size_t rows = 0;
    for (size_t i = 0; i < set->count; i++)
        rows += json_array_size(set->files[i].rows);
    if (is_printed(written))
        fwrite(written->text.chars, 1, written->text.length, stdout);
    else if (!quiet)
        printf("wrote %s: %zu row%s from %zu file%s\n", written->path, rows, plural(rows),
               set->count, plural(set->count));
    return cli_add_result(run, json_pack("{s:o, s:s, s:I, s:I, s:I}", "path",
                                         json_text(written->path), "format", written->format,
                                         "bytes", (json_int_t)written->text.length, "files",
                                         (json_int_t)set->count, "rows", (json_int_t)rows));
}

static nsd_status make_report(cli_run *run, result_set *set, output outputs[OUTPUT_COUNT])
{
    NSD_TRY(check_outputs(run, outputs));
    NSD_TRY(results_load(set, run->operands, (size_t)run->operand_count));
    bool quiet = !cli_prints_text(run);
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        if (outputs[i].path)
            outputs[i].write(&outputs[i].text, set);
        NSD_REQUIRE_MEMORY(!outputs[i].text.failed);
        quiet |= is_printed(&outputs[i]);
    }
    NSD_TRY(save(outputs, OUTPUT_COUNT));
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (outputs[i].path)
            NSD_TRY(announce(run, set, &outputs[i], quiet));
    return NSD_OK;
}

static nsd_status run_report(cli_run *run)
{
    if (nsd_comm_rank(run->comm) != 0)
        return NSD_OK;
    result_set set = {0};
    output outputs[OUTPUT_COUNT] = {
        {.option = "output",
         .format = "html",
         .kind = CLI_HTML_FILE,
         .write = write_page,
         .path = cli_value(run, "output")},
        {.option = "csv",
         .format = "csv",
         .kind = CLI_CSV_FILE,
         .write = write_csv,
         .path = cli_value(run, "csv")},
    };
    const nsd_status status = make_report(run, &set, outputs);
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        free(outputs[i].text.chars);
    results_release(&set);
    return status;
}

static const cli_option options[] = {
    {"output", "REPORT.html", "write the summary, plots and tables as one page"},
    {"csv", "FILE|-", "write the rows as CSV; - is standard output"},
    {0},
};

const cli_command report_command = {
    .name = "report",
    .summary = "Turn results saved with --json into an HTML report or CSV",
    .operands = "RESULTS.json...",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .options = options,
    .run = run_report,
};
