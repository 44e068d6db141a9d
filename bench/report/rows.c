/* What a row says. */
#include "bench/report/results.h"

#include <math.h>
#include <string.h>

bool next_row(const result_set *set, row_walk *walk)
{
    for (; walk->file_index < set->count; walk->file_index++, walk->rows_passed = 0) {
        walk->file = &set->files[walk->file_index];
        walk->row = json_array_get(walk->file->rows, walk->rows_passed++);
        if (walk->row)
            return true;
    }
    return false;
}

bool is_of_run(const result_file *file)
{
    return strcmp(text_in(file->context, "command"), "run") == 0;
}

double number_in(const json_t *object, const char *key)
{
    return as_number(json_object_get(object, key));
}

const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool flag_in(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

const char *reason_in(const json_t *object, const char *key)
{
    const char *own = text_in(object, phrase_of("%s_reason", key).chars);
    return *own || !isnan(number_in(object, "value")) ? own : text_in(object, "reason");
}

phrase experiment_of(const row_walk *walk)
{
    const char *own = text_in(walk->row, "experiment"), *name = text_in(walk->row, "name");
    const char *command = text_in(walk->file->context, "command");
    const size_t head = strcspn(name, "/");
    if (*own)
        return phrase_of("%s", own);
    if (is_of_run(walk->file))
        return phrase_of("kernels");
    if (json_object_get(walk->row, "value") && head > 0 && name[head])
        return phrase_of("%.*s", (int)head, name);
    return phrase_of("%s", *command ? command : "results");
}

size_t position_of(json_t *names, const char *name)
{
    if (!json_object_get(names, name))
        json_object_set_new(names, name, json_integer((json_int_t)json_object_size(names)));
    return (size_t)json_integer_value(json_object_get(names, name));
}

outcome outcome_of(const result_file *file, const json_t *row)
{
    if (has_failed(row))
        return NOT_COMPARED;
    const outcome result =
        judge(number_in(row, "ratio"), ratio_spread_of(row), flag_in(row, "yardstick"));
    return result != NOT_COMPARED && flag_in(file->context, "quick") ? RATIO_ONLY : result;
}

double spread_of(const json_t *row)
{
    return fmax(number_in(row, "spread"), 0);
}

double ratio_spread_of(const json_t *row)
{
    return hypot(spread_of(row), fmax(number_in(row, "baseline.spread"), 0));
}

bool has_failed(const json_t *row)
{
    return *text_in(row, "failure") != '\0';
}

bool is_unverified(const json_t *row)
{
    const bool measured = !isnan(number_in(row, "value")) || !isnan(number_in(row, "ratio"));
    return measured && !flag_in(row, "verified");
}
