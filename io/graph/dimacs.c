/* DIMACS graph files: the problem line "p KIND VERTICES EDGES", then "a FROM TO WEIGHT" for each
 * arc or "e FROM TO" for each edge, with ids from 1. "c" begins a comment, and "n" a vertex's
 * attribute. Some collections leave out the "e", and some number the vertices from 0. */
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/graph/sources.h"

#include <string.h>

static bool read_problem(const char *line, uint64_t sizes[2])
{
    nsd_field letter, kind;
    return nsd_next_field(&line, '\0', &letter) && nsd_is_one_of(letter, "p") &&
           nsd_next_field(&line, '\0', &kind) &&
           nsd_is_one_of(kind, "sp|edge|edges|col|max|min|tw") &&
           nsd_read_numbers(&line, 2, sizes) == 2;
}

bool nsd_is_dimacs(const nsd_lines *lines)
{
    uint64_t sizes[2];
    return read_problem(lines->line, sizes);
}

static nsd_status skip_to_data(nsd_lines *lines)
{
    nsd_field letter;
    for (const char *rest; (rest = lines->line);) {
        if (!nsd_is_comment(rest) && *rest != 'c' &&
            !(nsd_next_field(&rest, '\0', &letter) && nsd_is_one_of(letter, "c|n")))
            break;
        NSD_TRY(nsd_lines_next(lines));
    }
    return NSD_OK;
}

static nsd_status take_edge(const nsd_lines *lines, nsd_edge_sink *sink, uint64_t *max_id)
{
    nsd_field letter;
    uint64_t ends[2] = {0};
    float weight = 0;
    const char *rest = lines->line;
    if (!nsd_next_field(&rest, '\0', &letter) || !nsd_is_one_of(letter, "a|e"))
        rest = lines->line;
    const bool has_ends = nsd_read_numbers(&rest, 2, ends) == 2;
    sink->first_id = nsd_min(sink->first_id, nsd_min(ends[0], ends[1]));
    *max_id = nsd_max(*max_id, nsd_max(ends[0], ends[1]));
    if (!has_ends || *max_id >= sink->first_id + sink->vertices)
        return nsd_refuse_line(lines,
                               "expected a DIMACS 'a' or 'e', and two vertices from 1 to %ju, or "
                               "from 0 to %ju throughout the file",
                               (uintmax_t)sink->vertices, (uintmax_t)sink->vertices - 1);
    if (sink->weighted)
        NSD_TRY(nsd_read_next_weight(lines, rest, &weight));
    return sink->take(sink->context, ends[0], ends[1], weight);
}

nsd_status nsd_read_dimacs(nsd_lines *lines, nsd_edge_sink *sink)
{
    uint64_t sizes[2], found = 0, max_id = 0;
    NSD_TRY(skip_to_data(lines));
    NSD_REQUIRE(lines->line, NSD_BAD_DATA, "%s ends before its DIMACS problem line", lines->path);
    if (!read_problem(lines->line, sizes))
        return nsd_refuse_line(lines, "expected 'p sp' or 'p edge', then VERTICES and EDGES");
    NSD_TRY(nsd_check_stated_size(lines, sizes[0], sizes[1]));
    const bool has_edges = strcasestr(lines->line, "edge") || strcasestr(lines->line, "col");
    sink->format = "dimacs";
    sink->first_id = 1;
    sink->vertices = sizes[0];
    for (;; found++) {
        NSD_TRY(nsd_lines_next(lines));
        NSD_TRY(skip_to_data(lines));
        if (!lines->line)
            break;
        NSD_TRY(take_edge(lines, sink, &max_id));
    }
    /* Files of undirected edges differ on whether to list and to count both directions. */
    if (has_edges && found > 0 && (sizes[1] == 2 * found || found == 2 * sizes[1])) {
        nsd_add_warning(&sink->warning,
                        "%s states %ju edges and has %ju: one number was taken to count "
                        "both directions",
                        lines->path, (uintmax_t)sizes[1], (uintmax_t)found);
        return NSD_OK;
    }
    NSD_REQUIRE(found == sizes[1], NSD_BAD_DATA, "%s states %ju edges and has %ju%s", lines->path,
                (uintmax_t)sizes[1], (uintmax_t)found, found < sizes[1] ? ": it is cut short" : "");
    return NSD_OK;
}
