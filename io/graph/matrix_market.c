/* Matrix Market files in coordinate form. Every entry is an edge, whatever its value. */
#include "host/runtime/error.h"
#include "io/graph/sources.h"

#include <ctype.h>
#include <string.h>

static bool has_banner(const char *line)
{
    return line && *line == '%' && strncasecmp(line + strspn(line, "% "), "MatrixMarket", 12) == 0;
}

/* Read as an edge list, a file that lost its banner would gain an edge from its line of sizes. */
bool nsd_is_matrix_market(const nsd_lines *lines)
{
    const char *folder_end = strrchr(lines->path, '/');
    const char *suffix = strcasestr(folder_end ? folder_end : lines->path, ".mtx");
    const bool named = suffix && (!suffix[4] || !strcasecmp(suffix + 4, ".gz"));
    const char *start = lines->line + strspn(lines->line, " \t\"");
    return has_banner(lines->line) || (named && isdigit((unsigned char)*start));
}

static bool read_numbers(const char *line, size_t count, uint64_t *numbers)
{
    nsd_field fields[NSD_MAX_FIELDS];
    if (nsd_split_fields(line, '\0', fields) < count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!nsd_field_to_id(fields[i], &numbers[i]))
            return false;
    return true;
}

static nsd_status skip_comments(nsd_lines *lines)
{
    while (lines->line && nsd_is_comment(lines->line)) {
        if (has_banner(lines->line) && !strcasestr(lines->line, "coordinate"))
            return nsd_refuse_line(lines, "only a matrix in coordinate form is a graph");
        NSD_TRY(nsd_lines_next(lines));
    }
    return NSD_OK;
}

/* A vertex takes room even without an edge, so one wrong digit here could fill a disk. */
static bool is_nearly_empty(uint64_t order, uint64_t entries)
{
    return order > 1 << 24 && order / 1000 > entries;
}

static nsd_status read_sizes(nsd_lines *lines, uint64_t *order, uint64_t *entries)
{
    uint64_t sizes[3];
    NSD_TRY(skip_comments(lines));
    NSD_REQUIRE(lines->line, NSD_BAD_DATA, "%s ends before its line of sizes", lines->path);
    if (!read_numbers(lines->line, 3, sizes))
        return nsd_refuse_line(lines, "expected the numbers of rows, columns and entries");
    if (sizes[0] != sizes[1])
        return nsd_refuse_line(lines, "only a square matrix is a graph");
    if (sizes[0] == 0 || sizes[0] > NSD_MAX_VERTICES)
        return nsd_refuse_line(lines, "a graph has from 1 to %u vertices", NSD_MAX_VERTICES);
    if (is_nearly_empty(sizes[0], sizes[2]))
        return nsd_refuse_line(lines, "it states over 1000 rows for each entry; if that is right, "
                                      "give the entries alone, as an edge list");
    *order = sizes[0];
    *entries = sizes[2];
    NSD_TRY(nsd_lines_next(lines));
    return skip_comments(lines);
}

static nsd_status take_entry(const nsd_lines *lines, nsd_edge_sink *sink)
{
    uint64_t ends[2];
    if (!read_numbers(lines->line, 2, ends) || ends[0] - 1 >= sink->vertices ||
        ends[1] - 1 >= sink->vertices)
        return nsd_refuse_line(lines, "expected a row and a column from 1 to %ju",
                               (uintmax_t)sink->vertices);
    return sink->take(sink->context, ends[0], ends[1]);
}

nsd_status nsd_read_matrix_market(nsd_lines *lines, nsd_edge_sink *sink)
{
    uint64_t stated = 0, found = 0;
    sink->format = "matrix-market";
    sink->first_id = 1;
    NSD_TRY(read_sizes(lines, &sink->vertices, &stated));
    for (; lines->line; found++) {
        NSD_TRY(take_entry(lines, sink));
        NSD_TRY(nsd_lines_next(lines));
        NSD_TRY(skip_comments(lines));
    }
    NSD_REQUIRE(found == stated, NSD_BAD_DATA, "%s states %ju entries and has %ju%s", lines->path,
                (uintmax_t)stated, (uintmax_t)found, found < stated ? ": it is cut short" : "");
    return NSD_OK;
}
