/* Matrix Market files in coordinate form. Every entry is an edge, whatever its value. */
#include "host/runtime/error.h"
#include "io/graph/sources.h"

#include <ctype.h>
#include <string.h>

static bool has_banner(const char *line)
{
    return line && *line == '%' && strncasecmp(line + strspn(line, "% "), "MatrixMarket", 12) == 0;
}

/* The name counts too: read as an edge list, a file without its banner would gain an edge from its
 * line of sizes. */
bool nsd_is_matrix_market(const nsd_lines *lines)
{
    const char *start = lines->line + strspn(lines->line, " \t\"");
    return has_banner(lines->line) ||
           (nsd_has_suffix(lines, "mtx") && isdigit((unsigned char)*start));
}

static bool read_numbers(const char *line, size_t count, uint64_t *numbers)
{
    return nsd_read_numbers(&line, count, numbers) == count;
}

static nsd_status read_sizes(nsd_lines *lines, bool weighted, uint64_t *order, uint64_t *entries)
{
    uint64_t sizes[3];
    bool commented_out = false;
    while (lines->line && nsd_is_comment(lines->line)) {
        if (has_banner(lines->line) && !strcasestr(lines->line, "coordinate"))
            return nsd_refuse_line(lines, "only a matrix in coordinate form is a graph");
        if (has_banner(lines->line) && weighted &&
            (strcasestr(lines->line, "complex") || strcasestr(lines->line, "skew")))
            return nsd_refuse_line(lines, "such a matrix has no weights for undirected edges");
        commented_out = read_numbers(lines->line + strspn(lines->line, "%# "), 3, sizes);
        NSD_TRY(nsd_lines_next(lines));
    }
    NSD_REQUIRE(lines->line, NSD_BAD_DATA, "%s ends before its line of sizes", lines->path);
    const bool has_sizes = read_numbers(lines->line, 3, sizes);
    if (!has_sizes || (commented_out && sizes[0] != sizes[1]))
        return nsd_refuse_line(lines,
                               "expected the numbers of rows, columns and entries%s; "
                               "--format edge-list reads the entries without them",
                               commented_out ? ", but the line of sizes is commented out" : "");
    if (sizes[0] != sizes[1])
        return nsd_refuse_line(lines, "only a square matrix is a graph");
    NSD_TRY(nsd_check_stated_size(lines, sizes[0], sizes[2]));
    *order = sizes[0];
    *entries = sizes[2];
    NSD_TRY(nsd_lines_next(lines));
    return nsd_lines_skip_comments(lines);
}

static nsd_status take_entry(const nsd_lines *lines, nsd_edge_sink *sink)
{
    uint64_t ends[2];
    float weight = 0;
    const char *rest = lines->line;
    if (nsd_read_numbers(&rest, 2, ends) < 2 || ends[0] - 1 >= sink->vertices ||
        ends[1] - 1 >= sink->vertices)
        return nsd_refuse_line(lines, "expected a row and a column from 1 to %ju",
                               (uintmax_t)sink->vertices);
    if (sink->weighted)
        NSD_TRY(nsd_read_next_weight(lines, rest, &weight));
    return sink->take(sink->context, ends[0], ends[1], weight);
}

nsd_status nsd_read_matrix_market(nsd_lines *lines, nsd_edge_sink *sink)
{
    uint64_t stated = 0, found = 0;
    sink->format = "matrix-market";
    sink->first_id = 1;
    NSD_TRY(read_sizes(lines, sink->weighted, &sink->vertices, &stated));
    for (; lines->line; found++) {
        NSD_TRY(take_entry(lines, sink));
        NSD_TRY(nsd_lines_next(lines));
        NSD_TRY(nsd_lines_skip_comments(lines));
    }
    NSD_REQUIRE(found == stated, NSD_BAD_DATA, "%s states %ju entries and has %ju%s", lines->path,
                (uintmax_t)stated, (uintmax_t)found, found < stated ? ": it is cut short" : "");
    return NSD_OK;
}
