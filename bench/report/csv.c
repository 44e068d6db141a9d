/* The rows for a spreadsheet, with numbers in full. */
#include "bench/report/report.h"

#include <stdlib.h>
#include <string.h>

/* A spreadsheet would run text that begins as a formula does, unless an apostrophe leads it. */
static void write_text(nsd_text *out, const char *text)
{
    const char first = text[strspn(text, " \t\r\n")];
    const bool formula = (first && strchr("=+-@", first)) || *text == '\t' || *text == '\r';
    const char *quote = formula || strpbrk(text, "\",;\t\r\n") ? "\"" : "";
    nsd_text_printf(out, "%s%s", quote, formula ? "'" : "");
    for (; *text; text++)
        nsd_text_append(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    nsd_text_printf(out, "%s", quote);
}

/* With as few digits as read back exactly. */
static void write_real(nsd_text *out, double number)
{
    int digits = 15;
    while (digits < 17 && strtod(phrase_of("%.*g", digits, number).chars, NULL) != number)
        digits++;
    nsd_text_printf(out, "%.*g", digits, number);
}

static void write_value(nsd_text *out, const json_t *value)
{
    if (json_is_string(value)) {
        write_text(out, json_string_value(value));
    } else if (json_is_real(value)) {
        write_real(out, json_real_value(value));
    } else if (json_is_integer(value)) {
        nsd_text_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (value && !json_is_null(value)) {
        char *dump = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
        out->failed |= !dump;
        write_text(out, dump ? dump : "");
        free(dump);
    }
}

/* The keys of `columns` after `prefix`, or where `object` is given, its values for them. */
static void write_cells(nsd_text *out, json_t *columns, const char *prefix, const json_t *object)
{
    const char *key;
    json_t *unused;
    json_object_foreach (columns, key, unused) {
        if (object)
            write_value(out, json_object_get(object, key));
        else
            write_text(out, phrase_of("%s%s", prefix, key).chars);
        nsd_text_append(out, ",", 1);
    }
}

void write_csv(nsd_text *out, const result_set *set)
{
    json_t *row_keys = json_object(), *context_keys = json_object();
    for (row_walk walk = {0}; next_row(set, &walk);)
        out->failed |= json_object_update(row_keys, walk.row) != 0 ||
                       json_object_update(context_keys, walk.file->context) != 0;
    write_cells(out, row_keys, "", NULL);
    write_cells(out, context_keys, "context.", NULL);
    nsd_text_printf(out, "result_file\n");
    for (row_walk walk = {0}; next_row(set, &walk);) {
        write_cells(out, row_keys, "", walk.row);
        write_cells(out, context_keys, "", walk.file->context);
        write_text(out, path_text(walk.file->path).chars);
        nsd_text_append(out, "\n", 1);
    }
    json_decref(row_keys);
    json_decref(context_keys);
}
