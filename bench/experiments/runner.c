#include "bench/experiments/runner.h"

#include "host/cli/progress.h"
#include "host/cli/table.h"

#include <fnmatch.h>
#include <math.h>

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* Three or four digits, with no exponent at ordinary sizes. */
static nsd_label quantity(double value, const char *unit)
{
    nsd_label label;
    snprintf(label.chars, sizeof label.chars, fabs(value) >= 100 ? "%.0f %s" : "%.3g %s", value,
             unit);
    return label;
}

static void tabulate(cli_table *table, const json_t *row)
{
    const char *name = text_at(row, "name"), *unit = text_at(row, "unit");
    if (json_is_null(json_object_get(row, "value"))) {
        table_row(table, "%s\tnot measured: %s", name, text_at(row, "reason"));
        return;
    }
    const json_t *baseline = json_object_get(row, "baseline");
    char versus[160] = "-\t-";
    if (json_is_object(baseline))
        snprintf(versus, sizeof versus, "%s, %s\t%.2f", text_at(baseline, "name"),
                 quantity(number_at(baseline, "value"), unit).chars, number_at(row, "ratio"));
    const char *check = json_is_true(json_object_get(row, "verified")) ? "passed" : "none";
    table_row(table, "%s\t%s\t%.1f%%\t%s\t%s", name, quantity(number_at(row, "value"), unit).chars,
              100 * number_at(row, "spread"), versus, text_at(row, "failure") ? "FAILED" : check);
    if (text_at(row, "remark"))
        table_row(table, "  %s", text_at(row, "remark"));
    if (text_at(row, "detail"))
        table_row(table, "  %s", text_at(row, "detail"));
    if (json_is_number(json_object_get(row, "joules")))
        table_row(table, "  energy\t%s an iteration",
                  quantity(number_at(row, "joules"), "J").chars);
}

static void print_rows(const cli_run *run, const json_t *rows, size_t first)
{
    cli_table table = {0};
    table_row(&table, "case\tvalue\tspread\tbaseline\tratio\tcheck");
    for (size_t i = first; i < json_array_size(rows); i++) {
        tabulate(&table, json_array_get(rows, i));
        bench_tabulate_counters(&table, run, json_array_get(rows, i), "  ");
    }
    putchar('\n');
    table_print(&table, stdout);
    fflush(stdout);
}

static json_t *describe_plot(const char *experiment, const bench_plot *plot)
{
    return json_pack("{s:s, s:s, s:s, s:s, s:s, s:s, s:s, s:s, s:s*, s:b, s:b}", "experiment",
                     experiment, "title", plot->title, "kind",
                     plot->kind == BENCH_LINES ? "lines" : "bars", "rows", plot->rows, "x",
                     plot->x ? plot->x : "name", "x_label", plot->x_label ? plot->x_label : "", "y",
                     plot->y ? plot->y : "value", "y_label", plot->y_label ? plot->y_label : "",
                     "series", plot->series, "log_x", plot->log_x, "log_y", plot->log_y);
}

static nsd_status declare_plots(const bench_session *session, const bench_experiment *experiment)
{
    json_t *plots = json_object_get(session->run->document, "plots");
    for (const bench_plot *plot = experiment->plots; plot && plot->title; plot++)
        NSD_REQUIRE_MEMORY(!json_array_append_new(plots, describe_plot(experiment->name, plot)));
    NSD_REQUIRE_MEMORY(!session->rows_lost);
    return NSD_OK;
}

static void flag_if_named(json_t *row, const char *const *patterns, const char *flag)
{
    for (size_t i = 0; i < BENCH_MOST_PATTERNS && patterns[i]; i++)
        if (fnmatch(patterns[i], text_at(row, "name"), 0) == 0)
            json_object_set_new(row, flag, json_true());
}

static nsd_status run_experiment(bench_session *session, const bench_experiment *experiment,
                                 const json_t *rows)
{
    const size_t first = json_array_size(rows);
    session->experiment = experiment->name;
    cli_progress(experiment->name, -1);
    nsd_status status = experiment->run(session);
    for (size_t i = first; i < json_array_size(rows); i++) {
        flag_if_named(json_array_get(rows, i), experiment->headlines, "headline");
        flag_if_named(json_array_get(rows, i), experiment->yardsticks, "yardstick");
    }
    const bool has_rows = json_array_size(rows) > first;
    if (has_rows && cli_prints_text(session->run))
        print_rows(session->run, rows, first);
    if (status == NSD_OK && (has_rows || session->rows_lost))
        status = declare_plots(session, experiment);
    if (status == NSD_OK && has_rows)
        cli_secure_results(session->run);
    return nsd_comm_agree(session->run->comm, status);
}

nsd_status bench_run_experiments(bench_session *session, const bench_experiment *const *experiments,
                                 size_t count)
{
    json_t *document = session->run->document;
    const json_t *rows = json_object_get(document, "results"), *row;
    json_object_set_new(document, "plots", json_array());
    for (size_t i = 0; i < count; i++)
        NSD_TRY(run_experiment(session, experiments[i], rows));

    NSD_REQUIRE(!session->only || json_array_size(rows) > 0, NSD_BAD_ARGUMENT,
                "--only '%s' matches no case: a run with --quick shows their names", session->only);
    size_t index;
    json_array_foreach (rows, index, row)
        NSD_REQUIRE(!text_at(row, "failure"), NSD_BAD_DATA, "%s failed its check: %s",
                    text_at(row, "name"), text_at(row, "failure"));
    return NSD_OK;
}
