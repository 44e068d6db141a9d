#include "bench/experiments/runner.h"

#include "bench/experiments/load.h"
#include "bench/report/verdict.h"
#include "host/cli/progress.h"
#include "host/cli/table.h"

#include <fnmatch.h>
#include <math.h>

static bool flag_at(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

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
    const char *check = flag_at(row, "verified") ? "passed" : "none";
    const char *verdict = text_at(row, "verdict");
    table_row(table, "%s\t%s\t%.1f%%\t%s%s%s\t%s", name,
              quantity(number_at(row, "value"), unit).chars, 100 * number_at(row, "spread"), versus,
              verdict ? " " : "", verdict ? verdict : "",
              text_at(row, "failure") ? "FAILED" : check);
    static const char *const notes[] = {"caveat", "remark", "detail"};
    for (size_t i = 0; i < NSD_COUNT_OF(notes); i++)
        if (text_at(row, notes[i]))
            table_row(table, "  %s", text_at(row, notes[i]));
    if (json_is_number(json_object_get(row, "joules")))
        table_row(table, "  energy\t%s an iteration",
                  quantity(number_at(row, "joules"), "J").chars);
}

/* Adds either the headline rows from `first` on or the others, under a heading. */
static void tabulate_rows(cli_table *table, const cli_run *run, const json_t *rows, size_t first,
                          bool headlines)
{
    for (size_t i = first, shown = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (flag_at(row, "headline") != headlines)
            continue;
        if (shown++ == 0) {
            table_row(table, "%s", "");
            table_row(table, "%s\tvalue\tspread\tbaseline\tratio\tcheck",
                      headlines ? "headline" : "case");
        }
        tabulate(table, row);
        bench_tabulate_counters(table, run, row, "  ");
    }
}

static void print_rows(bench_session *session, const json_t *rows, size_t first)
{
    cli_table table = {0};
    tabulate_rows(&table, session->run, rows, first, true);
    tabulate_rows(&table, session->run, rows, first, false);
    table_print(&table, stdout);
    for (size_t i = 0; i < NSD_COUNT_OF(session->details); i++)
        table_print(&session->details[i], stdout);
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
    for (size_t i = 0; i < BENCH_MAX_PATTERNS && patterns[i]; i++)
        if (fnmatch(patterns[i], text_at(row, "name"), 0) == 0)
            json_object_set_new(row, flag, json_true());
}

static void set_verdict(json_t *row)
{
    const double spread =
        hypot(number_at(row, "spread"), number_at(json_object_get(row, "baseline"), "spread"));
    const char *word =
        outcome_word(judge(number_at(row, "ratio"), spread, flag_at(row, "yardstick")));
    if (*word && json_is_number(json_object_get(row, "ratio")) && !text_at(row, "failure"))
        json_object_set_new(row, "verdict", json_string(word));
}

static void warn_if_busy(const json_t *context)
{
    const double load = number_at(context, "other_load"), cores = number_at(context, "host_cores");
    if (is_busy(load, cores))
        printf("\nThe machine was busy, so these times are unreliable: other programs used %.1f of "
               "its %.0f cores.\n",
               load, cores);
}

static nsd_status run_experiment(bench_session *session, const bench_experiment *experiment,
                                 const json_t *rows, const bench_load *start)
{
    const size_t first = json_array_size(rows);
    session->experiment = experiment->name;
    cli_progress(experiment->name, -1);
    nsd_status status = experiment->run(session);
    for (size_t i = first; i < json_array_size(rows); i++) {
        flag_if_named(json_array_get(rows, i), experiment->headlines, "headline");
        flag_if_named(json_array_get(rows, i), experiment->references, "yardstick");
        if (!session->quick)
            set_verdict(json_array_get(rows, i));
    }
    const bool has_rows = json_array_size(rows) > first;
    if (has_rows && cli_prints_text(session->run))
        print_rows(session, rows, first);
    if (status == NSD_OK && (has_rows || session->rows_lost))
        status = declare_plots(session, experiment);
    NSD_TRY(nsd_comm_agree(session->run->comm, status));
    NSD_TRY(bench_record_load(session->run, start));
    if (has_rows)
        cli_secure_results(session->run);
    return NSD_OK;
}

nsd_status bench_run_experiments(bench_session *session, const bench_experiment *const *experiments,
                                 size_t count)
{
    json_t *document = session->run->document;
    const json_t *rows = json_object_get(document, "results"), *row;
    json_object_set_new(document, "plots", json_array());
    const bench_load start = bench_read_load(session->run);
    for (size_t i = 0; i < count; i++)
        NSD_TRY(run_experiment(session, experiments[i], rows, &start));

    NSD_REQUIRE(!session->only || json_array_size(rows) > 0, NSD_BAD_ARGUMENT,
                "--only '%s' matches no case: a run with --quick shows their names", session->only);
    if (cli_prints_text(session->run))
        warn_if_busy(json_object_get(document, "context"));
    size_t index;
    json_array_foreach (rows, index, row)
        NSD_REQUIRE(!text_at(row, "failure"), NSD_BAD_DATA, "%s failed its check: %s",
                    text_at(row, "name"), text_at(row, "failure"));
    return NSD_OK;
}
