/* Hands a graph's offsets, targets and weights to the caller, without their files' headers. */
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/graph/graph.h"

typedef struct {
    const nsd_file *file;
    size_t element_bytes;
    uint64_t count;
} part_view;

static nsd_status view_of(const nsd_graph *graph, nsd_graph_part part, part_view *view)
{
    const nsd_csr *csr = &graph->csr;
    const part_view views[] = {
        [NSD_GRAPH_OFFSETS] = {&csr->offsets, sizeof(uint64_t), csr->vertices + 1},
        [NSD_GRAPH_TARGETS] = {&csr->targets, sizeof(uint64_t), csr->target_count},
        [NSD_GRAPH_WEIGHTS] = {&csr->weights, sizeof(float), csr->target_count}};
    NSD_REQUIRE((size_t)part < NSD_COUNT_OF(views), NSD_BAD_ARGUMENT, "a graph has no part %d",
                (int)part);
    *view = views[part];
    NSD_REQUIRE(view->file->path, NSD_BAD_ARGUMENT,
                "the graph was opened without weights: set the option `weights`, as to \"auto\"");
    return NSD_OK;
}

nsd_status nsd_graph_open_array(const nsd_graph *graph, nsd_graph_part part, nsd_cache *cache,
                                nsd_array **array)
{
    NSD_REQUIRE_GIVEN(array);
    *array = NULL;
    NSD_REQUIRE_GIVEN(graph && cache);
    const nsd_array_options options = {.size = sizeof options, .offset = NSD_CSR_HEAD_BYTES};
    part_view view;
    NSD_TRY(view_of(graph, part, &view));
    return nsd_array_open(cache, view.file->path, &options, array);
}

nsd_status nsd_graph_create_buffer(const nsd_graph *graph, nsd_graph_part part, nsd_device *device,
                                   nsd_buffer **buffer)
{
    NSD_REQUIRE_GIVEN(buffer);
    *buffer = NULL;
    NSD_REQUIRE_GIVEN(graph && device);
    part_view view;
    NSD_TRY(view_of(graph, part, &view));
    return nsd_csr_upload(view.file, view.count * view.element_bytes, device, buffer);
}

nsd_status nsd_graph_read(const nsd_graph *graph, nsd_graph_part part, uint64_t first, size_t count,
                          void *elements)
{
    NSD_REQUIRE_GIVEN(graph && (elements || count == 0));
    part_view view;
    NSD_TRY(view_of(graph, part, &view));
    NSD_REQUIRE(first <= view.count && count <= view.count - first, NSD_BAD_ARGUMENT,
                "%zu elements from %ju on are outside %s, which has %ju", count, (uintmax_t)first,
                view.file->path, (uintmax_t)view.count);
    return nsd_file_read(view.file, NSD_CSR_HEAD_BYTES + first * view.element_bytes,
                         count * view.element_bytes, elements);
}

nsd_status nsd_graph_id_of(const nsd_graph *graph, uint64_t vertex, uint64_t *id)
{
    NSD_REQUIRE_GIVEN(graph && id);
    NSD_REQUIRE(vertex < graph->csr.vertices, NSD_BAD_ARGUMENT,
                "the graph has %ju vertices, so none has the number %ju",
                (uintmax_t)graph->csr.vertices, (uintmax_t)vertex);
    return nsd_csr_id_of(&graph->csr, vertex, id);
}

nsd_status nsd_graph_vertex_of(const nsd_graph *graph, uint64_t id, uint64_t *vertex)
{
    NSD_REQUIRE_GIVEN(graph && vertex);
    return nsd_csr_vertex_of(&graph->csr, id, vertex);
}
