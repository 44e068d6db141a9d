/* Lines over a numeric x axis, each with its spread and its dashed baseline. */
#include "bench/report/chart.h"
#include "bench/report/results.h"

#include <math.h>
#include <string.h>

enum {
    MAX_MARKERS = 33 /* on one line */
};

/* A sweep over a few well-spaced settings reads best with a tick at each. */
static void tick_at_points(plot_axis *axis, const chart_panel *panel, plot_axis extent)
{
    extent.logarithmic = axis->logarithmic;
    if (extent.low == extent.high || !axis_shows(axis, extent.low))
        return;
    for (double tick = extent.low; extent.tick_count < MAX_TICKS;) {
        extent.ticks[extent.tick_count++] = tick;
        double next = INFINITY;
        for (size_t i = 0; i < panel->count; i++)
            if (panel->points[i].x > tick)
                next = fmin(next, panel->points[i].x);
        if (isinf(next))
            *axis = extent;
        if (axis_percent(&extent, next) - axis_percent(&extent, tick) < 14)
            return;
        tick = next;
    }
}

static chart_frame fit_frame(const chart_panel *panel)
{
    chart_frame frame = {0};
    for (const chart_point *point = panel->points; point < panel->points + panel->count; point++) {
        axis_include(&frame.x, point->x);
        axis_include(&frame.y, point->y * (1 + fmin(point->spread, 0.5)));
        axis_include(&frame.y, point->y * (1 - fmin(point->spread, 0.5)));
        axis_include(&frame.y, point->baseline);
    }
    const plot_axis extent = frame.x;
    axis_fit(&frame.x, panel->log_x);
    tick_at_points(&frame.x, panel, extent);
    const double range = axis_range(&frame.y);
    if (range > 2)
        axis_include(&frame.y, 0);
    axis_fit(&frame.y, panel->log_y || range > panel->widest_linear_range);
    return frame;
}

static bool frame_shows(const chart_frame *frame, double x, double y)
{
    return axis_shows(&frame->x, x) && axis_shows(&frame->y, y);
}

/* A path takes no percentages, so it lies in a stretched box of its own. */
static void draw_path(nsd_text *out, const chart_frame *frame, const chart_point *points,
                      size_t count, bool of_baseline)
{
    put(out,
        "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=none><path class=\"curve %s%s\" d=\"",
        series_class(points->series).chars, of_baseline ? " dashed" : "");
    bool joined = false;
    for (size_t i = 0; i < count; i++) {
        const double y = of_baseline ? points[i].baseline : points[i].y;
        const bool shown = frame_shows(frame, points[i].x, y);
        if (shown)
            put(out, "%s%.2f %.2f", joined ? "L" : "M", axis_percent(&frame->x, points[i].x),
                100 - axis_percent(&frame->y, y));
        joined = shown;
    }
    put(out, "\"/></svg>");
}

static void draw_spread(nsd_text *out, const chart_frame *frame, const chart_point *point)
{
    const double x = axis_percent(&frame->x, point->x), cap = 0.9;
    const double ends[] = {axis_percent(&frame->y, point->y * (1 - point->spread)),
                           axis_percent(&frame->y, point->y * (1 + point->spread))};
    draw_segment(out, "spread", x, ends[0], x, ends[1]);
    for (size_t i = 0; point->is_error && i < 2; i++)
        draw_segment(out, "spread", x - cap, ends[i], x + cap, ends[i]);
}

static void draw_point(nsd_text *out, const chart_frame *frame, const chart_point *point)
{
    const double x = axis_percent(&frame->x, point->x);
    if (point->spread > 0 && !point->is_error)
        draw_spread(out, frame, point);
    const phrase tip =
        phrase_of("%s at %s", number_text(point->y).chars, number_text(point->x).chars);
    draw_marker(out, point->series, x, axis_percent(&frame->y, point->y),
                listed(text_in(point->row, "name"), tip.chars).chars);
}

static void draw_series(nsd_text *out, const chart_frame *frame, const chart_point *points,
                        size_t count, bool with_baseline)
{
    if (with_baseline && count > 1)
        draw_path(out, frame, points, count, true);
    if (with_baseline && count == 1 && frame_shows(frame, points->x, points->baseline)) {
        const double x = axis_percent(&frame->x, points->x);
        const double y = axis_percent(&frame->y, points->baseline);
        draw_segment(out, phrase_of("curve dashed %s", series_class(points->series).chars).chars,
                     x - 3, y, x + 3, y);
    }
    draw_path(out, frame, points, count, false);
    for (size_t i = 0; i < count; i += (count + MAX_MARKERS - 1) / MAX_MARKERS)
        if (frame_shows(frame, points[i].x, points[i].y))
            draw_point(out, frame, &points[i]);
    /* Errors are often smaller than a marker, so they lie on top. */
    for (size_t i = 0; i < count; i++)
        if (points[i].is_error && frame_shows(frame, points[i].x, points[i].y))
            draw_spread(out, frame, &points[i]);
    put(out, "\n");
}

void draw_lines(nsd_text *out, const chart_panel *panel)
{
    const chart_frame frame = fit_frame(panel);
    const chart_point *points = panel->points;
    open_frame(out, &frame, panel->heading);
    if (panel->is_ratio)
        draw_segment(out, "curve dashed", 0, axis_percent(&frame.y, 1), 100,
                     axis_percent(&frame.y, 1));
    size_t hidden = 0;
    for (size_t first = 0, end = 0; first < panel->count; first = end) {
        for (; end < panel->count && points[end].series == points[first].series; end++)
            hidden += !frame_shows(&frame, points[end].x, points[end].y);
        draw_series(out, &frame, points + first, end - first, !panel->is_ratio);
    }
    const phrase omission = phrase_of("%s (%zu point%s at or below zero left out)", panel->x_label,
                                      hidden, plural(hidden));
    close_frame(out, &frame, hidden ? omission.chars : panel->x_label);
}
