/* Chooses the reader of a text file. */
#include "host/runtime/error.h"
#include "io/graph/edge_list.h"

#include <stdlib.h>
#include <string.h>

#define READ_AS_EDGE_LIST                                                                          \
    "it was read as an edge list, from columns 1,2; --format metis or edge-list, or --columns "    \
    "A,B, says which it is"

typedef struct {
    const char *name;
    nsd_status (*read)(nsd_lines *lines, nsd_edge_sink *sink);
    bool (*starts_here)(const nsd_lines *lines); /* NULL if no line marks the format */
    bool has_columns;
} text_format;

static const text_format formats[] = {
    {"matrix-market", nsd_read_matrix_market, nsd_is_matrix_market, false},
    {"dimacs", nsd_read_dimacs, nsd_is_dimacs, false},
    {"konect", nsd_read_konect, nsd_is_konect, true},
    {"metis", nsd_read_metis, NULL, false},
};

static nsd_status read_as(const text_format *format, nsd_lines *lines, nsd_edge_sink *sink)
{
    const char *option = nsd_column_option(sink->options);
    NSD_REQUIRE(format->has_columns || !option, NSD_BAD_ARGUMENT,
                "%s is read as %s, and %s needs --format edge-list", lines->path, format->name,
                option);
    return format->read(lines, sink);
}

/* Until its first edge, a file may still turn out to have another format. */
static nsd_status read_edge_list(nsd_lines *lines, nsd_edge_sink *sink)
{
    nsd_edge_list list;
    NSD_TRY(nsd_edge_list_begin(lines, sink, &list));
    while (lines->line) {
        for (size_t i = 0; !list.edges && !sink->options->format && i < NSD_COUNT_OF(formats); i++)
            if (formats[i].starts_here && formats[i].starts_here(lines))
                return read_as(&formats[i], lines, sink);
        NSD_TRY(nsd_edge_list_take_line(&list));
    }
    return nsd_edge_list_end(&list);
}

static nsd_status discard_edge(void *context, uint64_t from, uint64_t to, float weight)
{
    (void)context, (void)from, (void)to, (void)weight;
    return NSD_OK;
}

/* Nothing marks a METIS file, and edge lists are named .graph too, so it takes a trial reading.
 * `trial` gets that reading's failure, if the header was plausible. */
static nsd_status try_metis(nsd_lines *lines, const nsd_graph_options *options, bool *is_metis,
                            nsd_failure *trial)
{
    nsd_edge_sink sink = {.take = discard_edge, .options = options};
    while (lines->line && nsd_is_comment(lines->line) && !nsd_is_matrix_market(lines) &&
           !nsd_is_konect(lines))
        NSD_TRY(nsd_lines_next(lines));
    if (lines->line && !nsd_is_matrix_market(lines) && nsd_may_be_metis(lines)) {
        nsd_failure_note(trial, nsd_read_metis(lines, &sink));
        *is_metis = trial->status == NSD_OK;
    }
    return nsd_lines_rewind(lines);
}

/* A valid METIS file whose name does not say METIS is an edge list, if it is a valid one too. */
static nsd_status read_metis_or_edge_list(nsd_lines *lines, nsd_edge_sink *sink)
{
    nsd_edge_sink trial = {.take = discard_edge, .options = sink->options};
    const bool is_edge_list =
        !nsd_has_suffix(lines, NSD_METIS_SUFFIXES) && read_edge_list(lines, &trial) == NSD_OK;
    free(trial.warning.chars);
    NSD_TRY(nsd_lines_rewind(lines));
    if (!is_edge_list)
        return nsd_read_metis(lines, sink);
    nsd_add_warning(&sink->warning, "%s is a valid METIS graph too, but " READ_AS_EDGE_LIST,
                    lines->path);
    return read_edge_list(lines, sink);
}

static nsd_status read_unknown(nsd_lines *lines, nsd_edge_sink *sink)
{
    nsd_failure trial = {0};
    bool is_metis = false;
    if (lines->rewinds && !nsd_column_option(sink->options))
        NSD_TRY(try_metis(lines, sink->options, &is_metis, &trial));
    if (is_metis)
        return read_metis_or_edge_list(lines, sink);
    const nsd_status status = read_edge_list(lines, sink);
    if (trial.status == NSD_OK || !nsd_has_suffix(lines, NSD_METIS_SUFFIXES))
        return status;
    if (status == NSD_OK)
        nsd_add_warning(&sink->warning, "%s, so " READ_AS_EDGE_LIST, trial.message);
    return status == NSD_BAD_DATA ? nsd_failure_take(&trial) : status;
}

nsd_status nsd_read_text_graph(nsd_lines *lines, nsd_edge_sink *sink)
{
    const char *name = sink->options->format;
    if (!name)
        return read_unknown(lines, sink);
    for (size_t i = 0; i < NSD_COUNT_OF(formats); i++)
        if (strcasecmp(name, formats[i].name) == 0)
            return read_as(&formats[i], lines, sink);
    return read_edge_list(lines, sink);
}
