/* Speed against arithmetic intensity, under the ceilings that the same device reached. */
#include "bench/report/chart.h"
#include "bench/report/report.h"

#include <math.h>
#include <string.h>

/* In GB/s and GFLOP/s. Either is NaN where it was not measured, which fmin() passes over. */
typedef struct {
    double bandwidth, compute;
} roof;

static double height_of(roof ceiling, double flops_per_byte)
{
    return fmin(ceiling.bandwidth * flops_per_byte, ceiling.compute);
}

/* The value of a row in the file itself, or else in the first other file of the same device. */
static double measured(const result_set *set, const result_file *file, const char *name)
{
    double value = number_in(json_object_get(file->named, name), "value");
    const char *device = text_in(file->context, "device");
    for (size_t i = 0; i < set->count && !(value > 0); i++)
        if (*device && strcmp(text_in(set->files[i].context, "device"), device) == 0)
            value = number_in(json_object_get(set->files[i].named, name), "value");
    return value > 0 ? value : NAN;
}

static roof roof_of(const result_set *set, const result_file *file)
{
    return (roof){measured(set, file, "bandwidth/copy"), measured(set, file, "bandwidth/gemm")};
}

typedef struct {
    row_walk walk;
    double intensity, gflops;
} kernel_walk;

static bool next_kernel(const result_set *set, kernel_walk *kernel)
{
    while (next_row(set, &kernel->walk)) {
        kernel->intensity = number_in(kernel->walk.row, "flops_per_byte");
        kernel->gflops = number_in(kernel->walk.row, "gflops");
        if (kernel->intensity > 0 && kernel->gflops > 0)
            return true;
    }
    return false;
}

static phrase kernel_name(const kernel_walk *kernel)
{
    const char *name = text_in(kernel->walk.row, "name");
    return *name ? phrase_of("%s", name) : experiment_of(&kernel->walk);
}

/* Also marks the files that have a kernel. */
static chart_frame fit_frame(const result_set *set, bool plotted[MAX_RESULT_FILES])
{
    chart_frame frame = {0};
    for (kernel_walk kernel = {0}; next_kernel(set, &kernel);) {
        const roof ceiling = roof_of(set, kernel.walk.file);
        plotted[kernel.walk.file_index] = true;
        /* With a margin, so that even one point shows where it lies under the roof. */
        axis_include(&frame.x, kernel.intensity / 1.2);
        axis_include(&frame.x, fmax(1.2 * kernel.intensity, 10));
        axis_include(&frame.x, 1.5 * ceiling.compute / ceiling.bandwidth);
        axis_include(&frame.y, kernel.gflops);
        axis_include(&frame.y, height_of(ceiling, 10));
        axis_include(&frame.y, height_of(ceiling, kernel.intensity));
        axis_include(&frame.y, ceiling.compute);
    }
    axis_fit(&frame.x, true);
    axis_fit(&frame.y, true);
    return frame;
}

static void draw_roof(nsd_text *out, const chart_frame *frame, roof ceiling, const char *style)
{
    const double top = fmin(ceiling.compute, frame->y.high);
    const double start = fmax(frame->x.low, frame->y.low / ceiling.bandwidth);
    const double ridge = fmin(fmax(start, top / ceiling.bandwidth), frame->x.high);
    const double x = axis_percent(&frame->x, ridge);
    const double y = axis_percent(&frame->y, height_of(ceiling, ridge));
    if (!isnan(ceiling.bandwidth))
        draw_segment(out, style, axis_percent(&frame->x, start),
                     axis_percent(&frame->y, height_of(ceiling, start)), x, y);
    if (!isnan(ceiling.compute))
        draw_segment(out, style, x, y, 100, y);
}

static phrase roof_style(const result_set *set, size_t file)
{
    return phrase_of("curve %s", set->count > 1 ? series_class(file).chars : "");
}

static phrase roof_label(roof ceiling)
{
    const phrase copy = phrase_of("copy %s GB/s", number_text(ceiling.bandwidth).chars);
    const phrase gemm = phrase_of("GEMM %s GFLOP/s", number_text(ceiling.compute).chars);
    const phrase both = listed(isnan(ceiling.bandwidth) ? "" : copy.chars,
                               isnan(ceiling.compute) ? "" : gemm.chars);
    return *both.chars ? both : phrase_of("not measured (add a run of bench bandwidth)");
}

/* Colour goes by file, or by experiment where there is one file. */
static size_t series_of(const result_set *set, const kernel_walk *kernel, json_t *experiments)
{
    if (set->count > 1)
        return kernel->walk.file_index;
    return position_of(experiments, experiment_of(&kernel->walk).chars);
}

static void write_legend(nsd_text *out, const result_set *set, const bool *plotted,
                         json_t *experiments)
{
    put(out, "<ul class=legend>");
    for (kernel_walk kernel = {0}; set->count == 1 && next_kernel(set, &kernel);) {
        const size_t known = json_object_size(experiments);
        if (series_of(set, &kernel, experiments) == known)
            draw_series_entry(out, known, experiment_of(&kernel.walk).chars);
    }
    for (size_t i = 0; i < set->count; i++) {
        const phrase ceilings = roof_label(roof_of(set, &set->files[i]));
        if (set->count == 1)
            draw_line_entry(out, "curve", false, phrase_of("ceilings: %s", ceilings.chars).chars);
        else if (plotted[i])
            draw_series_entry(
                out, i,
                phrase_of("%s; ceilings: %s", set->files[i].label.chars, ceilings.chars).chars);
    }
    put(out, "</ul>\n");
}

static void list_kernels(nsd_text *out, const result_set *set, json_t *experiments)
{
    bool above = false;
    for (kernel_walk kernel = {0}; next_kernel(set, &kernel);)
        above |= kernel.gflops > 1.05 * height_of(roof_of(set, kernel.walk.file), kernel.intensity);
    if (above)
        put(out, "<p class=note>The ceilings are measured, not theoretical. A kernel can lie above "
                 "the sloping one if it runs from cache or mostly reads, and above the flat one "
                 "because that is an untuned GEMM.</p>");
    put(out, "<details><summary>The points</summary><div class=scroll tabindex=0><table>\n"
             "<tr><th>name<th class=n>FLOP/byte<th class=n>GFLOP/s<th class=n>of the ceiling\n");
    for (kernel_walk kernel = {0}; next_kernel(set, &kernel);) {
        const double share =
            kernel.gflops / height_of(roof_of(set, kernel.walk.file), kernel.intensity);
        put(out, "<tr><td>");
        draw_key(out, series_of(set, &kernel, experiments));
        put(out, "%s<td class=n>%s<td class=n>%s<td class=n>", kernel_name(&kernel).chars,
            number_text(kernel.intensity).chars, number_text(kernel.gflops).chars);
        if (isfinite(100 * share))
            put(out, "%s%%\n", digits_text(100 * share, 2).chars);
    }
    put(out, "</table></div></details>");
}

/* What a marker or a label covers, in percent of a frame as wide as a desktop shows it. */
typedef struct {
    double left, right, y, height;
} extent;

enum {
    MAX_LABELLED = 256
};

static bool has_room(extent box, const extent *taken, size_t count)
{
    for (const extent *other = taken; other < taken + count; other++)
        if (2 * fabs(box.y - other->y) < box.height + other->height && box.left < other->right &&
            other->left < box.right)
            return false;
    return box.left >= 0 && box.right <= 100;
}

/* A name goes to the left of its point, where the roof leaves room, or else to the right. A point
 * with no room on either side has only its tip. */
static void label_kernels(nsd_text *out, const result_set *set, const chart_frame *frame)
{
    const double letter_width = 0.56, line_height = 3.4, gap = 0.9;
    extent taken[2 * MAX_LABELLED];
    size_t points = 0;
    for (kernel_walk kernel = {0}; points < MAX_LABELLED && next_kernel(set, &kernel);) {
        const double x = axis_percent(&frame->x, kernel.intensity);
        taken[points++] = (extent){x, x, axis_percent(&frame->y, kernel.gflops), 1.5};
    }
    kernel_walk kernel = {0};
    for (size_t i = 0, count = points; i < points && next_kernel(set, &kernel); i++) {
        const phrase name = kernel_name(&kernel);
        const double x = taken[i].left, y = taken[i].y;
        const double reach = gap + letter_width * (double)strlen(name.chars);
        const extent left = {x - reach, x - gap, y, line_height};
        const extent right = {x + gap, x + reach, y, line_height};
        const bool goes_left = has_room(left, taken, count);
        if (!goes_left && !has_room(right, taken, count))
            continue;
        taken[count++] = goes_left ? left : right;
        put(out, "<text class=\"label spare%s\" x=\"%.2f%%\" y=\"%.2f%%\" dx=%s dy=4>%s</text>",
            goes_left ? "" : " after", x, 100 - y, goes_left ? "-9" : "9", name.chars);
    }
}

void write_roofline(nsd_text *out, const result_set *set)
{
    if (!next_kernel(set, &(kernel_walk){0}))
        return;
    bool plotted[MAX_RESULT_FILES] = {0};
    const chart_frame frame = fit_frame(set, plotted);
    json_t *experiments = json_object();
    put(out, "<figure class=\"wide tall\">");
    write_legend(out, set, plotted, experiments);
    open_frame(out, &frame, "GFLOP/s");
    for (size_t i = 0; i < set->count; i++)
        if (plotted[i])
            draw_roof(out, &frame, roof_of(set, &set->files[i]), roof_style(set, i).chars);
    label_kernels(out, set, &frame);
    for (kernel_walk kernel = {0}; next_kernel(set, &kernel);)
        draw_marker(out, series_of(set, &kernel, experiments),
                    axis_percent(&frame.x, kernel.intensity), axis_percent(&frame.y, kernel.gflops),
                    kernel_name(&kernel).chars);
    close_frame(out, &frame, "FLOP per byte");
    list_kernels(out, set, experiments);
    put(out, "</figure>\n");
    json_decref(experiments);
}
