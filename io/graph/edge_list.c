/* Edge lists: two ids a line, and perhaps more columns. Before the first edge come titles, a header
 * and comments. After it, a line that is neither an edge nor a comment is an error. */
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/graph/sources.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_TITLE_LINES = 20,
    NO_COLUMN = NSD_MAX_FIELDS
};

typedef struct {
    char text[256];
    uint64_t number;
} title;

typedef struct {
    nsd_lines *lines;
    size_t from, to;      /* columns */
    size_t width;         /* of the first edge's line */
    size_t named_width;   /* of the header, if its columns can be told from a title's words */
    size_t doubted_width; /* of the header, if its first column may be no end */
    title header;         /* the last line before the edges, which joined files repeat */
    title above_header;
} layout;

static bool is_one_of(nsd_field field, const char *const *names)
{
    for (; *names; names++)
        if (strlen(*names) == field.length && strncasecmp(*names, field.text, field.length) == 0)
            return true;
    return false;
}

/* Whether it is a stem and an ending, in any case and punctuation: "From Node", "src_id". */
static bool is_named(nsd_field field, const char *const *stems)
{
    static const char *const endings[] = {"",       "id",       "node",  "nodeid",
                                          "vertex", "vertexid", "index", NULL};
    char name[32];
    size_t length = 0;
    for (size_t i = 0; i < field.length && length < sizeof name; i++)
        if (isalnum((unsigned char)field.text[i]))
            name[length++] = field.text[i];
    for (; *stems; stems++) {
        const size_t stem = strlen(*stems);
        if (stem <= length && strncasecmp(*stems, name, stem) == 0 &&
            is_one_of((nsd_field){name + stem, length - stem}, endings))
            return true;
    }
    return false;
}

/* The ends are the first two columns, unless a header names others or begins with a row number. */
static void read_header(layout *list)
{
    static const char *const froms[] = {"source", "src", "from", "node1", "u", NULL};
    static const char *const tos[] = {"target", "dst",   "dest", "destination",
                                      "to",     "node2", "v",    NULL};
    static const char *const others[] = {"id",     "index", "row",       "edge",
                                         "weight", "time",  "timestamp", NULL};
    nsd_field fields[NSD_MAX_FIELDS];
    const char *line = list->lines->line, separator = nsd_separator_of(line);
    const size_t count = nsd_split_fields(line, separator, fields);
    size_t from = NO_COLUMN, to = NO_COLUMN;
    for (size_t i = count; i-- > 0;) {
        from = is_named(fields[i], froms) ? i : from;
        to = is_named(fields[i], tos) ? i : to;
    }
    const bool named = from != NO_COLUMN && to != NO_COLUMN;
    list->from = named ? from : count > 2 && fields[0].length == 0;
    list->to = named ? to : list->from + 1;
    list->doubted_width = !named && count > 2 && is_named(fields[0], others) ? count : 0;
    list->named_width = separator ? count : 0;
    list->above_header = list->header;
    list->header.number = list->lines->number;
    snprintf(list->header.text, sizeof list->header.text, "%s", line);
}

/* Some files mix tabs with spaces, or indent by them, so there a tab is first taken as a blank. */
static size_t read_ends(const layout *list, uint64_t ends[2])
{
    nsd_field fields[NSD_MAX_FIELDS];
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

/* What pandas writes for columns without names. */
static bool numbers_its_columns(const nsd_field *fields, size_t count)
{
    uint64_t number;
    for (size_t i = 1; i < count; i++)
        if (!nsd_field_to_id(fields[i], &number) || number != i - 1)
            return false;
    return count > 2 && fields[0].length == 0;
}

/* It is, if one of its ends is an id and it has the first edge's shape. Between blanks a title can
 * look so too ("Roads 2024"), so there it must also follow a header or mark a missing value. */
static bool header_is_damaged_edge(const layout *list)
{
    static const char *const missing[] = {"nan",  "na",   "n/a", "#n/a",     "null",
                                          "none", "-inf", "inf", "infinity", NULL};
    nsd_field fields[NSD_MAX_FIELDS], names[NSD_MAX_FIELDS];
    uint64_t id;
    const char separator = nsd_separator_of(list->lines->line);
    const size_t count = nsd_split_fields(list->header.text, separator, fields);
    if (count < 2 || numbers_its_columns(fields, count) ||
        !(nsd_field_to_id(fields[0], &id) || nsd_field_to_id(fields[1], &id)))
        return false;
    if (separator)
        return count == list->width;
    return count >= list->width &&
           (is_one_of(fields[0], missing) || is_one_of(fields[1], missing) ||
            *fields[0].text == '#' ||
            nsd_split_fields(list->above_header.text, '\0', names) == list->width);
}

/* As in "12 345". */
static bool is_in_thousands(nsd_field field)
{
    static const char digits[] = "0123456789";
    const char *text = field.text, *end = text + field.length;
    const size_t leading = strspn(text, digits);
    if (leading > 3 || leading >= field.length)
        return false;
    for (text += leading; text < end && *text == ' '; text += 3) {
        text += strspn(text, " ");
        if (strspn(text, digits) != 3)
            return false;
    }
    return text == end;
}

static nsd_status refuse_edge(const nsd_lines *lines)
{
    return nsd_refuse_line(lines, "an edge is two whole numbers from 0 to 2^63 - 1, without "
                                  "thousands separators; begin any other line with #");
}

/* Later lines are held to the first edge's shape, so it gets the closer look. */
static nsd_status check_first_edge(layout *list)
{
    const nsd_lines *lines = list->lines;
    const nsd_lines header = {
        .path = lines->path, .line = list->header.text, .number = list->header.number};
    nsd_field fields[NSD_MAX_FIELDS];
    if (header_is_damaged_edge(list))
        return refuse_edge(&header);
    if (list->doubted_width == list->width)
        return nsd_refuse_line(
            &header, "it is unclear which columns are an edge's ends: name them source and target");
    if (nsd_split_fields(lines->line, '\t', fields) > 1 &&
        (is_in_thousands(fields[0]) || is_in_thousands(fields[1])))
        return refuse_edge(lines);
    return NSD_OK;
}

/* Stops short, with no width, at a Matrix Market banner. */
static nsd_status find_first_edge(layout *list)
{
    nsd_lines *lines = list->lines;
    uint64_t ends[2];
    for (unsigned titles = 0; lines->line;) {
        if (nsd_is_matrix_market(lines))
            return NSD_OK;
        if (!nsd_is_comment(lines->line)) {
            list->width = read_ends(list, ends);
            if (list->width > 0)
                return check_first_edge(list);
            if (++titles > MAX_TITLE_LINES || !may_be_title(lines->line))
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
        return strcmp(lines->line, list->header.text) == 0 ? NSD_OK : refuse_edge(lines);
    /* That is how adjacency lists, lines of sizes and thousands separators show. Under a header,
     * cells may be empty. */
    if (width != list->width && nsd_max(width, list->width) > list->named_width &&
        !has_words(lines->line))
        return nsd_refuse_line(lines,
                               "it has %zu columns and the first edge has %zu; if that was no "
                               "edge, begin it with #",
                               width, list->width);
    return sink->take(sink->context, ends[0], ends[1]);
}

nsd_status nsd_read_text_graph(nsd_lines *lines, nsd_edge_sink *sink)
{
    layout list = {.lines = lines, .from = 0, .to = 1};
    NSD_TRY(find_first_edge(&list));
    if (list.width == 0)
        return nsd_read_matrix_market(lines, sink);
    sink->format = "edge-list";
    while (lines->line) {
        NSD_TRY(take_line(&list, sink));
        NSD_TRY(nsd_lines_next(lines));
    }
    return NSD_OK;
}
