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

static bool is_square_matrix(const nsd_edge_list *list)
{
    return list->edges > 2 &&
           nsd_min(list->from + list->edges, NSD_MAX_FIELDS) == list->first.width &&
           (list->max_id <= 1 || list->zero_diagonal);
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
    if (header->width == first->width && header->doubtful)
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
    if (list->is_pajek)
        warn(list, &list->titles[0], "begins a Pajek file, whose list of vertices is not read");
    else if (skipped)
        warn(list, skipped,
             "was skipped, but could be an edge with text ids (if not, begin it with #)");
    if (!options->format && !list->header.named && begins_with_counts(list))
        warn(list, &list->first,
             "may hold the counts of vertices and edges (if so, begin it with #)");
    else if (!options->format && !options->columns && !list->header.named && is_square_matrix(list))
        warn(list, &list->first, "may begin an adjacency matrix, which is not read as such");
    else if (!options->columns)
        warn_of_columns(list);
}
