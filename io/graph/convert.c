/* Converts edges in any order to CSR, with no table of vertices in memory.
 *
 * Every edge is sorted in both directions. If the ids are sparse, that order gives each edge's
 * first end its index among the vertices, and a second sort, by the other end, gathers those
 * indices into lists of neighbours. */
#include "host/runtime/error.h"
#include "io/graph/graph.h"
#include "io/graph/sorter.h"
#include "io/graph/sources.h"

#include <strings.h>

typedef struct {
    nsd_edge_sink sink;
    nsd_sorter *by_id, *by_index;
    nsd_csr_writer *writer;
    const nsd_csr *source;  /* NULL unless the source is a CSR graph */
    uint64_t seen, last_id; /* the number of vertices so far in this pass, and the latest id */
} conversion;

static nsd_status take_edge(void *context, uint64_t from, uint64_t to, float weight)
{
    const conversion *job = context;
    NSD_TRY(nsd_sorter_add(job->by_id, (nsd_pair){from, to, weight}));
    return nsd_sorter_add(job->by_id, (nsd_pair){to, from, weight});
}

static nsd_status read_text(const char *path, nsd_edge_sink *sink)
{
    nsd_lines lines;
    nsd_status status = nsd_lines_open(path, sink->options, &lines);
    if (status == NSD_OK)
        status = nsd_read_text_graph(&lines, sink);
    sink->bytes_read = lines.file_bytes;
    nsd_lines_close(&lines);
    return status;
}

/* A CSR source gives vertex indices, which become ids when the vertices are written. */
static nsd_status read_csr(conversion *job)
{
    const nsd_csr *csr = job->source;
    job->sink.format = "csr";
    job->sink.vertices = csr->vertices;
    job->sink.bytes_read = csr->offsets.bytes + csr->targets.bytes + csr->weights.bytes;
    if (csr->integer_weights)
        nsd_add_warning(&job->sink.warning,
                        "%s was read as integers, since as floats all its weights are tiny",
                        csr->weights.path);
    return nsd_csr_for_each(csr, take_edge, job, job->sink.options);
}

static nsd_status add_vertices_below(conversion *job, uint64_t end)
{
    for (; job->seen < end; job->seen++) {
        uint64_t id = job->sink.first_id + job->seen;
        if (job->source)
            NSD_TRY(nsd_csr_id_of(job->source, job->seen, &id));
        NSD_TRY(nsd_csr_add_vertex(job->writer, id));
    }
    return NSD_OK;
}

static nsd_status write_dense(void *context, nsd_pair edge)
{
    conversion *job = context;
    edge.first = nsd_final_id(&job->sink, edge.first);
    edge.second = nsd_final_id(&job->sink, edge.second);
    NSD_TRY(add_vertices_below(job, edge.first - job->sink.first_id + 1));
    if (edge.first == edge.second)
        return NSD_OK;
    return nsd_csr_add_target(job->writer, edge.second - job->sink.first_id, edge.weight);
}

static bool meets_new_vertex(conversion *job, uint64_t id)
{
    const bool is_new = job->seen == 0 || id != job->last_id;
    job->seen += is_new;
    job->last_id = id;
    return is_new;
}

static nsd_status index_first_end(void *context, nsd_pair edge)
{
    conversion *job = context;
    meets_new_vertex(job, edge.first);
    return nsd_sorter_add(job->by_index, (nsd_pair){edge.second, job->seen - 1, edge.weight});
}

/* Loops are dropped only here, because a loop may be the only mention of its vertex. */
static nsd_status write_sparse(void *context, nsd_pair edge)
{
    conversion *job = context;
    if (meets_new_vertex(job, edge.first))
        NSD_TRY(nsd_csr_add_vertex(job->writer, nsd_final_id(&job->sink, edge.first)));
    return edge.second == job->seen - 1 ? NSD_OK
                                        : nsd_csr_add_target(job->writer, edge.second, edge.weight);
}

bool nsd_source_is_csr(const char *source, const nsd_graph_options *options)
{
    return options->format ? strcasecmp(options->format, "csr") == 0
                           : !nsd_is_kronecker(source) && nsd_is_csr(source);
}

static nsd_status convert(conversion *job, const char *source, const char *stem, nsd_csr *csr)
{
    const uint64_t memory_each = job->sink.options->memory_bytes / 2;
    nsd_edge_sink *sink = &job->sink;
    const bool is_csr = nsd_source_is_csr(source, sink->options);
    const bool is_kronecker = !sink->options->format && nsd_is_kronecker(source);
    if (is_csr) {
        NSD_TRY(nsd_csr_open(source, csr));
        if (sink->weighted)
            NSD_TRY(nsd_csr_open_weights(csr));
        job->source = csr;
    }
    NSD_TRY(nsd_csr_begin(stem, job->source, sink->weighted, &job->writer));
    NSD_TRY(nsd_sorter_create(memory_each, sink->weighted, stem, &job->by_id));
    NSD_TRY(is_kronecker ? nsd_generate_kronecker(source, sink)
            : is_csr     ? read_csr(job)
                         : read_text(source, sink));
    if (sink->vertices > 0) {
        NSD_TRY(nsd_sorter_drain(job->by_id, write_dense, job, sink->options));
        return add_vertices_below(job, sink->vertices);
    }
    NSD_TRY(nsd_sorter_create(memory_each, sink->weighted, stem, &job->by_index));
    NSD_TRY(nsd_sorter_drain(job->by_id, index_first_end, job, sink->options));
    job->seen = 0;
    return nsd_sorter_drain(job->by_index, write_sparse, job, sink->options);
}

nsd_status nsd_graph_convert(const char *source, const char *stem, const nsd_graph_options *options,
                             nsd_graph_info *info)
{
    conversion job = {.sink = {.take = take_edge,
                               .context = &job,
                               .options = options,
                               .weighted = options->weights != NULL}};
    nsd_csr csr = {0};
    nsd_status status = convert(&job, source, stem, &csr);
    if (status == NSD_OK && nsd_sorter_conflicts(job.by_id) > 0)
        nsd_add_warning(&job.sink.warning,
                        "%s repeats edges with other weights, in the same direction or in reverse: "
                        "each keeps its least",
                        source);
    if (status == NSD_OK && job.sink.warning.failed)
        status = NSD_FAIL(NSD_OUT_OF_MEMORY, "out of host memory");
    nsd_csr_close(&csr);
    nsd_sorter_destroy(job.by_id);
    nsd_sorter_destroy(job.by_index);
    info->format = job.sink.format;
    info->source_bytes = job.sink.bytes_read;
    info->warning = job.sink.warning.chars;
    return nsd_csr_end(job.writer, status);
}
