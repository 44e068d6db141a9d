/* Every key of every row, with the reasons for null figures as notes below. */
#include "bench/report/chart.h"
#include "bench/report/report.h"

#include "host/runtime/error.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_OPEN_ARRAY = 8
};

/* The columns that come first, where some row has them. */
static const char *const leading[] = {"value",           "unit",          "spread",
                                      "ratio",           "baseline.name", "baseline.value",
                                      "baseline.spread", "verified"};

typedef struct {
    nsd_text *out;
    json_t *columns; /* true for a column of numbers */
    json_t *notes;
} table;

/* False for a key that the page shows in another way. */
static bool is_column(const json_t *object, const char *key)
{
    static const char *const elsewhere[] = {"experiment",       "name",   "headline", "yardstick",
                                            "higher_is_better", "verdict"};
    for (size_t i = 0; i < NSD_COUNT_OF(elsewhere); i++)
        if (strcmp(key, elsewhere[i]) == 0)
            return false;
    const char *tail = strrchr(key, '_');
    if (tail && strcmp(tail, "_reason") == 0)
        return !json_is_null(
            json_object_get(object, phrase_of("%.*s", (int)(tail - key), key).chars));
    return strcmp(key, "reason") != 0 || !json_is_null(json_object_get(object, "value"));
}

static void add_column(json_t *columns, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (value && is_column(object, key))
        json_object_set_new(columns, key,
                            json_boolean(flag_in(columns, key) || json_is_number(value)));
}

static void add_columns(json_t *columns, json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        add_column(columns, object, key);
}

static phrase heading_of(const char *key)
{
    phrase heading = phrase_of("%s", strcmp(key, "baseline.name") == 0 ? "baseline" : key);
    for (char *c = heading.chars; *c; c++)
        if (*c == '_' || *c == '.')
            *c = ' ';
    return heading;
}

/* Timings get 4 digits. Other figures, such as a plaquette or a correlator, get 9. */
static int digits_in(const json_t *object)
{
    const bool is_timing = json_object_get(object, "value") || json_object_get(object, "share") ||
                           json_object_get(object, "wall_seconds");
    return is_timing ? 4 : 9;
}

static void write_value(nsd_text *out, const json_t *object, const json_t *value)
{
    if (json_is_string(value))
        put(out, "%s", json_string_value(value));
    else if (json_is_null(value))
        put(out, "–");
    else if (json_is_integer(value) && fabs(as_number(value)) >= 1e12)
        nsd_text_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_number(value))
        put(out, "%s", digits_text(as_number(value), digits_in(object)).chars);
    else
        put(out, "%s", value_text(value).chars);
}

static void write_array(nsd_text *out, const json_t *object, const json_t *array)
{
    const size_t count = json_array_size(array);
    if (count > LONGEST_OPEN_ARRAY)
        put(out, "<details><summary>%zu values</summary>", count);
    for (size_t i = 0; i < count; i++) {
        put(out, "%s", i ? ", " : "");
        write_value(out, object, json_array_get(array, i));
    }
    if (count > LONGEST_OPEN_ARRAY)
        put(out, "</details>");
}

static void write_cell(const table *sheet, const result_file *file, const json_t *object,
                       const char *key, bool numeric)
{
    nsd_text *out = sheet->out;
    const json_t *value = json_object_get(object, key);
    const char *reason = reason_in(object, key), *word = outcome_word(outcome_of(file, object));
    const bool wraps = json_string_length(value) > 32 || json_array_size(value) > 4;
    put(out, "<td%s>", numeric ? " class=n" : wraps ? " class=prose" : "");
    if (json_is_null(value) && *reason)
        put(out, "<span title=\"%s\">–<sup>%zu</sup></span>", reason,
            position_of(sheet->notes, reason) + 1);
    else if (json_is_null(value))
        put(out, "–");
    else if (json_is_number(value) && (!strcmp(key, "spread") || !strcmp(key, "baseline.spread")))
        put(out, "%s", spread_text(as_number(value)).chars);
    else if (*word && strcmp(key, "ratio") == 0)
        put(out, "<span class=%s>%s %s</span>", word, ratio_text(as_number(value)).chars, word);
    else if (is_unverified(object) && strcmp(key, "verified") == 0)
        put(out, "<span class=unverified>no</span>");
    else if (json_is_array(value))
        write_array(out, object, value);
    else if (is_column(object, key))
        write_value(out, object, value);
}

static table open_table(nsd_text *out)
{
    const table sheet = {out, json_object(), json_object()};
    out->failed |= !sheet.columns || !sheet.notes;
    put(out, "<div class=scroll tabindex=0><table>\n");
    return sheet;
}

static void close_table(const table *sheet)
{
    const char *reason;
    json_t *position;
    put(sheet->out, "</table></div><ol class=note>");
    json_object_foreach (sheet->notes, reason, position)
        put(sheet->out, "<li>%s</li>", reason);
    put(sheet->out, "</ol>\n");
    json_decref(sheet->columns);
    json_decref(sheet->notes);
}

static bool next_row_of(const result_set *set, row_walk *walk, const char *experiment)
{
    while (next_row(set, walk))
        if (strcmp(experiment_of(walk).chars, experiment) == 0)
            return true;
    return false;
}

/* {name: [[file, row], ...]}, so that the files' rows of one name come together. */
static json_t *rows_by_name(const result_set *set, const char *experiment)
{
    json_t *groups = json_object();
    for (row_walk walk = {0}; next_row_of(set, &walk, experiment);) {
        const char *name = text_in(walk.row, "name");
        if (!json_object_get(groups, name))
            json_object_set_new(groups, name, json_array());
        json_array_append_new(json_object_get(groups, name),
                              json_pack("[i, O]", (int)walk.file_index, walk.row));
    }
    return groups;
}

static void write_group(const table *sheet, const result_set *set, const char *name,
                        const json_t *group)
{
    const char *key;
    json_t *numeric;
    put(sheet->out, "<tbody>");
    for (size_t i = 0; i < json_array_size(group); i++) {
        const json_t *entry = json_array_get(group, i);
        const size_t file = (size_t)json_integer_value(json_array_get(entry, 0));
        put(sheet->out, "<tr>");
        if (name && i == 0)
            put(sheet->out, "<th scope=row rowspan=%zu><div>%s</div>", json_array_size(group),
                name);
        if (set->count > 1) {
            put(sheet->out, "<td title=\"%s\">", set->files[file].label.chars);
            draw_key(sheet->out, file);
        }
        json_object_foreach (sheet->columns, key, numeric)
            write_cell(sheet, &set->files[file], json_array_get(entry, 1), key,
                       json_is_true(numeric));
        put(sheet->out, "\n");
    }
}

/* A run's label would push the figures out of sight, so its rows carry only its marker. */
static void write_legend(nsd_text *out, const result_set *set, const char *experiment)
{
    size_t unlisted = 0;
    put(out, "<ul class=legend>");
    for (row_walk walk = {0}; next_row_of(set, &walk, experiment); unlisted = walk.file_index + 1)
        if (walk.file_index >= unlisted)
            draw_series_entry(out, walk.file_index, walk.file->label.chars);
    put(out, "</ul>");
}

void write_table(nsd_text *out, const result_set *set, const char *experiment)
{
    const char *key;
    json_t *item, *groups = rows_by_name(set, experiment);
    const bool named = json_object_size(groups) > 1 || !json_object_get(groups, "");
    put(out, "<h3>%s</h3>", experiment);
    if (set->count > 1)
        write_legend(out, set, experiment);
    const table sheet = open_table(out);
    for (size_t i = 0; i < NSD_COUNT_OF(leading); i++)
        for (row_walk walk = {0}; next_row_of(set, &walk, experiment);)
            add_column(sheet.columns, walk.row, leading[i]);
    for (row_walk walk = {0}; next_row_of(set, &walk, experiment);)
        add_columns(sheet.columns, walk.row);

    put(out, "<thead><tr>");
    if (named)
        put(out, "<th>name");
    if (set->count > 1)
        put(out, "<th>run");
    json_object_foreach (sheet.columns, key, item)
        put(out, "<th%s>%s", json_is_true(item) ? " class=n" : "", heading_of(key).chars);
    json_object_foreach (groups, key, item)
        write_group(&sheet, set, named ? key : NULL, item);
    close_table(&sheet);
    json_decref(groups);
}

void write_contexts(nsd_text *out, const result_set *set)
{
    const char *key;
    json_t *numeric;
    const table sheet = open_table(out);
    put(out, "<thead><tr><th>run");
    for (size_t i = 0; i < set->count; i++) {
        add_columns(sheet.columns, set->files[i].context);
        put(out, "<th class=prose>");
        draw_key(out, i);
        put(out, "%s", set->files[i].label.chars);
    }
    put(out, "<tbody><tr><th scope=row>file");
    for (size_t i = 0; i < set->count; i++)
        put(out, "<td class=prose>%s", path_text(set->files[i].path).chars);
    json_object_foreach (sheet.columns, key, numeric) {
        put(out, "\n<tbody><tr><th scope=row>%s", heading_of(key).chars);
        for (size_t i = 0; i < set->count; i++)
            write_cell(&sheet, &set->files[i], set->files[i].context, key, false);
    }
    close_table(&sheet);
}
