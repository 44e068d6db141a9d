/* The means over configurations of `nearside solve`'s correlators. They become the rows of a result
 * file of their own, which the usual plots then show. */
#include "bench/report/report.h"

#include <nearside/correlator.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char experiment[] = "ensemble";

/* Rows that agree in these are averaged. A row without a result lacks the lattice. */
static const char *const settings[] = {
    "kappa", "csw", "boundary", "twist", "axis", "slices_before_boundary", "lattice"};

enum {
    SETTINGS = sizeof settings / sizeof *settings,
    SETTINGS_OF_FAILURE = SETTINGS - 2,
    MAX_ENSEMBLES = 64
};

/* A setting that an older file lacks is zero. */
static phrase setting_text(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);
    if (!value || json_is_number(value))
        return phrase_of("%.15g", json_number_value(value));
    char *dumped = json_is_array(value) ? json_dumps(value, JSON_REAL_PRECISION(12)) : NULL;
    const phrase text = dumped ? phrase_of("%s", dumped) : value_text(value);
    free(dumped);
    return text;
}

static phrase problem_of(const json_t *row, size_t setting_count)
{
    phrase key = {""};
    for (size_t i = 0; i < setting_count; i++)
        key = phrase_of("%s|%s", key.chars, setting_text(row, settings[i]).chars);
    return key;
}

static const char *file_name(const json_t *row)
{
    return basename(text_in(row, "gauge"));
}

/* The member of `parent` under `key`, which starts as an empty object. */
static json_t *branch(json_t *parent, phrase key)
{
    if (!json_object_get(parent, key.chars))
        json_object_set_new(parent, key.chars, json_object());
    return json_object_get(parent, key.chars);
}

static size_t slices_of(const json_t *row)
{
    const json_t *correlator = json_object_get(row, "correlator");
    for (size_t n = 0; n < json_array_size(correlator); n++)
        if (!json_is_number(json_array_get(correlator, n)))
            return 0;
    return json_array_size(correlator);
}

/* Sorts the rows into {problem: {configuration: {source: row}}}, so that a repeated solve counts
 * once, and into {problem: {file name: whether it was ever solved}}. */
static void sort_rows(const result_set *set, json_t *ensembles, json_t *solved)
{
    for (row_walk walk = {0}; next_row(set, &walk);) {
        json_t *row = walk.row;
        if (strcmp(text_in(walk.file->context, "command"), "solve") != 0)
            continue;
        const size_t slices = slices_of(row);
        json_t *names = branch(solved, problem_of(row, SETTINGS_OF_FAILURE));
        json_object_set_new(names, file_name(row),
                            json_boolean(slices > 0 || flag_in(names, file_name(row))));
        if (slices == 0)
            continue;
        json_t *ensemble =
            branch(ensembles, phrase_of("%zu %s%s", slices, text_in(row, "effective_mass_form"),
                                        problem_of(row, SETTINGS).chars));
        json_t *sources =
            branch(ensemble, phrase_of("%.9f %s", number_in(row, "plaquette"), file_name(row)));
        json_object_set(sources, setting_text(row, "source").chars, row);
    }
}

static json_t *first_of(json_t *object)
{
    return json_object_iter_value(json_object_iter(object));
}

/* A configuration's sources are not independent, so they are averaged first. */
static void fill_correlators(json_t *ensemble, size_t slices, double *correlators)
{
    const char *name, *source;
    json_t *sources, *row;
    json_object_foreach (ensemble, name, sources) {
        json_object_foreach (sources, source, row)
            for (size_t n = 0; n < slices; n++)
                correlators[n] += as_number(json_array_get(json_object_get(row, "correlator"), n)) /
                                  (double)json_object_size(sources);
        correlators += slices;
    }
}

static void append_to(json_t *row, const char *key, double value)
{
    if (!json_object_get(row, key))
        json_object_set_new(row, key, json_array());
    json_array_append_new(json_object_get(row, key),
                          isfinite(value) ? json_real(value) : json_null());
}

/* A mass without an error is left out. Older files do not say where their boundary is. */
static bool set_averages(json_t *mean, json_t *ensemble)
{
    const json_t *row = first_of(first_of(ensemble));
    const size_t count = json_object_size(ensemble), slices = slices_of(row);
    const double before = number_in(row, "slices_before_boundary");
    const bool has_boundary = before >= 1 && before <= (double)slices;
    const bool has_mass = has_boundary || strcmp(text_in(row, "effective_mass_form"), "log") != 0;
    double *correlators = calloc(count * slices + 1, sizeof *correlators);
    nsd_slice_average *averages = calloc(slices + 1, sizeof *averages);
    bool averaged = correlators && averages;
    if (averaged) {
        fill_correlators(ensemble, slices, correlators);
        averaged = nsd_average_correlators(correlators, count, slices,
                                           has_boundary ? (size_t)before : 0, averages) == NSD_OK;
    }
    for (const nsd_slice_average *at = averages; averaged && at < averages + slices; at++) {
        const bool is_known = has_mass && isfinite(at->mass + at->mass_error);
        append_to(mean, "correlator", at->correlator);
        append_to(mean, "correlator_error", at->correlator_error);
        append_to(mean, "effective_mass", is_known ? at->mass : NAN);
        append_to(mean, "effective_mass_error", is_known ? at->mass_error : NAN);
    }
    free(correlators);
    free(averages);
    return averaged;
}

/* Kappa, and the other settings in which the ensembles differ. */
static phrase name_of(const json_t *row, json_t *ensembles)
{
    phrase name = {""};
    for (size_t i = 0; i < SETTINGS; i++) {
        const phrase own = setting_text(row, settings[i]);
        const char *key;
        json_t *other;
        bool differs = i == 0;
        json_object_foreach (ensembles, key, other)
            differs |=
                strcmp(setting_text(first_of(first_of(other)), settings[i]).chars, own.chars) != 0;
        if (differs)
            name = listed(name.chars, phrase_of("%s %s", settings[i], own.chars).chars);
    }
    return name;
}

/* In one ensemble the plaquette's standard deviation is about 0.1 / sqrt(sites). */
static void write_doubts(nsd_text *out, const char *name, json_t *ensemble, json_t *solved)
{
    const json_t *row = first_of(first_of(ensemble)), *lattice = json_object_get(row, "lattice");
    double lowest = INFINITY, highest = -INFINITY, sites = 1;
    size_t missing = 0;
    const char *key;
    json_t *item, *names = json_object_get(solved, problem_of(row, SETTINGS_OF_FAILURE).chars);
    json_object_foreach (ensemble, key, item) {
        lowest = fmin(lowest, number_in(first_of(item), "plaquette"));
        highest = fmax(highest, number_in(first_of(item), "plaquette"));
    }
    json_object_foreach (names, key, item)
        missing += json_is_false(item);
    for (size_t axis = 0; axis < 4; axis++)
        sites *= as_number(json_array_get(lattice, axis));
    if (missing > 0)
        put(out,
            "<p class=\"unverified wide\">%s: %zu more configuration%s gave no result. Leaving out "
            "the hard ones biases the mean.</p>",
            name, missing, plural(missing));
    if (highest - lowest > 2 / sqrt(sites))
        put(out,
            "<p class=\"unverified wide\">%s: the plaquettes run from %s to %s, too far apart for "
            "one thermalised ensemble.</p>",
            name, number_text(lowest).chars, number_text(highest).chars);
}

static json_t *plot_of(const char *title, const char *y, const char *y_label, bool log_y)
{
    return json_pack("{s:s, s:s, s:s, s:s, s:s, s:s+, s:s, s:s, s:b, s:b}", "experiment",
                     experiment, "title", title, "kind", "lines", "x_label",
                     "slices from the source", "y", y, "y_error", y, "_error", "y_label", y_label,
                     "series", "name", "log_y", log_y, "linear_y", !log_y);
}

static void add_means(nsd_text *out, const result_set *set, json_t *rows)
{
    const char *key;
    json_t *ensemble, *ensembles = json_object(), *solved = json_object();
    void *next;
    out->failed |= !ensembles || !solved;
    sort_rows(set, ensembles, solved);
    json_object_foreach_safe(ensembles, next, key, ensemble) if (json_object_size(ensemble) < 2)
        json_object_del(ensembles, key);
    json_object_foreach (ensembles, key, ensemble) {
        if (json_array_size(rows) == MAX_ENSEMBLES) {
            put(out, "<p class=\"note wide\">Only the first %zu means are shown.</p>",
                json_array_size(rows));
            break;
        }
        const phrase name = name_of(first_of(first_of(ensemble)), ensembles);
        const json_int_t count = (json_int_t)json_object_size(ensemble);
        json_t *mean = json_pack("{s:s, s:s, s:I}", "experiment", experiment, "name", name.chars,
                                 "configurations", count);
        if (set_averages(mean, ensemble)) {
            write_doubts(out, name.chars, ensemble, solved);
            json_array_append(rows, mean);
        }
        json_decref(mean);
    }
    json_decref(ensembles);
    json_decref(solved);
}

static void write_estimate(nsd_text *out, const json_t *mean, const char *key, size_t n)
{
    const double value = as_number(json_array_get(json_object_get(mean, key), n));
    const double error =
        as_number(json_array_get(json_object_get(mean, phrase_of("%s_error", key).chars), n));
    if (isnan(value + error))
        put(out, "<td class=n>–");
    else
        put(out, "<td class=n>%s ± %s", digits_text(value, 6).chars, digits_text(error, 2).chars);
}

static void write_slices(nsd_text *out, const json_t *mean)
{
    put(out,
        "<div><h3>%s: %zu configurations</h3><div class=scroll tabindex=0><table>\n<thead><tr>"
        "<th class=n>slice<th class=n>correlator<th class=n>effective mass<tbody>",
        text_in(mean, "name"), (size_t)number_in(mean, "configurations"));
    for (size_t n = 0; n < json_array_size(json_object_get(mean, "correlator")); n++) {
        put(out, "\n<tr><td class=n>%zu", n);
        write_estimate(out, mean, "correlator", n);
        write_estimate(out, mean, "effective_mass", n);
    }
    put(out, "</table></div></div>\n");
}

void write_ensembles(nsd_text *out, const result_set *set)
{
    result_set means = {.count = 1};
    means.files->rows = json_array();
    means.files->plots = json_pack(
        "[o, o]", plot_of("Mean pion correlator", "correlator", "correlator", true),
        plot_of("Effective mass of the mean", "effective_mass", "mass in lattice units", false));
    out->failed |= !means.files->rows || !means.files->plots;
    add_means(out, set, means.files->rows);
    if (json_array_size(means.files->rows) > 0) {
        write_plots(out, &means, experiment);
        put(out, "<p class=\"note wide\">The errors are by jackknife over the configurations, "
                 "which count as independent.</p>");
        for (size_t i = 0; i < json_array_size(means.files->rows); i++)
            write_slices(out, json_array_get(means.files->rows, i));
    }
    results_release(&means);
}
