#include "bench/report/gather.h"

#include "host/runtime/system.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_POINTS_OF_ARRAY = 1000
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool y_is(const figure *plotted, const char *key)
{
    return strcmp(plotted->y_key, key) == 0;
}

static bool next_plotted_row(const figure *plotted, const result_set *set, row_walk *walk)
{
    const char *prefix = text_in(plotted->plot, "rows");
    while (next_row(set, walk)) {
        const bool chosen = *prefix ? starts_with(text_in(walk->row, "name"), prefix)
                                    : !strcmp(experiment_of(walk).chars, plotted->experiment);
        const bool has_x = plotted->setting || !*plotted->x_key ||
                           json_object_get(walk->row, plotted->x_key) ||
                           json_is_array(json_object_get(walk->row, plotted->y_key));
        const bool skipped = json_is_null(json_object_get(walk->row, "value"));
        if (chosen && (skipped || (has_x && json_object_get(walk->row, plotted->y_key))))
            return true;
    }
    return false;
}

static const json_t *x_of(const figure *plotted, const row_walk *walk)
{
    if (plotted->setting)
        return json_object_get(walk->file->context, plotted->setting);
    return json_object_get(walk->row, *plotted->x_key ? plotted->x_key : "name");
}

/* Lines need several numbers along x: a plot over names, or at one number, becomes bars. */
static void choose_layout(figure *plotted, const result_set *set)
{
    const char *unit = NULL;
    const json_t *last_x = NULL;
    bool has_arrays = false, x_varies = false;
    plotted->lines = strcmp(text_in(plotted->plot, "kind"), "lines") == 0;
    for (row_walk walk = {0}; next_plotted_row(plotted, set, &walk);) {
        const json_t *x = x_of(plotted, &walk), *y = json_object_get(walk.row, plotted->y_key);
        has_arrays |= json_is_array(y);
        if (!json_is_number(y))
            continue;
        plotted->lines &= !x || json_is_null(x) || json_is_number(x);
        x_varies |= last_x && !json_equal(x, last_x);
        last_x = x;
        plotted->mixed_units |= unit && strcmp(unit, text_in(walk.row, "unit")) != 0;
        unit = text_in(walk.row, "unit");
    }
    plotted->lines = has_arrays || (plotted->lines && (x_varies || plotted->setting));
    plotted->panel_per_file =
        !plotted->setting && (has_arrays || *text_in(plotted->plot, "series"));
}

static phrase quantity_of(const figure *plotted, const json_t *row)
{
    const char *label = text_in(plotted->plot, "y_label"), *unit = text_in(row, "unit");
    if (!y_is(plotted, "value"))
        return phrase_of("%s", *label ? label : plotted->y_key);
    if (plotted->mixed_units || !*label)
        return phrase_of("%s", unit);
    return strstr(label, unit) ? phrase_of("%s", label) : phrase_of("%s (%s)", label, unit);
}

static phrase panel_of(const figure *plotted, const result_set *set, const row_walk *walk)
{
    const json_t *higher = json_object_get(walk->row, "higher_is_better");
    phrase heading = quantity_of(plotted, walk->row);
    if (y_is(plotted, "value") && json_is_boolean(higher))
        heading =
            listed(heading.chars, json_is_true(higher) ? "higher is better" : "lower is better");
    if (plotted->panel_per_file && set->count > 1)
        return phrase_of("%s: %s", walk->file->label.chars, heading.chars);
    return heading;
}

static phrase short_name(const figure *plotted, const char *name)
{
    const phrase head = phrase_of("%s/", plotted->experiment);
    return phrase_of("%s", name + (starts_with(name, head.chars) ? strlen(head.chars) : 0));
}

static phrase series_name(const figure *plotted, const row_walk *walk)
{
    const char *key = text_in(plotted->plot, "series"), *name = text_in(walk->row, "name");
    const json_t *value = json_object_get(walk->row, key);
    if (json_is_string(value))
        return value_text(value);
    if (value && !json_is_null(value))
        return phrase_of("%s %s", key, value_text(value).chars);
    return *name ? short_name(plotted, name) : phrase_of("result %zu", walk->rows_passed);
}

/* Where a series is a file, it has the same colour throughout the report. */
static size_t series_of(const figure *plotted, const result_set *set, const row_walk *walk)
{
    if (plotted->setting) {
        const phrase settings = settings_label(set, walk->file, plotted->setting);
        return position_of(plotted->series,
                           listed(series_name(plotted, walk).chars, settings.chars).chars);
    }
    if (plotted->panel_per_file)
        return position_of(plotted->series, series_name(plotted, walk).chars);
    json_object_set_new(plotted->series, walk->file->label.chars,
                        json_integer((json_int_t)walk->file_index));
    return walk->file_index;
}

static bool add_point(figure *plotted, chart_point point)
{
    const double scale = number_in(plotted->plot, "y_scale");
    if (isfinite(scale * point.y)) {
        point.y *= scale;
        point.baseline *= scale;
    }
    if (plotted->count == plotted->capacity) {
        const size_t capacity = 2 * plotted->capacity + 64;
        chart_point *grown = realloc(plotted->points, capacity * sizeof *grown);
        if (!grown)
            return false;
        plotted->points = grown;
        plotted->capacity = capacity;
    }
    point.order = plotted->count;
    plotted->points[plotted->count++] = point;
    return true;
}

/* A history, such as a correlator: against the array `xs` if there is one, else the index. */
static bool add_array(figure *plotted, chart_point point, const json_t *xs, const json_t *ys)
{
    const size_t count = json_array_size(ys), kept = nsd_min(count, MAX_POINTS_OF_ARRAY);
    const json_t *errors = json_object_get(point.row, text_in(plotted->plot, "y_error"));
    for (size_t k = 0; k < kept; k++) {
        const size_t i = k * (count - 1) / nsd_max(kept - 1, 1);
        point.x = json_is_array(xs) ? as_number(json_array_get(xs, i)) : (double)i;
        point.y = as_number(json_array_get(ys, i));
        const double spread = fabs(as_number(json_array_get(errors, i)) / point.y);
        point.is_error = isfinite(spread);
        point.spread = point.is_error ? spread : 0;
        if (!isnan(point.x) && !isnan(point.y) && !add_point(plotted, point))
            return false;
    }
    return true;
}

static bool add_bar(figure *plotted, chart_point point, const json_t *x)
{
    const phrase name = short_name(plotted, value_text(x).chars);
    point.x = (double)position_of(plotted->bar_names, name.chars);
    point.name = json_object_iter_key(json_object_iter_at(plotted->bar_names, name.chars));
    return point.name && add_point(plotted, point);
}

static void note_missing(figure *plotted, const row_walk *walk, bool has_y)
{
    const char *reason = !has_y             ? reason_in(walk->row, plotted->y_key)
                         : plotted->setting ? reason_in(walk->file->context, plotted->setting)
                                            : reason_in(walk->row, plotted->x_key);
    if (*reason)
        position_of(plotted->reasons, reason);
    plotted->missing += has_y || *reason || y_is(plotted, "value");
}

static bool add_row(figure *plotted, const result_set *set, const row_walk *walk)
{
    const json_t *row = walk->row, *x = x_of(plotted, walk);
    const json_t *y = json_object_get(row, plotted->y_key);
    if (!json_is_array(y) && (!json_is_number(y) || !x || json_is_null(x))) {
        note_missing(plotted, walk, json_is_number(y));
        return true;
    }
    chart_point point = {.x = as_number(x), .y = as_number(y), .baseline = NAN, .row = row};
    point.verdict = outcome_of(walk->file, row);
    point.panel = position_of(plotted->panels, panel_of(plotted, set, walk).chars);
    point.series = series_of(plotted, set, walk);
    if (json_is_array(y))
        return add_array(plotted, point, x, y);
    if (y_is(plotted, "value") || y_is(plotted, "ratio")) {
        point.spread = spread_of(row);
        point.baseline = y_is(plotted, "ratio") ? 1 : number_in(row, "baseline.value");
    }
    if (!isnan(point.baseline))
        position_of(plotted->baselines, text_in(row, "baseline.name"));
    if (!plotted->lines)
        return add_bar(plotted, point, x);
    return isnan(point.x) || add_point(plotted, point);
}

static int compare_points(const void *left, const void *right, void *lines)
{
    const chart_point *a = left, *b = right;
    if (a->panel != b->panel)
        return a->panel < b->panel ? -1 : 1;
    if (a->series != b->series && (*(bool *)lines || a->x == b->x))
        return a->series < b->series ? -1 : 1;
    if (a->x != b->x)
        return a->x < b->x ? -1 : 1;
    return a->order < b->order ? -1 : a->order > b->order;
}

bool figure_gather(figure *plotted, const result_set *set, const json_t *plot,
                   const char *experiment)
{
    static const char context[] = "context.";
    const char *x_key = text_in(plot, "x"), *y_key = text_in(plot, "y");
    *plotted = (figure){
        .plot = plot,
        .experiment = experiment,
        .x_key = x_key,
        .y_key = *y_key ? y_key : "value",
        .setting = starts_with(x_key, context) ? x_key + strlen(context) : NULL,
        .panels = json_object(),
        .series = json_object(),
        .bar_names = json_object(),
        .baselines = json_object(),
        .reasons = json_object(),
    };
    choose_layout(plotted, set);
    for (row_walk walk = {0}; next_plotted_row(plotted, set, &walk);)
        if (!add_row(plotted, set, &walk))
            return false;
    if (plotted->count > 0)
        qsort_r(plotted->points, plotted->count, sizeof *plotted->points, compare_points,
                &plotted->lines);
    return plotted->panels && plotted->series && plotted->baselines && plotted->reasons;
}

void figure_release(figure *plotted)
{
    json_decref(plotted->panels);
    json_decref(plotted->series);
    json_decref(plotted->bar_names);
    json_decref(plotted->baselines);
    json_decref(plotted->reasons);
    free(plotted->points);
}
