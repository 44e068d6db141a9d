/* The figures of an experiment: each with its title, legend, panels and notes. */
#include "bench/report/gather.h"
#include "bench/report/report.h"

#include <math.h>
#include <string.h>

static const char *x_label_of(const figure *plotted)
{
    const char *label = text_in(plotted->plot, "x_label");
    const bool names_suffice =
        json_is_string(json_object_get(plotted->points->row, plotted->x_key));
    if (*label || names_suffice)
        return label;
    return plotted->setting ? plotted->setting : plotted->x_key;
}

static phrase baseline_label(const figure *plotted)
{
    const char *name, *joint = ": ";
    json_t *position;
    phrase label = phrase_of("baseline");
    const size_t most = plotted->lines ? 4 : 1;
    json_object_foreach (plotted->baselines, name, position) {
        if (*name && json_object_size(plotted->baselines) <= most)
            label = phrase_of("%s%s%s", label.chars, joint, name);
        joint = *name ? ", " : joint;
    }
    return label;
}

static void write_legend(nsd_text *out, const figure *plotted, bool keyed)
{
    const char *name;
    json_t *series;
    bool has_spread = false, has_unverified = false;
    for (size_t i = 0; i < plotted->count; i++) {
        has_spread |= plotted->points[i].spread > 0;
        has_unverified |= is_unverified(plotted->points[i].row);
    }
    put(out, "<ul class=legend>");
    json_object_foreach (plotted->series, name, series)
        if (keyed)
            draw_series_entry(out, (size_t)json_integer_value(series), name);
    if (json_object_size(plotted->baselines) > 0)
        draw_line_entry(out, plotted->lines ? "curve dashed" : "baseline", !plotted->lines,
                        baseline_label(plotted).chars);
    if (has_spread)
        draw_line_entry(out, "spread", plotted->lines,
                        *text_in(plotted->plot, "y_error") ? "standard error" : "spread");
    if (has_unverified)
        put(out, "<li class=unverified>%s</li>",
            plotted->lines ? "includes unverified rows" : "† unverified");
    put(out, "</ul>\n");
}

static size_t fewest_points(const figure *plotted)
{
    return plotted->lines ? 2 : 1;
}

static void draw_panels(nsd_text *out, const figure *plotted, bool keyed)
{
    chart_panel panel = {
        .points = plotted->points,
        .x_label = x_label_of(plotted),
        .log_x = flag_in(plotted->plot, "log_x"),
        .log_y = flag_in(plotted->plot, "log_y"),
        /* With several files the axis turns logarithmic sooner, to keep a slow device visible. */
        .widest_linear_range = keyed && !plotted->panel_per_file ? 30 : 300,
        .keyed = keyed,
        .names_baselines = json_object_size(plotted->baselines) > 1,
        .is_ratio = strcmp(plotted->y_key, "ratio") == 0,
    };
    if (flag_in(plotted->plot, "linear_y"))
        panel.widest_linear_range = INFINITY;
    const chart_point *end = plotted->points + plotted->count;
    json_t *position;
    put(out, "<div class=%s>", plotted->lines ? "beside" : "stacked");
    json_object_foreach (plotted->panels, panel.heading, position) {
        panel.points += panel.count;
        panel.count = 0;
        while (panel.points + panel.count < end &&
               panel.points[panel.count].panel == (size_t)json_integer_value(position))
            panel.count++;
        if (panel.count >= fewest_points(plotted))
            (plotted->lines ? draw_lines : draw_bars)(out, &panel);
    }
    put(out, "</div>");
}

static void write_missing(nsd_text *out, const figure *plotted)
{
    const char *reason, *joint = ": ";
    json_t *position;
    put(out, "<p class=note>%zu row%s not plotted", plotted->missing,
        plotted->missing == 1 ? " is" : "s are");
    json_object_foreach (plotted->reasons, reason, position) {
        put(out, "%s%s", joint, reason);
        joint = "; ";
    }
    put(out, ".</p>");
}

/* Whether some line has points at two values of the setting. */
static bool spans_settings(const figure *plotted)
{
    for (size_t i = 1; i < plotted->count; i++) {
        const chart_point *point = &plotted->points[i], *before = point - 1;
        if (point->x != before->x && (!plotted->lines || point->series == before->series))
            return true;
    }
    return false;
}

static void ask_for_runs(nsd_text *out, const figure *plotted)
{
    put(out, "<p class=note>This plot needs more runs. Run <code>nearside bench %s --json</code> ",
        plotted->experiment);
    if (strcmp(plotted->setting, "ranks") == 0)
        put(out, "under mpiexec with several numbers of ranks");
    else if (strcmp(plotted->setting, "power_limit_watts") == 0)
        put(out, "at several power limits, which an administrator sets");
    else
        put(out, "at several values of %s", plotted->setting);
    put(out, ", and give all the files to one report.</p>");
}

static void write_figure(nsd_text *out, const figure *plotted, const result_set *set)
{
    const bool lacks_runs = plotted->setting && !spans_settings(plotted);
    const bool drawn = plotted->count >= fewest_points(plotted) && !lacks_runs;
    const bool keyed = json_object_size(plotted->series) > 1 || plotted->setting ||
                       *text_in(plotted->plot, "series") ||
                       (set->count > 1 && !plotted->panel_per_file);
    const bool wide = !drawn || !plotted->lines || json_object_size(plotted->panels) > 1;
    const char *title = text_in(plotted->plot, "title");
    put(out, "<figure%s>", wide ? " class=wide" : "");
    if (*title)
        put(out, "<figcaption>%s</figcaption>", title);
    if (drawn) {
        write_legend(out, plotted, keyed);
        draw_panels(out, plotted, keyed);
    }
    if (lacks_runs)
        ask_for_runs(out, plotted);
    if (plotted->missing > 0)
        write_missing(out, plotted);
    put(out, "</figure>\n");
}

static void write_plot(nsd_text *out, const result_set *set, const json_t *plot,
                       const char *experiment)
{
    figure plotted;
    if (!figure_gather(&plotted, set, plot, experiment))
        out->failed = true;
    else if (plotted.count >= fewest_points(&plotted) || plotted.missing > 0 ||
             (plotted.count > 0 && plotted.setting))
        write_figure(out, &plotted, set);
    figure_release(&plotted);
}

/* A plot that several files declare is drawn once, from the rows of them all. */
static json_t *declared_plots(const result_set *set, const char *experiment)
{
    json_t *plots = json_object();
    for (const result_file *file = set->files; file < set->files + set->count; file++)
        for (size_t i = 0; i < json_array_size(file->plots); i++) {
            json_t *plot = json_array_get(file->plots, i);
            const char *owner = text_in(plot, "experiment");
            const phrase key =
                phrase_of("%s\n%s\n%s\n%s", text_in(plot, "rows"), text_in(plot, "x"),
                          text_in(plot, "y"), text_in(plot, "title"));
            if (strcmp(*owner ? owner : text_in(file->context, "command"), experiment) == 0 &&
                !json_object_get(plots, key.chars))
                json_object_set(plots, key.chars, plot);
        }
    return plots;
}

void write_plots(nsd_text *out, const result_set *set, const char *experiment)
{
    const char *key;
    json_t *plot, *plots = declared_plots(set, experiment);
    out->failed |= !plots;
    json_object_foreach (plots, key, plot)
        write_plot(out, set, plot, experiment);
    /* Every part of a declaration has a default. */
    if (json_object_size(plots) == 0)
        write_plot(out, set, NULL, experiment);
    json_decref(plots);
}
