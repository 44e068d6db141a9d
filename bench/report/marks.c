/* The pieces that every plot is made of. */
#include "bench/report/chart.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <string.h>

/* Shape tells series apart where colour cannot. Seven colours and five shapes make 35 pairs. */
enum {
    COLOUR_COUNT = 7
};

static const char *const shapes[] = {
    "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
    "M-4-4h8v8h-8z",
    "M0-5.5L5.5 4h-11z",
    "M0-5.5L5.5 0L0 5.5L-5.5 0z",
    "M0 5.5L5.5-4h-11z",
};

void define_markers(nsd_text *out)
{
    put(out, "<svg class=defs aria-hidden=true><defs>");
    for (size_t i = 0; i < NSD_COUNT_OF(shapes); i++)
        put(out, "<path id=m%zu d=\"%s\"/>", i, shapes[i]);
    put(out, "</defs></svg>\n");
}

phrase series_class(size_t series)
{
    return phrase_of("c%zu", series % COLOUR_COUNT);
}

void draw_marker(nsd_text *out, size_t series, double x, double y, const char *tip)
{
    put(out, "<use href=\"#m%zu\" class=%s x=\"%.2f%%\" y=\"%.2f%%\">",
        series % NSD_COUNT_OF(shapes), series_class(series).chars, x, 100 - y);
    if (*tip)
        put(out, "<title>%s</title>", tip);
    put(out, "</use>");
}

void draw_segment(nsd_text *out, const char *style, double x1, double y1, double x2, double y2)
{
    put(out, "<line class=\"%s\" x1=\"%.2f%%\" y1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"%.2f%%\"/>", style,
        x1, 100 - y1, x2, 100 - y2);
}

void draw_key(nsd_text *out, size_t series)
{
    put(out, "<svg class=key>");
    draw_marker(out, series, 50, 50, "");
    put(out, "</svg>");
}

void draw_series_entry(nsd_text *out, size_t series, const char *label)
{
    put(out, "<li>");
    draw_key(out, series);
    put(out, "%s</li>", label);
}

void draw_line_entry(nsd_text *out, const char *style, bool upright, const char *label)
{
    put(out, "<li><svg class=\"key%s\">", upright ? "" : " long");
    if (upright)
        draw_segment(out, style, 50, 0, 50, 100);
    else
        draw_segment(out, style, 0, 50, 100, 50);
    put(out, "</svg>%s</li>", label);
}

void draw_x_grid(nsd_text *out, const plot_axis *axis)
{
    for (size_t i = 0; i < axis->tick_count; i++) {
        const double x = axis_percent(axis, axis->ticks[i]);
        draw_segment(out, axis->ticks[i] == 0 ? "zero" : "grid", x, 0, x, 100);
    }
}

static size_t longest_label(const plot_axis *axis)
{
    size_t longest = 0;
    for (size_t i = 0; i < axis->tick_count; i++)
        longest = nsd_max(longest, strlen(tick_text(axis, i).chars));
    return longest;
}

/* Phones drop every other label of a crowded axis. */
void draw_x_labels(nsd_text *out, const plot_axis *axis)
{
    const bool crowded = axis->tick_count * longest_label(axis) > 30;
    put(out, "<svg class=ticks>");
    for (size_t i = 0; i < axis->tick_count; i++)
        put(out, "<text%s x=\"%.2f%%\" y=15>%s</text>", crowded && i % 2 ? " class=spare" : "",
            axis_percent(axis, axis->ticks[i]), tick_text(axis, i).chars);
    put(out, "</svg>");
}

void draw_heading(nsd_text *out, const char *heading, const plot_axis *axis)
{
    put(out, "<h4>%s</h4>", listed(heading, axis->logarithmic ? "log scale" : "").chars);
}

void open_frame(nsd_text *out, const chart_frame *frame, const char *heading)
{
    put(out, "<div>");
    draw_heading(out, heading, &frame->y);
    put(out,
        "<div class=frame style=\"padding-left:%zupx\"><svg class=area role=img aria-label=\"%s\">",
        12 + 6 * nsd_max(longest_label(&frame->y), 4), heading);
    draw_x_grid(out, &frame->x);
    for (size_t i = 0; i < frame->y.tick_count; i++) {
        const double tick = frame->y.ticks[i], y = axis_percent(&frame->y, tick);
        draw_segment(out, tick == 0 ? "zero" : "grid", 0, y, 100, y);
        put(out, "<text x=-9 y=\"%.2f%%\" dy=4>%s</text>", 100 - y, tick_text(&frame->y, i).chars);
    }
}

void close_frame(nsd_text *out, const chart_frame *frame, const char *x_label)
{
    put(out, "</svg>");
    draw_x_labels(out, &frame->x);
    put(out, "<p>%s</p></div></div>\n",
        listed(x_label, frame->x.logarithmic ? "log scale" : "").chars);
}
