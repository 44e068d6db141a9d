/* Labels each file with the fewest settings that distinguish it from the others. */
#include "bench/report/results.h"

#include "host/runtime/error.h"

#include <ctype.h>
#include <string.h>

/* In order of interest. A later one is named only among files that agree on all before it. */
static const char *const settings[] = {
    "device",  "version",   "power_limit_watts", "ranks", "vendor_extras", "quick",
    "program", "partition", "schedule",          "rank",  "driver"};

static phrase setting_of(const result_file *file, const char *key)
{
    const json_t *value = json_object_get(file->context, key);
    const phrase text = value_text(value);
    if (strcmp(key, "quick") == 0)
        return phrase_of("%s", json_is_true(value) ? "quick" : "");
    if (!*text.chars && strcmp(key, "partition") == 0 && is_of_run(file))
        return phrase_of("whole device");
    if (!*text.chars || strcmp(key, "device") == 0)
        return text;
    /* Another code's results name that code in their version. */
    if (strcmp(key, "version") == 0)
        return isalpha((unsigned char)*text.chars) ? text : phrase_of("nearside %s", text.chars);
    if (strcmp(key, "program") == 0)
        return phrase_of("%s", basename(text.chars));
    if (strcmp(key, "power_limit_watts") == 0)
        return phrase_of("%s W", text.chars);
    if (strcmp(key, "ranks") == 0)
        return phrase_of("%s rank%s", text.chars, as_number(value) == 1 ? "" : "s");
    if (strcmp(key, "vendor_extras") == 0)
        return phrase_of("%s", json_is_true(value) ? "vendor extras" : "portable");
    return phrase_of("%s %s", key, text.chars);
}

/* The index of the first setting that differs, or the number of settings if none does. */
static size_t first_difference(const result_file *a, const result_file *b, const char *ignored)
{
    size_t i = 0;
    for (; i < NSD_COUNT_OF(settings); i++)
        if (strcmp(settings[i], ignored) != 0 &&
            strcmp(setting_of(a, settings[i]).chars, setting_of(b, settings[i]).chars) != 0)
            break;
    return i;
}

phrase settings_label(const result_set *set, const result_file *file, const char *ignored)
{
    bool tells[NSD_COUNT_OF(settings) + 1] = {0};
    for (size_t i = 0; i < set->count; i++)
        tells[first_difference(file, &set->files[i], ignored)] = true;
    phrase label = {0};
    for (size_t i = 0; i < NSD_COUNT_OF(settings); i++)
        if (tells[i])
            label = listed(label.chars, setting_of(file, settings[i]).chars);
    return label;
}

static phrase label_of(const result_set *set, const result_file *file)
{
    const phrase label =
        set->count > 1 ? settings_label(set, file, "") : setting_of(file, "device");
    bool has_same_settings = false, has_namesake = false;
    for (const result_file *other = set->files; other < set->files + set->count; other++) {
        if (other == file)
            continue;
        has_same_settings |= first_difference(file, other, "") == NSD_COUNT_OF(settings);
        has_namesake |= strcmp(basename(file->path), basename(other->path)) == 0;
    }
    if (*label.chars && !has_same_settings)
        return label;
    return listed(label.chars, path_text(has_namesake ? file->path : basename(file->path)).chars);
}

void label_files(result_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        set->files[i].label = label_of(set, &set->files[i]);
}
