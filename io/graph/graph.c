#include "io/graph/graph.h"

#include "host/runtime/error.h"
#include "io/graph/sources.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A graph is simple and undirected if each vertex's neighbours rise and the imbalance is 0. */
typedef struct {
    uint64_t count, from, to;
    uint64_t imbalance;
    bool not_simple;
} inspection;

static nsd_status inspect_edge(void *context, uint64_t from, uint64_t to, float weight)
{
    inspection *seen = context;
    seen->not_simple |= from == to || (seen->count++ > 0 && from == seen->from && to <= seen->to);
    seen->imbalance += nsd_edge_imbalance(from, to, weight);
    seen->from = from;
    seen->to = to;
    return NSD_OK;
}

/* A graph with an .ids file was written by this library, so its edges need no check. */
static nsd_status open_in_place(const char *path, const nsd_graph_options *options,
                                nsd_graph *graph, bool *usable)
{
    inspection seen = {0};
    NSD_TRY(nsd_csr_open(path, &graph->csr));
    if (options->weights)
        NSD_TRY(nsd_csr_open_weights(&graph->csr));
    graph->info.format = "csr";
    if (!graph->csr.ids.path) {
        NSD_TRY(nsd_csr_for_each(&graph->csr, inspect_edge, &seen, options));
        graph->info.source_bytes =
            graph->csr.offsets.bytes + graph->csr.targets.bytes + graph->csr.weights.bytes;
    }
    *usable = !seen.not_simple && seen.imbalance == 0 && !graph->csr.integer_weights;
    if (!*usable)
        nsd_csr_close(&graph->csr);
    return NSD_OK;
}

/* If `out` is NULL, any conversion goes to a temporary folder. */
static nsd_status set_up(const char *source, const char *out, const nsd_graph_options *given,
                         nsd_graph *graph)
{
    nsd_graph_options options;
    NSD_TRY(nsd_take_options(&options, sizeof options, given));
    if (!options.memory_bytes)
        options.memory_bytes = 256 << 20;
    if (options.format && strcasecmp(options.format, "auto") == 0)
        options.format = NULL;
    NSD_REQUIRE(
        !options.format ||
            nsd_is_one_of((nsd_field){options.format, strlen(options.format)}, NSD_GRAPH_FORMATS),
        NSD_BAD_ARGUMENT, "--format '%s': choose one of " NSD_GRAPH_FORMATS, options.format);
    const bool is_csr = nsd_source_is_csr(source, &options);
    NSD_REQUIRE(!nsd_column_option(&options) || !(is_csr || nsd_is_kronecker(source)),
                NSD_BAD_ARGUMENT, "%s is for edge lists, and %s is none",
                nsd_column_option(&options), source);
    bool usable = false;
    if (!out && is_csr)
        NSD_TRY(open_in_place(source, &options, graph, &usable));
    if (usable)
        return NSD_OK;

    char temporary[PATH_MAX], stem[PATH_MAX];
    if (!out) {
        NSD_TRY(nsd_scratch_folder_create(&graph->scratch));
        snprintf(temporary, sizeof temporary, "%s/graph", graph->scratch);
    }
    NSD_TRY(nsd_csr_stem(out ? out : temporary, stem));
    NSD_TRY(nsd_graph_convert(source, stem, &options, &graph->info));
    NSD_TRY(nsd_csr_open(stem, &graph->csr));
    return options.weights ? nsd_csr_open_weights(&graph->csr) : NSD_OK;
}

static nsd_status create(const char *source, const char *out, const nsd_graph_options *options,
                         nsd_graph **graph)
{
    nsd_graph *made = calloc(1, sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    const nsd_status status = set_up(source, out, options, made);
    if (status != NSD_OK) {
        nsd_graph_close(made);
        return status;
    }
    made->info.vertices = made->csr.vertices;
    made->info.edges = made->csr.target_count / 2;
    made->info.edge_bytes = made->csr.targets.bytes;
    made->info.weighted = made->csr.weights.path != NULL;
    *graph = made;
    return NSD_OK;
}

nsd_status nsd_graph_import(const char *source, const char *out, const nsd_graph_options *options,
                            nsd_graph **graph)
{
    NSD_REQUIRE_GIVEN(graph);
    *graph = NULL;
    NSD_REQUIRE_GIVEN(source && out);
    return create(source, out, options, graph);
}

nsd_status nsd_graph_open(const char *source, const nsd_graph_options *options, nsd_graph **graph)
{
    NSD_REQUIRE_GIVEN(graph);
    *graph = NULL;
    NSD_REQUIRE_GIVEN(source);
    return create(source, NULL, options, graph);
}

void nsd_graph_close(nsd_graph *graph)
{
    if (!graph)
        return;
    nsd_csr_close(&graph->csr);
    nsd_scratch_folder_remove(graph->scratch);
    free((char *)graph->info.warning);
    free(graph);
}

const nsd_graph_info *nsd_graph_get_info(const nsd_graph *graph)
{
    return &graph->info;
}

nsd_status nsd_graph_first_vertex(const nsd_graph *graph, uint64_t *id)
{
    NSD_REQUIRE_GIVEN(graph && id);
    return nsd_csr_id_of(&graph->csr, graph->csr.first_with_edge, id);
}
