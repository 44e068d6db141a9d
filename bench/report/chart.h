/* Points ready to draw, and the two ways to draw them.
 *
 * Places in the SVG are percentages, and there is no viewBox around text: a plot stretches to any
 * width while its labels keep their size. Names are HTML beside the SVG, so that they wrap. */
#ifndef NSD_REPORT_CHART_H
#define NSD_REPORT_CHART_H

#include "bench/report/axis.h"
#include "bench/report/verdict.h"

typedef struct {
    size_t panel, series;
    double x; /* for a bar, the position of its name */
    double y;
    double spread;   /* relative */
    bool is_error;   /* the spread is a standard error */
    double baseline; /* NaN without one */
    const char *name;
    const json_t *row;
    outcome verdict;
    size_t order; /* of arrival */
} chart_point;

/* The points that share a pair of axes. */
typedef struct {
    const chart_point *points;
    size_t count;
    const char *heading; /* names the y axis */
    const char *x_label;
    bool log_x, log_y;
    double widest_linear_range; /* of highest to lowest y: beyond it the axis is logarithmic */
    bool keyed;                 /* there are several series, so each bar has a marker */
    bool names_baselines;       /* the baselines differ, so each bar names its own */
    bool is_ratio;              /* every baseline is 1 */
} chart_panel;

typedef struct {
    plot_axis x, y;
} chart_frame;

/* bars.c and lines.c. Bars come ordered by x, and lines by series and then x. */
void draw_bars(nsd_text *out, const chart_panel *panel);
void draw_lines(nsd_text *out, const chart_panel *panel);

/* marks.c */

/* Once in a page: the markers that the rest refer to. */
void define_markers(nsd_text *out);

/* The CSS class that colours a series. */
phrase series_class(size_t series);

/* Places run from 0 to 100, rightwards and upwards. `tip` is what hovering shows. */
void draw_marker(nsd_text *out, size_t series, double x, double y, const char *tip);
void draw_segment(nsd_text *out, const char *style, double x1, double y1, double x2, double y2);

/* A series' marker, within text. */
void draw_key(nsd_text *out, size_t series);

/* Entries of a legend. `style` is the CSS class of a line. */
void draw_series_entry(nsd_text *out, size_t series, const char *label);
void draw_line_entry(nsd_text *out, const char *style, bool upright, const char *label);

void draw_x_grid(nsd_text *out, const plot_axis *axis);
void draw_x_labels(nsd_text *out, const plot_axis *axis);
void draw_heading(nsd_text *out, const char *heading, const plot_axis *axis);

/* What is drawn between these two lies on the frame's axes. */
void open_frame(nsd_text *out, const chart_frame *frame, const char *heading);
void close_frame(nsd_text *out, const chart_frame *frame, const char *x_label);

#endif
