/* examples/pagerank.c on the public graphs under NEARSIDE_SAMPLES, against the host's own reading
 * of each file and its own PageRank, which pushes ranks along a list of edges in double precision.
 */
#include "host/runtime/error.h"
#include "tests/support/program.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_IDS = 1 << 16,
    MAX_EDGES = 1 << 15
};

typedef struct {
    size_t vertices, edge_count;
    uint32_t edges[MAX_EDGES]; /* the lower id, then the higher, in 16 bits each */
    bool exists[MAX_IDS];
    double degrees[MAX_IDS], ranks[MAX_IDS], received[MAX_IDS];
} plain_graph;

static int compare_edges(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void read_edges(const char *path, plain_graph *graph)
{
    FILE *file = fopen(path, "r");
    bool sizes_follow = strstr(path, ".mtx");
    assert_non_null(file);
    for (char line[1024], *rest; fgets(line, sizeof line, file);) {
        if (!isdigit((unsigned char)*line))
            continue;
        const unsigned long a = strtoul(line, &rest, 10), b = strtoul(rest, NULL, 10);
        assert_true(a < MAX_IDS && b < MAX_IDS && graph->edge_count < MAX_EDGES);
        graph->exists[a] = graph->exists[b] = true;
        if (sizes_follow)
            memset(graph->exists + 1, true, a);
        else if (a != b)
            graph->edges[graph->edge_count++] = (uint32_t)(a < b ? a << 16 | b : b << 16 | a);
        sizes_follow = false;
    }
    fclose(file);
}

static void drop_repeats(plain_graph *graph)
{
    size_t kept = 0;
    qsort(graph->edges, graph->edge_count, sizeof *graph->edges, compare_edges);
    for (size_t i = 0; i < graph->edge_count; i++)
        if (kept == 0 || graph->edges[i] != graph->edges[kept - 1]) {
            graph->edges[kept++] = graph->edges[i];
            graph->degrees[graph->edges[i] >> 16]++;
            graph->degrees[graph->edges[i] & 0xffff]++;
        }
    graph->edge_count = kept;
}

static void find_ranks(plain_graph *graph)
{
    for (size_t id = 0; id < MAX_IDS; id++)
        graph->vertices += graph->exists[id];
    const double share = 1 / (double)graph->vertices;
    for (size_t id = 0; id < MAX_IDS; id++)
        graph->ranks[id] = graph->exists[id] * share;
    for (int iteration = 0; iteration < 150; iteration++) {
        double dangling = 0;
        for (size_t id = 0; id < MAX_IDS; id++) {
            dangling += graph->degrees[id] == 0 ? graph->ranks[id] : 0;
            graph->received[id] = 0;
        }
        for (size_t i = 0; i < graph->edge_count; i++) {
            const uint32_t a = graph->edges[i] >> 16, b = graph->edges[i] & 0xffff;
            graph->received[a] += graph->ranks[b] / graph->degrees[b];
            graph->received[b] += graph->ranks[a] / graph->degrees[a];
        }
        for (size_t id = 0; id < MAX_IDS; id++)
            if (graph->exists[id])
                graph->ranks[id] = 0.15 * share + 0.85 * (graph->received[id] + dangling * share);
    }
}

static void check_sample(const char *name)
{
    static plain_graph graph;
    const test_path path = sample_path(name);
    memset(&graph, 0, sizeof graph);
    read_edges(path.chars, &graph);
    drop_repeats(&graph);
    find_ranks(&graph);
    const program_run *run = run_shell("'%s' '%s'", EXAMPLE, path.chars);
    assert_that(run->status == 0, "%s: %s", name, run->err);
    size_t lines = 0;
    double total_error = 0;
    for (char *rest = run->out; *rest; rest++, lines++) {
        const double expected = graph.ranks[strtoul(rest, &rest, 10) % MAX_IDS];
        const double error = fabs(strtod(rest, &rest) - expected);
        assert_that(error < 1e-3 * expected, "%s: rank %zu is off by %g", name, lines, error);
        total_error += error;
    }
    assert_int_equal(lines, graph.vertices);
    /* The example stops at a change of 1e-6, which leaves up to 0.85 / 0.15 times that. */
    assert_that(total_error < 1e-5, "%s: the ranks are off by %g in all", name, total_error);
}

static void ranks_match_the_host(void **state)
{
    static const char *const names[] = {"graphs/karate.mtx", "graphs/jagmesh7.mtx",
                                        "graphs/zenios.mtx", "graphs/gap-4w.mtx",
                                        "graphs/gap-4.el",   "graphs/as20graph.txt"};
    (void)state;
    for (size_t i = 0; i < NSD_COUNT_OF(names); i++)
        check_sample(names[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(ranks_match_the_host)};
    require_samples();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
