/* KONECT's out.* files: an edge list below "% FORMAT WEIGHTS" and perhaps "% LINES LEFT RIGHT".
 * FORMAT is sym, asym or bip. With bip, each column numbers its own side's vertices from 1. */
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/graph/edge_list.h"

#include <string.h>

typedef struct {
    nsd_edge_sink *sink;
    bool bipartite;
    uint64_t min_ids[2], max_ids[2]; /* of each column */
} konect_file;

/* The text after the comment sign, or "" if the line is no such comment. */
static const char *after_percent(const char *line)
{
    line = line ? line + strspn(line, " \t\"") : "";
    return *line == '%' ? line + strspn(line, "% \t,;\"") : "";
}

static nsd_field format_of(const char *line)
{
    const char *text = after_percent(line);
    return (nsd_field){text, strcspn(text, " \t,;\"")};
}

bool nsd_is_konect(const nsd_lines *lines)
{
    return nsd_is_one_of(format_of(lines->line), "sym|asym|bip");
}

static nsd_status take_edge(void *context, uint64_t from, uint64_t to, float weight)
{
    konect_file *file = context;
    const uint64_t ends[2] = {from, to};
    for (size_t i = 0; i < 2; i++) {
        file->min_ids[i] = nsd_min(file->min_ids[i], ends[i]);
        file->max_ids[i] = nsd_max(file->max_ids[i], ends[i]);
    }
    return file->sink->take(file->sink->context, from, file->bipartite ? to | NSD_RIGHT_SIDE : to,
                            weight);
}

/* Without sizes that fit the ids, the vertices are the ids in use. The right side then keeps its
 * ids if they all lie above the left side's, as in a file that was renumbered. */
static nsd_status number_vertices(const konect_file *file, const nsd_edge_list *list,
                                  const uint64_t *sizes)
{
    nsd_edge_sink *sink = file->sink;
    const char *path = list->lines->path;
    const uint64_t left = file->bipartite ? sizes[1] : nsd_max(sizes[1], sizes[2]);
    const uint64_t right = file->bipartite ? sizes[2] : left;
    const uint64_t vertices = file->bipartite ? left + right : left;
    if (vertices > 0 && sizes[0] != list->edges)
        nsd_add_warning(&sink->warning, "%s states %ju edges and has %ju%s", path,
                        (uintmax_t)sizes[0], (uintmax_t)list->edges,
                        list->edges < sizes[0] ? ": it may be cut short" : "");
    if (file->min_ids[0] > 0 && file->min_ids[1] > 0 && file->max_ids[0] <= left &&
        file->max_ids[1] <= right && nsd_is_plausible_size(vertices, list->edges)) {
        sink->first_id = 1;
        sink->vertices = vertices;
        sink->right_offset = left;
        return NSD_OK;
    }
    if (vertices > 0)
        nsd_add_warning(&sink->warning,
                        "%s states %ju vertices, which does not fit its ids: only those "
                        "with an edge are counted",
                        path, (uintmax_t)vertices);
    if (file->bipartite && file->min_ids[1] <= file->max_ids[0])
        sink->right_offset = file->max_ids[0] + (file->min_ids[1] == 0);
    NSD_REQUIRE(sink->right_offset + file->max_ids[1] <= INT64_MAX, NSD_BAD_DATA,
                "%s is bipartite, and its two sides' ids add up to over 2^63 - 1", path);
    return NSD_OK;
}

static nsd_status read_edges(nsd_lines *lines, konect_file *file)
{
    const nsd_graph_options *given = file->sink->options;
    const nsd_graph_options options = {
        .format = "konect", .columns = given->columns, .weights = given->weights};
    nsd_edge_sink edges = {
        .take = take_edge, .context = file, .options = &options, .weighted = file->sink->weighted};
    nsd_edge_list list;
    uint64_t sizes[3] = {0};
    NSD_TRY(nsd_lines_next(lines));
    const char *text = after_percent(lines->line);
    if (nsd_read_numbers(&text, 3, sizes) < (file->bipartite ? 3U : 2U))
        sizes[1] = 0;
    NSD_TRY(nsd_edge_list_begin(lines, &edges, &list));
    list.warning = &file->sink->warning;
    list.is_konect = true;
    while (lines->line)
        NSD_TRY(nsd_edge_list_take_line(&list));
    NSD_TRY(nsd_edge_list_end(&list));
    return number_vertices(file, &list, sizes);
}

nsd_status nsd_read_konect(nsd_lines *lines, nsd_edge_sink *sink)
{
    while (lines->line && !nsd_is_konect(lines) && nsd_is_comment(lines->line))
        NSD_TRY(nsd_lines_next(lines));
    NSD_REQUIRE(lines->line && nsd_is_konect(lines), NSD_BAD_DATA,
                "%s lacks KONECT's first line, which begins with %% sym, %% asym or %% bip",
                lines->path);
    konect_file file = {.sink = sink,
                        .bipartite = nsd_is_one_of(format_of(lines->line), "bip"),
                        .min_ids = {UINT64_MAX, UINT64_MAX}};
    sink->format = "konect";
    if (strstr(lines->line, "dynamic"))
        nsd_add_warning(&sink->warning,
                        "%s is a dynamic network: the edges that it removes are kept", lines->path);
    return read_edges(lines, &file);
}
