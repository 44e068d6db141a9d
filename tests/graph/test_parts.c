/* A caller's kernel reaches a graph's offsets, targets and weights. */
#include "host/runtime/system.h"
#include "host/runtime/text.h"
#include "tests/graph/plain_graph.h"

#include <stdlib.h>
#include <string.h>

enum {
    VERTICES = 500,
    HUB = 7
};

/* Multiplies the weighted adjacency matrix by the vector 0, 1, 2, ... */
static const char source[] =
    "#include <nearside/io/graph.clh>\n"
    "typedef struct { nsd_graph graph; __global ulong *offsets; __global uint *sums; } "
    "task_context;\n"
    "typedef struct { nsd_edges edges; uint vertex, sum; } task_state;\n"
    "void task_begin(const task_context *c, task_state *t, ulong vertex) {\n"
    "    *t = (task_state){nsd_edges_of(c->offsets, vertex), vertex, 0};\n"
    "}\n"
    "nsd_step task_step(const task_context *c, task_state *t) {\n"
    "    nsd_edge_span span;\n"
    "    if (!nsd_pin_edges(&c->graph, t->edges, &span)) return NSD_STALLED;\n"
    "    for (uint i = 0; i < span.count; i++) t->sum += (uint)span.weights[i] * span.targets[i];\n"
    "    c->sums[t->vertex] = t->sum;\n"
    "    return nsd_release_edges(&c->graph, &span, &t->edges);\n"
    "}\n"
    "#include <nearside/schedule/run.clh>\n"
    "__kernel void multiply(nsd_array_id targets, nsd_array_id weights, __global ulong *offsets,\n"
    "                       __global uint *sums, NSD_PAGING, NSD_SCHEDULE) {\n"
    "    const task_context c = {{500, NSD_ARRAY(targets), NSD_ARRAY(weights)}, offsets, sums};\n"
    "    NSD_RUN_TASKS(&c);\n"
    "}\n";

/* Imports a seeded graph with a hub, in which one pair in `sparsity` has an edge, or none for 0. */
static nsd_graph *import_graph(uint64_t sparsity, uint32_t sums[VERTICES])
{
    const nsd_graph_options options = {.size = sizeof options, .weights = "auto"};
    nsd_text entries = {0}, text = {0};
    size_t count = 1;
    nsd_graph *graph;
    memset(sums, 0, VERTICES * sizeof *sums);
    nsd_text_printf(&entries, "1 1 9\n");
    for (uint32_t a = 0; a < VERTICES && sparsity; a++)
        for (uint32_t b = 0; b < a; b++) {
            const uint64_t random = nsd_mix(sparsity << 32 | (a * VERTICES + b));
            const uint32_t weight = (uint32_t)(random >> 56);
            if (a % 9 == 0 || b % 9 == 0 || (b != HUB && random % sparsity != 0))
                continue;
            nsd_text_printf(&entries, "%u %u %u\n", a + 1, b + 1, weight);
            sums[a] += weight * b;
            sums[b] += weight * a;
            count++;
        }
    nsd_text_printf(&text, "%d %d %zu\n%s", VERTICES, VERTICES, count, entries.chars);
    assert_ok(nsd_graph_import(write_text("graph.mtx", text.chars).chars,
                               scratch_path("graph").chars, &options, &graph));
    free(entries.chars);
    free(text.chars);
    return graph;
}

static nsd_status multiply(nsd_device *device, const nsd_graph *graph, nsd_paging_mode mode,
                           uint32_t sums[VERTICES])
{
    const nsd_cache_options options = {
        .size = sizeof options, .bytes = 4096, .page_bytes = 512, .mode = mode};
    nsd_cache *cache;
    nsd_array *targets, *weights;
    nsd_buffer *offsets, *results;
    nsd_job *job;
    assert_ok(nsd_cache_create(device, &options, &cache));
    assert_ok(nsd_graph_open_array(graph, NSD_GRAPH_TARGETS, cache, &targets));
    assert_ok(nsd_graph_open_array(graph, NSD_GRAPH_WEIGHTS, cache, &weights));
    assert_int_equal(nsd_array_get_info(weights)->bytes, 8 * nsd_graph_get_info(graph)->edges);
    assert_ok(nsd_graph_create_buffer(graph, NSD_GRAPH_OFFSETS, device, &offsets));
    assert_ok(nsd_buffer_create(device, VERTICES * sizeof *sums, &results));
    assert_ok(nsd_cache_create_job(cache, source, "multiply", NULL, &job));
    assert_ok(nsd_job_set_array(job, 0, targets));
    assert_ok(nsd_job_set_array(job, 1, weights));
    assert_ok(nsd_job_set_buffer(job, 2, offsets));
    assert_ok(nsd_job_set_buffer(job, 3, results));
    nsd_status status = nsd_cache_run(cache, job, VERTICES, NULL);
    if (status == NSD_OK)
        status = nsd_buffer_read(results, 0, VERTICES * sizeof *sums, sums);
    nsd_job_destroy(job);
    nsd_buffer_destroy(offsets);
    nsd_buffer_destroy(results);
    nsd_cache_destroy(cache);
    return status;
}

static void a_kernel_reads_every_edge_and_weight_once(void **state)
{
    static const uint64_t sparsities[] = {0, 300, 10};
    uint32_t expected[VERTICES], found[VERTICES];
    for (size_t i = 0; i < 2 * NSD_COUNT_OF(sparsities); i++) {
        nsd_graph *graph = import_graph(sparsities[i / 2], expected);
        assert_ok(multiply(*state, graph, i % 2 ? NSD_PAGING_REPLAY : NSD_PAGING_AUTO, found));
        assert_memory_equal(found, expected, sizeof found);
        nsd_graph_close(graph);
    }
}

static void a_damaged_target_ends_the_run(void **state)
{
    uint32_t sums[VERTICES];
    size_t count;
    nsd_graph *graph = import_graph(300, sums);
    uint64_t *words = read_words("graph.bel.dst", &count);
    words[count / 2] = VERTICES;
    write_bytes("graph.bel.dst", words, count * sizeof *words);
    free(words);
    assert_fails(multiply(*state, graph, NSD_PAGING_AUTO, sums), NSD_BAD_DATA, "it holds 500");
    nsd_graph_close(graph);
}

static void the_host_stays_within_the_parts(void **state)
{
    nsd_graph *graph;
    nsd_buffer *buffer;
    uint64_t numbers[4];
    assert_ok(nsd_graph_open(write_text("edges", "50 10\n50 30\n").chars, NULL, &graph));
    assert_ok(nsd_graph_create_buffer(graph, NSD_GRAPH_TARGETS, *state, &buffer));
    assert_ok(nsd_buffer_read(buffer, 0, sizeof numbers, numbers));
    assert_memory_equal(numbers, ((const uint64_t[]){2, 2, 0, 1}), sizeof numbers);
    nsd_buffer_destroy(buffer);
    assert_ok(nsd_graph_vertex_of(graph, 30, numbers));
    assert_int_equal(numbers[0], 1);
    assert_fails(nsd_graph_vertex_of(graph, 20, numbers), NSD_BAD_ARGUMENT, "no vertex 20");
    assert_fails(nsd_graph_id_of(graph, 3, numbers), NSD_BAD_ARGUMENT, "has 3 vertices");
    assert_fails(nsd_graph_read(graph, NSD_GRAPH_OFFSETS, 1, 4, numbers), NSD_BAD_ARGUMENT,
                 "which has 4");
    assert_fails(nsd_graph_read(graph, (nsd_graph_part)3, 0, 1, numbers), NSD_BAD_ARGUMENT,
                 "no part 3");
    nsd_graph_close(graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_reads_every_edge_and_weight_once),
        cmocka_unit_test(a_damaged_target_ends_the_run),
        cmocka_unit_test(the_host_stays_within_the_parts),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
