#include "bench/report/results.h"

#include "host/runtime/error.h"
#include "host/runtime/files.h"

#include <iconv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    NEWEST_SCHEMA = 1,
    MAX_FILE_BYTES = 16 << 20,
    MAX_ROWS = 10000,
    MAX_KEYS = 500,
    MAX_PLOTS = 200,
    MAX_NESTING = 4
};

/* Text */

static nsd_status convert_from_utf16(const char *path, char **text, size_t *bytes)
{
    size_t unread = *bytes, room = 2 * *bytes;
    char *converted = malloc(room), *from = *text, *to = converted;
    NSD_REQUIRE_MEMORY(converted);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    const bool opened = (intptr_t)converter != -1;
    const bool whole = opened && iconv(converter, &from, &unread, &to, &room) != (size_t)-1;
    if (opened)
        iconv_close(converter);
    free(*text);
    *text = converted;
    *bytes = (size_t)(to - converted);
    NSD_REQUIRE(whole, NSD_BAD_DATA, "cannot decode %s as UTF-16: save it as UTF-8", path);
    return NSD_OK;
}

static nsd_status parse(const char *path, const char *text, size_t bytes, json_t **document)
{
    const size_t mark = bytes >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    NSD_REQUIRE(bytes > mark, NSD_BAD_DATA, "%s is empty: did the run that wrote it fail?", path);
    NSD_REQUIRE(!memchr(text, '\0', bytes), NSD_BAD_DATA,
                "%s is not UTF-8 text: give the output of a command run with --json", path);
    json_error_t error;
    *document = json_loadb(text + mark, bytes - mark, JSON_REJECT_DUPLICATES, &error);
    /* Other tools write large reals with all their digits and no point. */
    if (!*document && json_error_code(&error) == json_error_numeric_overflow)
        *document = json_loadb(text + mark, bytes - mark,
                               JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    NSD_REQUIRE(*document, NSD_BAD_DATA,
                "%s is damaged or not JSON (line %d: %s): give the whole output of one command "
                "run with --json",
                path, error.line, error.text);
    return NSD_OK;
}

static nsd_status read_document(const char *path, json_t **document)
{
    char *text;
    size_t bytes;
    NSD_TRY(nsd_read_file(path, MAX_FILE_BYTES, &text, &bytes));
    nsd_status status = NSD_OK;
    if (bytes >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0))
        status = convert_from_utf16(path, &text, &bytes);
    if (status == NSD_OK)
        status = parse(path, text, bytes, document);
    free(text);
    return status;
}

/* Shape */

typedef struct {
    const char *key, *type;
} typed_key;

static const typed_key row_keys[] = {
    {"experiment", "text"},
    {"name", "text"},
    {"value", "a number"},
    {"unit", "text"},
    {"spread", "a number"},
    {"ratio", "a number"},
    {"baseline", "an object"},
    {"baseline.name", "text"},
    {"baseline.value", "a number"},
    {"baseline.spread", "a number"},
    {"failure", "text"},
    {"verified", "true or false"},
    {"headline", "true or false"},
    {"yardstick", "true or false"},
    {"higher_is_better", "true or false"},
    {0},
};

static const typed_key context_keys[] = {
    {"quick", "true or false"}, {"interrupted", "true or false"}, {"load_average", "a number"},
    {"other_load", "a number"}, {"host_cores", "a number"},       {0},
};

/* The lists that `nearside run` adds to its document. */
static const typed_key run_keys[] = {
    {"transfers", "an array"}, {"counters", "an array"}, {"notes", "an array"}, {0}};

static const typed_key plot_keys[] = {
    {"experiment", "text"},
    {"title", "text"},
    {"kind", "text"},
    {"rows", "text"},
    {"series", "text"},
    {"x", "text"},
    {"x_label", "text"},
    {"log_x", "true or false"},
    {"y", "text"},
    {"y_error", "text"},
    {"y_label", "text"},
    {"log_y", "true or false"},
    {"linear_y", "true or false"},
    {"y_scale", "a number"},
    {0},
};

static const char *type_of(const json_t *value)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "an object",    [JSON_ARRAY] = "an array", [JSON_STRING] = "text",
        [JSON_INTEGER] = "a number",    [JSON_REAL] = "a number",  [JSON_TRUE] = "true or false",
        [JSON_FALSE] = "true or false", [JSON_NULL] = "null"};
    return names[json_typeof(value)];
}

/* Any of the keys may be absent or null. */
static nsd_status check_types(const json_t *object, const typed_key *keys, const char *place)
{
    for (; keys->key; keys++) {
        const json_t *value = json_object_get(object, keys->key);
        NSD_REQUIRE(!value || json_is_null(value) || strcmp(type_of(value), keys->type) == 0,
                    NSD_BAD_DATA, "%s: \"%s\" must be %s", place, keys->key, keys->type);
    }
    return NSD_OK;
}

static nsd_status check_frame(const char *path, const json_t *document)
{
    const double schema = number_in(document, "schema");
    NSD_REQUIRE(schema >= 1 && schema == floor(schema), NSD_BAD_DATA,
                "%s is not a result file: it has no \"schema\" number", path);
    NSD_REQUIRE(schema <= NEWEST_SCHEMA, NSD_UNSUPPORTED,
                "%s has schema %g, and this version reads up to %d: use a newer nearside", path,
                schema, NEWEST_SCHEMA);
    NSD_REQUIRE(json_is_object(json_object_get(document, "context")), NSD_BAD_DATA,
                "%s is not a result file: it has no \"context\" object", path);
    const json_t *results = json_object_get(document, "results");
    NSD_REQUIRE(json_is_array(results), NSD_BAD_DATA,
                "%s is not a result file: it has no \"results\" array", path);
    NSD_REQUIRE(json_array_size(results) <= MAX_ROWS, NSD_BAD_DATA,
                "%s is over the limit of %d results", path, MAX_ROWS);
    return NSD_OK;
}

static nsd_status check_plots(const char *path, const json_t *plots)
{
    NSD_REQUIRE(!plots || json_is_null(plots) || json_is_array(plots), NSD_BAD_DATA,
                "%s: \"plots\" must be an array", path);
    NSD_REQUIRE(json_array_size(plots) <= MAX_PLOTS, NSD_BAD_DATA,
                "%s is over the limit of %d plots", path, MAX_PLOTS);
    for (size_t i = 0; i < json_array_size(plots); i++) {
        const json_t *plot = json_array_get(plots, i);
        const phrase place = phrase_of("%s, plot %zu", path, i + 1);
        NSD_REQUIRE(json_is_object(plot), NSD_BAD_DATA, "%s must be an object", place.chars);
        NSD_TRY(check_types(plot, plot_keys, place.chars));
        const char *kind = text_in(plot, "kind");
        NSD_REQUIRE(!*kind || !strcmp(kind, "bars") || !strcmp(kind, "lines"), NSD_BAD_DATA,
                    "%s: \"kind\" must be bars or lines", place.chars);
    }
    return NSD_OK;
}

/* Rows */

static nsd_status flatten(json_t *object, const char *prefix, unsigned depth, json_t *flat)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        const phrase name = phrase_of("%s%s%s", prefix, depth ? "." : "", key);
        if (json_is_object(value) && depth < MAX_NESTING)
            NSD_TRY(flatten(value, name.chars, depth + 1, flat));
        else
            NSD_REQUIRE_MEMORY(json_object_set(flat, name.chars, value) == 0);
    }
    return NSD_OK;
}

static nsd_status take_row(result_file *file, json_t *result)
{
    const phrase place = phrase_of("%s, result %zu", file->path, json_array_size(file->rows) + 1);
    NSD_REQUIRE(json_is_object(result), NSD_BAD_DATA, "%s must be an object", place.chars);
    json_t *row = json_object();
    NSD_REQUIRE_MEMORY(json_array_append_new(file->rows, row) == 0);
    NSD_TRY(flatten(result, "", 0, row));
    NSD_TRY(check_types(result, row_keys, place.chars));
    NSD_TRY(check_types(row, row_keys, place.chars));
    json_object_del(row, "baseline");
    NSD_REQUIRE_MEMORY(json_object_set(file->named, text_in(row, "name"), row) == 0);
    return NSD_OK;
}

/* Every key becomes a column of every row. */
static nsd_status check_width(const result_file *file)
{
    json_t *keys = json_copy(file->context);
    for (size_t i = 0; i < json_array_size(file->rows); i++)
        json_object_update(keys, json_array_get(file->rows, i));
    const size_t count = json_object_size(keys);
    json_decref(keys);
    NSD_REQUIRE(count <= MAX_KEYS, NSD_BAD_DATA, "%s is over the limit of %d different keys",
                file->path, MAX_KEYS);
    return NSD_OK;
}

/* Transfers become rows of a section of their own, and counters become keys of the context. */
static nsd_status take_run(result_file *file, const json_t *document)
{
    NSD_TRY(check_types(document, run_keys, file->path));
    file->notes = json_incref(json_object_get(document, "notes"));
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(document, "transfers"), i, entry) {
        NSD_REQUIRE(json_array_size(file->rows) < MAX_ROWS, NSD_BAD_DATA,
                    "%s is over the limit of %d results", file->path, MAX_ROWS);
        json_object_set_new(entry, "experiment", json_string("transfers"));
        NSD_TRY(take_row(file, entry));
    }
    json_array_foreach (json_object_get(document, "counters"), i, entry) {
        const phrase key = phrase_of("counters.%s", text_in(entry, "name"));
        json_object_set(file->context, key.chars, json_object_get(entry, "value"));
        json_object_set(file->context, phrase_of("%s_reason", key.chars).chars,
                        json_object_get(entry, "reason"));
    }
    return NSD_OK;
}

static nsd_status take_document(result_file *file, const json_t *document)
{
    NSD_TRY(check_frame(file->path, document));
    file->plots = json_incref(json_object_get(document, "plots"));
    NSD_TRY(check_plots(file->path, file->plots));
    file->context = json_object();
    file->rows = json_array();
    file->named = json_object();
    NSD_REQUIRE_MEMORY(file->context && file->rows && file->named);
    NSD_TRY(flatten(json_object_get(document, "context"), "", 0, file->context));
    NSD_TRY(check_types(file->context, context_keys, file->path));
    const json_t *results = json_object_get(document, "results");
    for (size_t i = 0; i < json_array_size(results); i++)
        NSD_TRY(take_row(file, json_array_get(results, i)));
    if (is_of_run(file))
        NSD_TRY(take_run(file, document));
    return check_width(file);
}

static nsd_status load_file(result_file *file, const char *path)
{
    json_t *document = NULL;
    file->path = path;
    NSD_TRY(read_document(path, &document));
    const nsd_status status = take_document(file, document);
    json_decref(document);
    return status;
}

nsd_status results_load(result_set *set, char *const *paths, size_t count)
{
    NSD_REQUIRE(count <= MAX_RESULT_FILES, NSD_BAD_ARGUMENT,
                "a report takes at most %d result files, not %zu", MAX_RESULT_FILES, count);
    for (size_t i = 0; i < count; i++)
        NSD_TRY(load_file(&set->files[set->count++], paths[i]));
    label_files(set);
    return NSD_OK;
}

void results_release(result_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        json_decref(set->files[i].context);
        json_decref(set->files[i].rows);
        json_decref(set->files[i].named);
        json_decref(set->files[i].plots);
        json_decref(set->files[i].notes);
    }
}
