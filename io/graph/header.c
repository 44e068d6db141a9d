#include "io/graph/header.h"

#include "host/runtime/system.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    NO_COLUMN = NSD_MAX_FIELDS
};

/* Whether it is one of the stems and a suffix, in any case and punctuation: "From Node", "src_id".
 */
static bool is_named(nsd_field field, const char *stems)
{
    char name[32];
    size_t length = 0;
    for (size_t i = 0; i < field.length && length < sizeof name; i++)
        if (isalnum((unsigned char)field.text[i]))
            name[length++] = field.text[i];
    for (size_t stem = 1; stem <= length; stem++)
        if (nsd_is_one_of((nsd_field){name, stem}, stems) &&
            (stem == length || nsd_is_one_of((nsd_field){name + stem, length - stem},
                                             "id|node|nodeid|vertex|vertexid|index")))
            return true;
    return false;
}

/* Whether a word of the name is a property of an edge: "Time (s)", "edge_weight". */
static bool names_a_value(nsd_field field)
{
    for (size_t start = 0, end = 0; start < field.length; start = ++end) {
        while (end < field.length && isalpha((unsigned char)field.text[end]))
            end++;
        if (nsd_is_one_of((nsd_field){field.text + start, end - start},
                          "time|timestamp|ts|date|year|weight|rating|score|type|count|length|"
                          "distance|cost"))
            return true;
    }
    return false;
}

static const char *const usual[] = {"source|src|from|node1|u",
                                    "target|dst|dest|destination|to|node2|v"};

/* Whether the name is one that an end may have. "origin" never chooses a column. */
static bool may_be_end(nsd_field field)
{
    return is_named(field, usual[0]) || is_named(field, usual[1]) || is_named(field, "origin");
}

static size_t find_end(const nsd_field *fields, size_t count, const nsd_field *names, size_t end)
{
    for (size_t i = 0; i < count; i++)
        if (names ? fields[i].length == names[end].length &&
                        !strncasecmp(fields[i].text, names[end].text, fields[i].length)
                  : is_named(fields[i], usual[end]))
            return i;
    return NO_COLUMN;
}

/* pandas and R leave the name of a column of row numbers empty, and pandas later calls it Unnamed.
 */
static bool is_unnamed(nsd_field field)
{
    return field.length == 0 || strncasecmp(field.text, "Unnamed:", 8) == 0;
}

static size_t count_unnamed(const nsd_field *fields, size_t count)
{
    size_t unnamed = 0;
    while (unnamed < count && is_unnamed(fields[unnamed]))
        unnamed++;
    return unnamed + 2 <= count ? unnamed : 0;
}

static nsd_column_header read_with(const char *text, char separator, const nsd_field *names)
{
    nsd_field fields[NSD_MAX_FIELDS];
    const size_t count = nsd_split_fields(text, separator, fields);
    const size_t from = find_end(fields, count, names, 0), to = find_end(fields, count, names, 1);
    nsd_column_header header = {.separator = separator, .width = count, .from = from, .to = to};
    header.named = from != NO_COLUMN && to != NO_COLUMN;
    if (header.named) {
        for (size_t i = 0; i < count; i++)
            header.doubtful |= i != from && i != to && may_be_end(fields[i]);
        return header;
    }
    const size_t first = header.from = count_unnamed(fields, count);
    header.to = first + 1;
    header.doubtful = count == 2 && is_unnamed(fields[0]);
    if (count < first + 3)
        return header;
    const size_t one_end = nsd_min(from, to);
    header.unclear = is_named(fields[0], "id|index|row|edge|weight|time|timestamp");
    header.doubtful = names_a_value(fields[first]) || names_a_value(fields[first + 1]) ||
                      is_named(fields[first], "t|no|nr|id|index") ||
                      (one_end != NO_COLUMN && one_end > header.to &&
                       !nsd_is_one_of(fields[one_end], "u|v|source"));
    header.third_is_value = names_a_value(fields[2]);
    return header;
}

nsd_column_header nsd_read_column_header(const nsd_lines *lines, const char *text,
                                         const nsd_field *names)
{
    nsd_column_header header = read_with(text, nsd_delimiter_of(text), names);
    const nsd_column_header by_first_field = read_with(text, nsd_separator_of(text), names);
    if (!header.named && (by_first_field.named || by_first_field.separator))
        header = by_first_field;
    header.number = lines->number;
    snprintf(header.text, sizeof header.text, "%s", lines->line);
    return header;
}
