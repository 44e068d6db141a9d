/* PageRank of any graph file, whose edges stay on disk. It prints each vertex's id and rank. */
#include <nearside/graph.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A task adds up what one vertex's neighbours share out. */
static const char source[] =
    "#include <nearside/io/graph.clh>\n"
    "typedef struct { nsd_graph graph; __global ulong *offsets; __global float *shares, *sums; }\n"
    "    task_context;\n"
    "typedef struct { nsd_edges edges; uint vertex; float sum; } task_state;\n"
    "void task_begin(const task_context *c, task_state *t, ulong vertex) {\n"
    "    *t = (task_state){nsd_edges_of(c->offsets, vertex), vertex, 0};\n"
    "}\n"
    "nsd_step task_step(const task_context *c, task_state *t) {\n"
    "    nsd_edge_span span;\n"
    "    if (!nsd_pin_edges(&c->graph, t->edges, &span)) return NSD_STALLED;\n"
    "    float sum = 0;\n"
    "    for (uint i = 0; i < span.count; i++) sum += c->shares[span.targets[i]];\n"
    "    c->sums[t->vertex] = t->sum += sum;\n"
    "    return nsd_release_edges(&c->graph, &span, &t->edges);\n"
    "}\n"
    "#include <nearside/schedule/run.clh>\n"
    "__kernel void pull(ulong n, nsd_array_id targets, __global ulong *offsets,\n"
    "    __global float *shares, __global float *sums, NSD_PAGING, NSD_SCHEDULE) {\n"
    "    const task_context context = {{n, NSD_ARRAY(targets)}, offsets, shares, sums};\n"
    "    NSD_RUN_TASKS(&context);\n"
    "}\n";

static nsd_cache *cache;
static nsd_job *job;
static nsd_buffer *shares, *sums;

static void check(bool failed)
{
    if (failed)
        exit(fprintf(stderr, "%s\n", *nsd_last_error() ? nsd_last_error() : "out of memory") != 0);
}

/* Returns how much the ranks changed. A vertex without edges shares its rank among all. */
static double iterate(size_t n, const uint64_t *offsets, double *ranks, float *values)
{
    const double damping = 0.85;
    double linked = 0, change = 0;
    for (size_t v = 0; v < n; v++) {
        const double degree = (double)(offsets[v + 1] - offsets[v]);
        values[v] = degree > 0 ? (float)(ranks[v] / degree) : 0;
        linked += degree > 0 ? ranks[v] : 0;
    }
    check(nsd_buffer_write(shares, 0, n * sizeof *values, values));
    check(nsd_cache_run(cache, job, n, NULL));
    check(nsd_buffer_read(sums, 0, n * sizeof *values, values));
    for (size_t v = 0; v < n; v++) {
        const double rank = (1 - damping * linked) / (double)n + damping * values[v];
        change += fabs(rank - ranks[v]);
        ranks[v] = rank;
    }
    return change;
}

int main(int argc, char **argv)
{
    nsd_device *device;
    nsd_graph *graph;
    nsd_array *targets;
    nsd_buffer *starts;
    check(nsd_device_open(NULL, &device) || nsd_cache_create(device, NULL, &cache) ||
          nsd_graph_open(argc > 1 ? argv[1] : "kronecker:5", NULL, &graph));
    const uint64_t n = nsd_graph_get_info(graph)->vertices;
    uint64_t *offsets = calloc(n + 1, sizeof *offsets), id;
    double *ranks = calloc(n, sizeof *ranks), change = 1; /* one iteration makes them uniform */
    float *values = calloc(n, sizeof *values);
    check(!ranks || !values || nsd_graph_read(graph, NSD_GRAPH_OFFSETS, 0, n + 1, offsets) ||
          nsd_graph_open_array(graph, NSD_GRAPH_TARGETS, cache, &targets) ||
          nsd_graph_create_buffer(graph, NSD_GRAPH_OFFSETS, device, &starts) ||
          nsd_buffer_create(device, n * sizeof *values, &shares) ||
          nsd_buffer_create(device, n * sizeof *values, &sums) ||
          nsd_cache_create_job(cache, source, "pull", NULL, &job) ||
          nsd_job_set_arg(job, 0, sizeof n, &n) || nsd_job_set_array(job, 1, targets) ||
          nsd_job_set_buffer(job, 2, starts) || nsd_job_set_buffer(job, 3, shares) ||
          nsd_job_set_buffer(job, 4, sums));
    for (int i = 0; i < 200 && change > 1e-6; i++)
        change = iterate(n, offsets, ranks, values);
    for (uint64_t v = 0; v < n && nsd_graph_id_of(graph, v, &id) == NSD_OK; v++)
        printf("%ju %.6e\n", (uintmax_t)id, ranks[v]);

    free(offsets), free(ranks), free(values);
    nsd_buffer_destroy(starts), nsd_buffer_destroy(shares), nsd_buffer_destroy(sums);
    nsd_job_destroy(job);
    nsd_cache_destroy(cache);
    nsd_graph_close(graph);
    nsd_device_close(device);
    return !(change <= 1e-6);
}
