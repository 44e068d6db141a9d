/* Horizontal bars: a name, then for each series its bar, its figure and its verdict. */
#include "bench/report/chart.h"
#include "bench/report/results.h"

#include <math.h>

static plot_axis fit_axis(const chart_panel *panel)
{
    plot_axis axis = {0};
    for (size_t i = 0; i < panel->count; i++) {
        axis_include(&axis, panel->points[i].y);
        axis_include(&axis, panel->points[i].baseline);
    }
    const bool logarithmic = panel->log_y || axis_range(&axis) > panel->widest_linear_range;
    for (size_t i = 0; i < panel->count; i++)
        axis_include(&axis, panel->points[i].y * (1 + fmin(panel->points[i].spread, 1)));
    axis_include(&axis, 0);
    axis_fit(&axis, logarithmic);
    return axis;
}

/* A logarithmic axis has no zero for a bar to start from, so there it is a dot. */
static void draw_bar(nsd_text *out, const plot_axis *axis, const chart_point *point)
{
    const double end = axis_percent(axis, point->y);
    const phrase style =
        phrase_of("%s %s", axis->logarithmic ? "stem" : "bar", series_class(point->series).chars);
    draw_segment(out, style.chars, axis_percent(axis, 0), 50, end, 50);
    if (point->spread > 0)
        draw_segment(out, "spread", axis_percent(axis, point->y * (1 - point->spread)), 50,
                     axis_percent(axis, point->y * (1 + point->spread)), 50);
    if (axis->logarithmic)
        draw_marker(out, point->series, end, 50, "");
}

static void draw_track(nsd_text *out, const chart_panel *panel, const plot_axis *axis,
                       const chart_point *point)
{
    put(out, "<div class=track>");
    if (panel->keyed)
        draw_key(out, point->series);
    put(out, "<svg class=area>");
    draw_x_grid(out, axis);
    if (axis_shows(axis, point->baseline)) {
        const double x = axis_percent(axis, point->baseline);
        draw_segment(out, "baseline", x, 10, x, 90);
    }
    if (axis_shows(axis, point->y))
        draw_bar(out, axis, point);
    put(out, "</svg></div>");
}

static void write_figures(nsd_text *out, const chart_panel *panel, const chart_point *point)
{
    const outcome result = isnan(point->baseline) ? NOT_COMPARED : point->verdict;
    put(out, "<div class=amount>%s%s</div><div class=\"verdict %s\">", number_text(point->y).chars,
        is_unverified(point->row) ? "†" : "", outcome_word(result));
    if (result != NOT_COMPARED && !panel->is_ratio)
        put(out, "%s ", ratio_text(number_in(point->row, "ratio")).chars);
    put(out, "%s</div>\n", outcome_word(result));
}

/* Returns how many bars from `first` on go under the name. */
static size_t write_name(nsd_text *out, const chart_panel *panel, const chart_point *first)
{
    const char *baseline = "";
    size_t count = 0;
    for (; first + count < panel->points + panel->count && first[count].x == first->x; count++)
        if (!*baseline)
            baseline = text_in(first[count].row, "baseline.name");
    put(out, "<div class=name style=\"--bars:%zu\">%s", count, first->name);
    if (panel->names_baselines && *baseline)
        put(out, " <small>against %s</small>", baseline);
    put(out, "</div>");
    return count;
}

void draw_bars(nsd_text *out, const chart_panel *panel)
{
    const plot_axis axis = fit_axis(panel);
    put(out, "<div>");
    draw_heading(out, panel->heading, &axis);
    put(out, "<div class=bars>\n");
    if (*panel->x_label)
        put(out, "<div class=caption>%s</div>", panel->x_label);
    for (const chart_point *point = panel->points; point < panel->points + panel->count;) {
        if (panel->keyed && point > panel->points)
            put(out, "<div class=gap></div>");
        for (size_t left = write_name(out, panel, point); left > 0; left--, point++) {
            draw_track(out, panel, &axis, point);
            write_figures(out, panel, point);
        }
    }
    put(out, "<div class=scale>");
    draw_x_labels(out, &axis);
    put(out, "</div></div></div>\n");
}
