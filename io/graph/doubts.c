/* The signs that an edge list may have been misread. They cause warnings and never change how the
 * file is read, because a sound file can show any of them. */
#include "host/runtime/system.h"
#include "io/graph/edge_list.h"

#include <string.h>

static void warn(const nsd_edge_list *list, const nsd_column_header *line, const char *doubt)
{
    nsd_add_warning(
        list->warning,
        "%s, line %ju ('%s') %s. The file was read as an edge list, from columns %zu,%zu; "
        "--columns A,B and --format NAME choose otherwise",
        list->lines->path, (uintmax_t)line->number, nsd_excerpt(line->text).chars, doubt,
        list->from + 1, list->to + 1);
}

/* Below a header that names the ends, every line with both columns could be an edge. Without such
 * a header, one line with the edges' shape and no id is taken to be the header. */
static const nsd_column_header *find_skipped_edge(const nsd_edge_list *list)
{
    const nsd_column_header *header = &list->header;
    bool header_seen = header->named;
    for (const nsd_column_header *line = list->titles; line < list->titles + list->title_count;
         line++) {
        nsd_field fields[NSD_MAX_FIELDS];
        uint64_t id;
        const size_t count = nsd_split_fields(line->text, list->first.separator, fields);
        if (count <= nsd_max(list->from, list->to) ||
            !line->text[strspn(line->text, "-=+:_*,;| \t")] ||
            (header->named ? line->number <= header->number : count != list->first.width))
            continue;
        if (header_seen || (fields[0].length > 0 && (nsd_field_to_id(fields[list->from], &id) ||
                                                     nsd_field_to_id(fields[list->to], &id))))
            return line;
        header_seen = true;
    }
    return NULL;
}

/* As in "VERTICES EDGES", in either order, or "ROWS COLUMNS ENTRIES". */
static bool begins_with_counts(const nsd_edge_list *list)
{
    const uint64_t *first = list->first_numbers, rest = list->edges - 1;
    return rest > 1 && list->max_id <= nsd_max(first[0], first[1]) &&
           (rest == first[0] || rest == first[1] || (first[0] == first[1] && rest == first[2]));
}

/* A skipped line that is a bare count, or a problem line of an unknown kind, such as "p ds 5 2". */
static const nsd_column_header *find_skipped_count(const nsd_edge_list *list)
{
    for (const nsd_column_header *line = list->titles; line < list->titles + list->title_count;
         line++) {
        nsd_field fields[NSD_MAX_FIELDS];
        uint64_t number;
        const size_t count = nsd_split_fields(line->text, line->separator, fields);
        if ((count == 1 || (count > 2 && nsd_is_one_of(fields[0], "p"))) &&
            nsd_field_to_id(fields[count - 1], &number))
            return line;
    }
    return NULL;
}

/* A header of numbers is read as an edge, so the matrix may `start` at the second. */
static bool is_square_matrix(const nsd_edge_list *list, unsigned start)
{
    const uint64_t rows = list->edges - start;
    return rows > 2 && nsd_min(list->from + rows, NSD_MAX_FIELDS) == list->first.width &&
           (list->max_id <= 1 || list->diagonal[start] == 0);
}

/* As with a row of sources, a row of targets and perhaps a row of weights. */
static bool is_transposed(const nsd_edge_list *list)
{
    return list->edges <= 3 && list->first.width > list->from + nsd_max(3, list->edges + 1) &&
           list->first_numbers[2] != UINT64_MAX && !list->header.third_is_value;
}

/* The first ends of a weighted path count up too, so paths are left out. */
static bool begins_with_row_numbers(const nsd_edge_list *list)
{
    return list->from == 0 && list->edges > 2 && list->first_numbers[0] <= 1 &&
           list->row_numbers == list->edges && 2 * list->path_edges < list->edges &&
           list->first_numbers[2] != UINT64_MAX && !list->header.third_is_value;
}

static void warn_of_columns(const nsd_edge_list *list)
{
    const nsd_column_header *header = &list->header, *first = &list->first;
    const bool moved = nsd_max(header->from, header->to) > 1;
    const bool is_header = header->named || *header->text == '"' ||
                           (header->separator && header->separator == first->separator);
    if (header->doubtful && (header->named || header->width == first->width))
        warn(list, header, "suggests that other columns hold an edge's ends");
    else if (!header->named && list->comment.width == first->width)
        warn(list, &list->comment, "is a comment that suggests other columns for an edge's ends");
    else if (is_header && header->width > 1 && header->width + 1 == first->width &&
             list->from == header->from && list->first_numbers[2] != UINT64_MAX)
        warn(list, header, "has a name too few, so the first column may hold row names");
    else if (moved && !header->separator && header->width != first->width &&
             list->from == header->from)
        warn(list, header, "chose the columns, but it may be a title");
    else if (!header->named && begins_with_row_numbers(list))
        warn(list, first, "begins a column that counts up, as row numbers do");
}

void nsd_edge_list_warn(const nsd_edge_list *list)
{
    const nsd_graph_options *options = list->sink->options;
    const nsd_column_header *skipped = find_skipped_edge(list);
    const nsd_column_header *count = options->format ? NULL : find_skipped_count(list);
    const bool layout_unknown = !options->format && !options->columns && !list->header.named;
    if (list->is_pajek)
        warn(list, &list->titles[0], "begins a Pajek file, whose list of vertices is not read");
    else if (skipped)
        warn(list, skipped,
             "was skipped, but could be an edge with text ids (if not, begin it with #)");
    else if (count)
        warn(list, count, "was skipped, but may count vertices that have no edge");
    if (!options->format && !list->header.named && begins_with_counts(list))
        warn(list, &list->first,
             "may hold the counts of vertices and edges (if so, begin it with #)");
    else if (layout_unknown && (is_square_matrix(list, 0) || is_square_matrix(list, 1)))
        warn(list, &list->first, "may begin an adjacency matrix, which is not read as such");
    else if (layout_unknown && is_transposed(list))
        warn(list, &list->first, "may hold the ends of many edges, and is read as one edge");
    else if (!options->columns && (!list->is_konect || list->title_count > 0))
        warn_of_columns(list);
}
