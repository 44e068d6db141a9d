/* Edge lists: two ids a line, and perhaps more columns. Before the first edge come titles, a header
 * and comments. After it, a line that is neither an edge nor a comment is an error. */
#include "host/runtime/error.h"
#include "io/graph/sources.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_TITLE_LINES = 20,
    NO_COLUMN = NSD_MOST_FIELDS
};

typedef struct {
    nsd_lines *lines;
    size_t from, to;  /* columns */
    size_t width;     /* of the first edge's line */
    char header[256]; /* the last line before the edges, which joined files repeat */
} layout;

static bool is_one_of(nsd_field field, const char *const *names)
{
    for (; *names; names++)
        if (strlen(*names) == field.length && strncasecmp(*names, field.text, field.length) == 0)
            return true;
    return false;
}

/* The ends are the first two columns, unless a header names others or begins with a row number. */
static void read_header(layout *list)
{
    static const char *const froms[] = {"source", "src", "from", "node1", "node_1", "u", NULL};
    static const char *const tos[] = {"target", "dst",    "dest", "destination", "to",
                                      "node2",  "node_2", "v",    NULL};
    nsd_field fields[NSD_MOST_FIELDS];
    const char *line = list->lines->line;
    const size_t count = nsd_split_fields(line, nsd_separator_of(line), fields);
    size_t from = NO_COLUMN, to = NO_COLUMN;
    for (size_t i = count; i-- > 0;) {
        from = is_one_of(fields[i], froms) ? i : from;
        to = is_one_of(fields[i], tos) ? i : to;
    }
    const bool named = from != NO_COLUMN && to != NO_COLUMN;
    list->from = named ? from : count > 2 && fields[0].length == 0;
    list->to = named ? to : list->from + 1;
    snprintf(list->header, sizeof list->header, "%s", line);
}

/* Some files mix tabs with spaces, or indent by them, so there a tab is first taken as a blank. */
static size_t read_ends(const layout *list, uint64_t ends[2])
{
    nsd_field fields[NSD_MOST_FIELDS];
    const char *line = list->lines->line;
    char separator = nsd_separator_of(line);
    if (separator == '\t' && list->from == 0 && list->to == 1)
        separator = '\0';
    const size_t count = nsd_split_fields(line, separator, fields);
    const bool found = list->from < count && list->to < count &&
                       nsd_field_to_id(fields[list->from], &ends[0]) &&
                       nsd_field_to_id(fields[list->to], &ends[1]);
    size_t width = 0;
    while (width < count && (!fields[width].length || !nsd_is_comment(fields[width].text)))
        width++;
    return found ? width : 0;
}

static bool has_words(const char *line)
{
    for (; *line; line++)
        if (isalpha((unsigned char)*line) && tolower((unsigned char)*line) != 'e')
            return true;
    return false;
}

/* A line of numbers that is no edge is a damaged edge, unless it is a rule or a lone count. */
static bool may_be_title(const char *line)
{
    return has_words(line) || !strpbrk(line, "0123456789") || !strpbrk(line, " \t,;|") ||
           nsd_separator_of(line) == *line;
}

static nsd_status refuse_edge(const nsd_lines *lines)
{
    return nsd_refuse_line(lines, "an edge is two whole numbers from 0 to 2^63 - 1; begin any "
                                  "other line with #");
}

static nsd_status find_first_edge(layout *list)
{
    nsd_lines *lines = list->lines;
    uint64_t ends[2];
    for (unsigned titles = 0; lines->line;) {
        if (!nsd_is_comment(lines->line)) {
            list->width = read_ends(list, ends);
            if (list->width > 0)
                return NSD_OK;
            if (++titles > MOST_TITLE_LINES || !may_be_title(lines->line))
                return refuse_edge(lines);
            read_header(list);
        }
        NSD_TRY(nsd_lines_next(lines));
    }
    return NSD_FAIL(NSD_BAD_DATA, "%s holds no edges: expected lines of two whole numbers",
                    lines->path);
}

static nsd_status take_line(const layout *list, nsd_edge_sink *sink)
{
    const nsd_lines *lines = list->lines;
    uint64_t ends[2];
    if (nsd_is_comment(lines->line))
        return NSD_OK;
    const size_t width = read_ends(list, ends);
    if (width == 0)
        return strcmp(lines->line, list->header) == 0 ? NSD_OK : refuse_edge(lines);
    /* That is how adjacency lists, lines of sizes and thousands separators show. */
    if (width != list->width && !has_words(lines->line))
        return nsd_refuse_line(lines,
                               "it has %zu columns and the first edge has %zu; if that was no "
                               "edge, begin it with #",
                               width, list->width);
    return sink->take(sink->context, ends[0], ends[1]);
}

nsd_status nsd_read_edge_list(nsd_lines *lines, nsd_edge_sink *sink)
{
    layout list = {.lines = lines, .from = 0, .to = 1};
    sink->format = "edge-list";
    NSD_TRY(find_first_edge(&list));
    while (lines->line) {
        NSD_TRY(take_line(&list, sink));
        NSD_TRY(nsd_lines_next(lines));
    }
    return NSD_OK;
}
