#include "io/graph/edge_list.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <ctype.h>
#include <string.h>

nsd_status nsd_edge_list_begin(nsd_lines *lines, nsd_edge_sink *sink, nsd_edge_list *list)
{
    const char *columns = sink->options->columns;
    nsd_field fields[NSD_MAX_FIELDS];
    uint64_t numbers[2];
    *list = (nsd_edge_list){.lines = lines, .sink = sink, .warning = &sink->warning, .to = 1};
    sink->format = "edge-list";
    if (!columns)
        return NSD_OK;
    bool valid = nsd_split_fields(columns, ',', fields) == 2 && fields[0].length > 0;
    if (valid && nsd_field_to_id(fields[0], &numbers[0]) &&
        nsd_field_to_id(fields[1], &numbers[1])) {
        list->from = numbers[0] - 1;
        list->to = numbers[1] - 1;
        valid = list->from != list->to && nsd_max(list->from, list->to) < NSD_MAX_FIELDS;
    } else if (valid) {
        memcpy(list->names, fields, sizeof list->names);
        valid = fields[0].length != fields[1].length ||
                strncasecmp(fields[0].text, fields[1].text, fields[0].length) != 0;
    }
    NSD_REQUIRE(
        valid, NSD_BAD_ARGUMENT,
        "--columns '%s': give two different columns, by number from 1 to %d or by name, as in 2,3",
        columns, NSD_MAX_FIELDS);
    return NSD_OK;
}

/* Returns the line's number of columns, or 0 if it is no edge. */
static size_t read_ends(const nsd_edge_list *list, char separator, uint64_t ends[2])
{
    nsd_field fields[NSD_MAX_FIELDS];
    const size_t count = nsd_split_fields(list->lines->line, separator, fields);
    const bool found = list->from < count && list->to < count &&
                       nsd_field_to_id(fields[list->from], &ends[0]) &&
                       nsd_field_to_id(fields[list->to], &ends[1]);
    size_t width = 0;
    while (width < count && (!fields[width].length || !nsd_is_comment(fields[width].text)))
        width++;
    return found ? width : 0;
}

/* Some files mix tabs with spaces, or indent with tabs, so with the usual columns a tab is a blank.
 */
static char separator_of(const nsd_edge_list *list)
{
    const char *line = list->lines->line;
    if (list->delimiter && strchr(line, list->delimiter))
        return list->delimiter;
    const char separator = nsd_separator_of(line);
    return (char)(separator == '\t' && list->from == 0 && list->to == 1 ? '\0' : separator);
}

/* An "e" may belong to a number. */
static bool is_text(nsd_field field)
{
    for (size_t i = 0; i < field.length; i++) {
        const int character = (unsigned char)field.text[i];
        if (isalpha(character) && tolower(character) != 'e')
            return true;
    }
    return false;
}

static bool has_words(const char *line)
{
    return is_text((nsd_field){line, strlen(line)});
}

/* A line of numbers that is no edge is a damaged edge, unless it is a single count. A row of dashes
 * is a title. */
static bool may_be_title(const char *line)
{
    return has_words(line) || !strpbrk(line, "0123456789") || !strpbrk(line, " \t,;|") ||
           nsd_separator_of(line) == *line;
}

/* Whether it is ",0,1,...", the header that pandas writes for columns without names. */
static bool numbers_its_columns(const nsd_field *fields, size_t count)
{
    uint64_t number;
    for (size_t i = 1; i < count; i++)
        if (!nsd_field_to_id(fields[i], &number) || number != i - 1)
            return false;
    return count > 2 && fields[0].length == 0;
}

/* The last skipped line is a damaged edge if one end is an id and it has the first edge's shape. A
 * title with blanks can look the same ("Roads 2024"), so such a line must also follow a header or
 * hold a mark for a missing value. */
static bool last_title_is_damaged_edge(const nsd_edge_list *list)
{
    static const char missing[] = "nan|na|n/a|#n/a|null|none|-inf|inf|infinity";
    nsd_field fields[NSD_MAX_FIELDS], names[NSD_MAX_FIELDS];
    uint64_t id;
    const nsd_column_header *last = &list->titles[list->title_count - 1];
    const char separator = nsd_separator_of(list->lines->line);
    const size_t count = nsd_split_fields(last->text, separator, fields), width = list->first.width;
    if (count < 2 || numbers_its_columns(fields, count) ||
        !(nsd_field_to_id(fields[0], &id) || nsd_field_to_id(fields[1], &id)))
        return false;
    if (separator)
        return count == width;
    return count >= width &&
           (nsd_is_one_of(fields[0], missing) || nsd_is_one_of(fields[1], missing) ||
            *fields[0].text == '#' ||
            (list->title_count > 1 && nsd_split_fields(last[-1].text, '\0', names) == width));
}

/* Whether blanks separate its thousands, as in "12 345". */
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

static bool is_name(nsd_field field)
{
    return is_text(field) || (field.length > 0 && !strchr("0123456789+-.", *field.text));
}

static nsd_lines as_lines(const nsd_edge_list *list, const nsd_column_header *line)
{
    return (nsd_lines){
        .path = list->lines->path, .line = (char *)line->text, .number = line->number};
}

static nsd_status refuse_edge(const nsd_edge_list *list, nsd_lines line)
{
    nsd_field fields[NSD_MAX_FIELDS];
    if (list->is_pajek)
        return nsd_refuse_line(&line, "Pajek files are not read: keep only the lines of edges");
    NSD_REQUIRE(!list->names[0].text || list->header.named, NSD_BAD_ARGUMENT,
                "%s has no header with the columns %s", line.path, list->sink->options->columns);
    const size_t count = nsd_split_fields(line.line, nsd_separator_of(line.line), fields);
    const bool has_both = nsd_max(list->from, list->to) < count;
    if (has_both && (is_name(fields[list->from]) || is_name(fields[list->to])))
        return nsd_refuse_line(&line,
                               "columns %zu,%zu hold text, and text ids are not read: number the "
                               "vertices, choose others with --columns, or begin the line with #",
                               list->from + 1, list->to + 1);
    return nsd_refuse_line(&line,
                           "an edge is two whole numbers from 0 to 2^63 - 1 in columns %zu,%zu, "
                           "without thousands separators; begin any other line with #, or give "
                           "--columns or --format",
                           list->from + 1, list->to + 1);
}

/* Later lines are compared with the first edge, so it is checked more closely. */
static nsd_status check_first_edge(const nsd_edge_list *list)
{
    const nsd_lines *lines = list->lines, header = as_lines(list, &list->header);
    nsd_field fields[NSD_MAX_FIELDS];
    if (list->title_count > 0 && last_title_is_damaged_edge(list))
        return refuse_edge(list, as_lines(list, &list->titles[list->title_count - 1]));
    if (list->header.unclear && list->header.width == list->first.width && list->from == 0 &&
        !list->sink->options->columns)
        return nsd_refuse_line(&header, "it is unclear which columns are an edge's ends: name them "
                                        "source and target, or give --columns");
    if (nsd_split_fields(lines->line, '\t', fields) > 1 &&
        (is_in_thousands(fields[0]) || is_in_thousands(fields[1])))
        return refuse_edge(list, *lines);
    return NSD_OK;
}

static void use_header(nsd_edge_list *list, const nsd_column_header *header)
{
    list->header = *header;
    if (list->sink->options->columns && !list->names[0].text)
        return;
    list->from = header->from;
    list->to = header->to;
    list->delimiter =
        (char)(header->named && header->from + header->to > 1 ? header->separator : '\0');
}

/* The part of a comment that may name columns. */
static const char *names_in_comment(const char *line)
{
    const char *colon = strrchr(line, ':');
    const char *text = colon ? colon + 1 : line;
    return text + strspn(text, "#%/ \t");
}

/* A comment chooses the columns only if the options name them. */
static void read_comment(nsd_edge_list *list)
{
    const char *text = names_in_comment(list->lines->line);
    const nsd_field *names = list->names[0].text ? list->names : NULL;
    const nsd_column_header comment = nsd_read_column_header(list->lines, text, names);
    if (names && comment.named)
        use_header(list, &comment);
    else if (comment.named ? comment.from + comment.to > 1
                           : comment.unclear && strncasecmp(text, "edge ", 5) != 0)
        list->comment = comment;
}

static nsd_status skip_title(nsd_edge_list *list)
{
    const nsd_lines *lines = list->lines;
    const nsd_column_header *header = &list->header;
    const nsd_column_header title =
        nsd_read_column_header(lines, lines->line, list->names[0].text ? list->names : NULL);
    const bool is_full = list->title_count == NSD_MAX_TITLE_LINES;
    list->is_pajek |= strncasecmp(lines->line, "*vertices", 9) == 0;
    /* A DIMACS file may begin with any number of comments. */
    if (is_full && *lines->line == 'c' && strchr(" \t", lines->line[1]))
        return NSD_OK;
    if (is_full || !may_be_title(lines->line))
        return refuse_edge(list, *lines);
    list->titles[list->title_count++] = title;
    /* A row of units or of text ids does not replace the header above it. */
    const bool fits = title.separator == header->separator &&
                      (title.width == header->width || (header->named && title.separator));
    if (title.named || !fits || !(header->named || header->from > title.from))
        use_header(list, &title);
    return NSD_OK;
}

/* R's write.table() quotes the names of columns and rows, and has no name above the rows' names. */
static bool has_row_name(const nsd_edge_list *list)
{
    nsd_field fields[NSD_MAX_FIELDS];
    const nsd_column_header *header = &list->header;
    const char *line = list->lines->line;
    return *header->text == '"' && *line == '"' && header->width > 1 &&
           (!list->sink->options->columns || list->names[0].text) &&
           nsd_split_fields(line, header->separator, fields) == header->width + 1 &&
           fields[header->to + 1].text[-1] != '"';
}

/* Sets `first.width` if the current line is an edge. */
static void find_first_edge(nsd_edge_list *list)
{
    nsd_field fields[NSD_MAX_FIELDS];
    const char *line = list->lines->line;
    const size_t shift = has_row_name(list);
    uint64_t *numbers = list->first_numbers;
    if (list->names[0].text && !list->header.named)
        return;
    list->from += shift;
    list->to += shift;
    char separator = separator_of(list);
    size_t width = read_ends(list, separator, numbers);
    /* Before the ends there may be a field with blanks, such as a date and time. */
    if (width == 0 && list->from + list->to > 1 && !list->header.named) {
        separator = nsd_delimiter_of(line);
        width = read_ends(list, separator, numbers);
        list->delimiter = (char)(width ? separator : '\0');
    }
    const size_t count = nsd_split_fields(line, separator, fields);
    if (width == 0 || (list->title_count == 0 && numbers_its_columns(fields, count))) {
        list->from -= shift;
        list->to -= shift;
        return;
    }
    if (count < 3 ||
        !nsd_field_to_id(
            (nsd_field){fields[2].text, nsd_min(fields[2].length, strcspn(fields[2].text, ",;|"))},
            &numbers[2]))
        numbers[2] = UINT64_MAX;
    list->first = nsd_read_column_header(list->lines, line, NULL);
    list->first.separator = separator;
    list->first.width = width;
}

/* Returns NSD_MAX_FIELDS if the header has no such column. */
static size_t find_column(const nsd_edge_list *list, const char *name)
{
    nsd_field fields[NSD_MAX_FIELDS];
    const nsd_column_header *header = &list->header;
    const char *text = nsd_is_comment(header->text) ? names_in_comment(header->text) : header->text;
    const size_t count = nsd_split_fields(text, header->separator, fields);
    for (size_t i = 0; i < count; i++)
        if (nsd_is_one_of(fields[i], name))
            return i + has_row_name(list);
    return NSD_MAX_FIELDS;
}

/* Below a header, a column that is not called a weight may be anything, so it is never guessed. */
static nsd_status choose_weights(nsd_edge_list *list)
{
    const char *given = list->sink->options->weights;
    const bool is_auto = strcasecmp(given, "auto") == 0;
    uint64_t number;
    if (nsd_field_to_id((nsd_field){given, strlen(given)}, &number))
        list->weight = number - 1;
    else if (is_auto && list->header.width == 0 && list->from + list->to == 1)
        list->weight = 2;
    else
        list->weight = find_column(list, is_auto ? "weight|weights" : given);
    NSD_REQUIRE(
        list->weight < NSD_MAX_FIELDS && list->weight != list->from && list->weight != list->to,
        NSD_BAD_ARGUMENT,
        "--weights '%s' finds no column beside the ends in %s: give one by number from 1, or "
        "by its name in the header",
        given, list->lines->path);
    return NSD_OK;
}

static nsd_status read_weight(const nsd_edge_list *list, float *weight)
{
    nsd_field fields[NSD_MAX_FIELDS];
    uint64_t ends[2];
    /* Between tabs a cell may be empty or hold blanks, which must not shift the columns. */
    const bool by_tabs = read_ends(list, '\t', ends) > list->weight;
    const size_t count =
        nsd_split_fields(list->lines->line, (char)(by_tabs ? '\t' : separator_of(list)), fields);
    return nsd_read_weight(list->lines,
                           list->weight < count ? fields[list->weight] : (nsd_field){0}, weight);
}

static void count_edge(nsd_edge_list *list, const uint64_t ends[2])
{
    if (list->edges > 0)
        list->max_id = nsd_max(list->max_id, nsd_max(ends[0], ends[1]));
    for (uint64_t start = 0; start < 2; start++)
        if (list->edges - start < 2)
            list->diagonal[start] = nsd_max(list->diagonal[start], ends[list->edges - start]);
    list->row_numbers += ends[0] == list->first_numbers[0] + list->edges;
    list->path_edges += ends[1] == ends[0] + 1;
    list->edges++;
}

/* Files that were joined repeat their header. */
static bool repeats_header(const nsd_edge_list *list)
{
    const char *line = list->lines->line;
    return list->title_count > 0 && (strcmp(line, list->header.text) == 0 ||
                                     strcmp(line, list->titles[list->title_count - 1].text) == 0);
}

static nsd_status take_edge(nsd_edge_list *list)
{
    const nsd_lines *lines = list->lines;
    const nsd_column_header *header = &list->header;
    uint64_t ends[2];
    const size_t width = read_ends(list, separator_of(list), ends);
    if (width == 0)
        return repeats_header(list) ? NSD_OK : refuse_edge(list, *lines);
    /* A change of width reveals adjacency lists, lines of sizes and thousands separators. Below a
     * header with a delimiter, it may only be an empty cell. */
    if (width != list->first.width && !list->is_konect && !has_words(lines->line) &&
        nsd_max(width, list->first.width) > (header->separator ? header->width : 0))
        return nsd_refuse_line(lines,
                               "it has %zu columns and the first edge has %zu; if that was no "
                               "edge, begin it with #, and for adjacency lists try --format metis",
                               width, list->first.width);
    float weight = 0;
    if (list->sink->weighted && list->edges == 0)
        NSD_TRY(choose_weights(list));
    if (list->sink->weighted)
        NSD_TRY(read_weight(list, &weight));
    count_edge(list, ends);
    return list->sink->take(list->sink->context, ends[0], ends[1], weight);
}

nsd_status nsd_edge_list_take_line(nsd_edge_list *list)
{
    const bool is_comment = nsd_is_comment(list->lines->line);
    if (list->edges == 0 && is_comment) {
        read_comment(list);
    } else if (list->edges == 0) {
        find_first_edge(list);
        NSD_TRY(list->first.width ? check_first_edge(list) : skip_title(list));
    }
    if (list->first.width && !is_comment)
        NSD_TRY(take_edge(list));
    return nsd_lines_next(list->lines);
}

nsd_status nsd_edge_list_end(const nsd_edge_list *list)
{
    const nsd_column_header *last = &list->titles[list->title_count ? list->title_count - 1 : 0];
    if (list->edges == 0 && last->width > 1 && !last->named)
        return refuse_edge(list, as_lines(list, last));
    NSD_REQUIRE(list->edges > 0, NSD_BAD_DATA,
                "%s holds no edges: expected lines of two whole numbers", list->lines->path);
    nsd_edge_list_warn(list);
    return NSD_OK;
}
