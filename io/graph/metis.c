/* METIS graph files. The header is "VERTICES EDGES [FMT [NCON]]". Line i after it lists the
 * neighbours of vertex i, from 1, and is empty if there are none. FMT has three binary digits: for
 * a size, then NCON weights, at the start of each line, and for a weight after each neighbour. */
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/graph/sources.h"

typedef struct {
    uint64_t vertices, edges;
    uint64_t leading, stride; /* numbers before a line's first neighbour, and for each neighbour */
    uint64_t vertex, numbers; /* the current line, and the numbers so far on it */
    uint64_t neighbour;       /* the last one */
    uint64_t ends, loops;     /* neighbours so far; a loop is not counted among the ends */
    uint64_t imbalance;       /* 0 if every edge is listed at both of its ends */
} metis_file;

static bool read_header(const char *line, metis_file *file)
{
    uint64_t numbers[5] = {0};
    const size_t count = nsd_read_numbers(&line, NSD_COUNT_OF(numbers), numbers);
    const uint64_t fmt = numbers[2], ncon = numbers[3], has_weights = fmt / 10 % 10;
    *file = (metis_file){.vertices = numbers[0],
                         .edges = numbers[1],
                         .leading = fmt / 100 + has_weights * nsd_max(ncon, 1),
                         .stride = 1 + fmt % 10};
    return count >= 2 && count <= 4 && (!*line || nsd_is_comment(line)) && fmt / 100 <= 1 &&
           has_weights <= 1 && fmt % 10 <= 1 && (has_weights || ncon == 0);
}

bool nsd_may_be_metis(const nsd_lines *lines)
{
    metis_file file;
    return read_header(lines->line, &file) && file.vertices <= NSD_MAX_VERTICES && file.edges > 0 &&
           file.edges <= file.vertices * (file.vertices - 1) / 2;
}

/* Both ends' weights are taken, in case they differ. */
static nsd_status take_weight(const nsd_lines *lines, nsd_field field, const metis_file *file,
                              nsd_edge_sink *sink)
{
    float weight;
    NSD_TRY(nsd_read_weight(lines, field, &weight));
    return sink->take(sink->context, file->vertex, file->neighbour, weight);
}

static nsd_status take_number(const nsd_lines *lines, nsd_field field, metis_file *file,
                              nsd_edge_sink *sink)
{
    const uint64_t position = file->numbers++, from = file->vertex;
    uint64_t to;
    if (from > file->vertices)
        return nsd_refuse_line(lines, "the METIS header states only %ju vertices",
                               (uintmax_t)file->vertices);
    if (position < file->leading)
        return NSD_OK;
    if ((position - file->leading) % file->stride != 0)
        return sink->weighted ? take_weight(lines, field, file, sink) : NSD_OK;
    if (!nsd_field_to_id(field, &to) || to - 1 >= file->vertices)
        return nsd_refuse_line(lines, "a neighbour in this METIS graph is from 1 to %ju",
                               (uintmax_t)file->vertices);
    file->neighbour = to;
    file->loops += to == from;
    file->ends += to != from;
    file->imbalance += nsd_edge_imbalance(from, to, 0);
    if (file->ends > 2 * file->edges)
        return nsd_refuse_line(lines, "the METIS header states only %ju edges",
                               (uintmax_t)file->edges);
    return from < to && !sink->weighted ? sink->take(sink->context, from, to, 0) : NSD_OK;
}

/* A hub's line can be of any length, so it comes in parts. */
static nsd_status take_line(nsd_lines *lines, metis_file *file, nsd_edge_sink *sink)
{
    const bool is_vertex = !nsd_is_comment(lines->line);
    file->vertex += is_vertex;
    file->numbers = 0;
    for (bool remark = !is_vertex;;) {
        nsd_field field;
        for (const char *rest = lines->line; !remark && nsd_next_field(&rest, '\0', &field);)
            if (!(remark = nsd_is_comment(field.text)))
                NSD_TRY(take_number(lines, field, file, sink));
        if (!lines->unfinished)
            break;
        NSD_TRY(nsd_lines_next_part(lines));
    }
    if (is_vertex && file->vertex <= file->vertices &&
        (file->numbers < file->leading || (file->numbers - file->leading) % file->stride != 0))
        return nsd_refuse_line(lines, "it lacks a weight that the METIS header calls for");
    return NSD_OK;
}

/* Editors drop empty last lines, and if all edges were found, only those can be missing. That is
 * allowed where the options or the file's name say METIS. */
static nsd_status check_totals(const nsd_lines *lines, const metis_file *file, bool is_declared)
{
    const bool complete = file->ends == 2 * file->edges ||
                          file->ends + 2 * file->loops == 2 * file->edges ||
                          file->ends + file->loops == 2 * file->edges;
    NSD_REQUIRE(file->vertex >= file->vertices || (complete && is_declared && !file->leading),
                NSD_BAD_DATA,
                "%s is cut short: its METIS header states %ju vertices, and it has %ju",
                lines->path, (uintmax_t)file->vertices, (uintmax_t)file->vertex);
    NSD_REQUIRE(complete, NSD_BAD_DATA,
                "%s lists %ju neighbours, and the %ju edges of its METIS header need twice as many",
                lines->path, (uintmax_t)file->ends, (uintmax_t)file->edges);
    NSD_REQUIRE(file->imbalance == 0, NSD_BAD_DATA,
                "%s is no valid METIS graph: an edge is listed at only one of its ends, or a "
                "stray empty line shifts the vertices",
                lines->path);
    return NSD_OK;
}

nsd_status nsd_read_metis(nsd_lines *lines, nsd_edge_sink *sink)
{
    metis_file file;
    NSD_TRY(nsd_lines_skip_comments(lines));
    NSD_REQUIRE(lines->line, NSD_BAD_DATA, "%s ends before its METIS header", lines->path);
    if (!read_header(lines->line, &file))
        return nsd_refuse_line(lines, "expected a METIS header: VERTICES EDGES [FMT [NCON]]");
    if (sink->weighted && file.stride == 1)
        return nsd_refuse_line(lines,
                               "weights were asked for, and this METIS header has none for edges");
    NSD_TRY(nsd_check_stated_size(lines, file.vertices, file.edges));
    sink->format = "metis";
    sink->first_id = 1;
    sink->vertices = file.vertices;
    NSD_TRY(nsd_lines_next_part(lines));
    while (lines->line) {
        NSD_TRY(take_line(lines, &file, sink));
        NSD_TRY(nsd_lines_next_part(lines));
    }
    return check_totals(lines, &file,
                        sink->options->format || nsd_has_suffix(lines, NSD_METIS_SUFFIXES));
}
