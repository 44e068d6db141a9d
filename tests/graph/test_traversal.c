/* Seeded graphs with sparse ids, a hub and many components, against relaxation on the host; and
 * deep graphs, whose levels follow from their shapes. */
#include "host/runtime/system.h"
#include "host/runtime/text.h"
#include "tests/graph/plain_graph.h"

#include <stdlib.h>

enum {
    VERTICES = 3000,
    UNREACHED = VERTICES
};

typedef struct {
    uint64_t seed;
    size_t edges;
} plan;

static uint64_t id_of(size_t vertex)
{
    return vertex * vertex * 1000 + 5;
}

/* The first edges are loops, so that every vertex appears in the file. */
static void edge_at(plan graph, size_t number, size_t ends[2])
{
    const uint64_t random = nsd_mix(nsd_mix(graph.seed) + number);
    ends[0] = number < VERTICES ? number : random % 8 ? (random >> 8) % VERTICES : 0;
    ends[1] = number < VERTICES ? number : (random >> 32) % VERTICES;
}

/* Lowers each mark to a neighbour's plus `step`, until none changes. */
static void relax(plan graph, size_t *marks, size_t step)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t number = 0, ends[2]; number < 2 * (VERTICES + graph.edges); number++) {
            edge_at(graph, number / 2, ends);
            const size_t offered = marks[ends[number % 2]] + step, other = ends[1 - number % 2];
            changed |= offered < marks[other];
            marks[other] = nsd_min(marks[other], offered);
        }
    }
}

static void check_components(plan graph, nsd_traversal *traversal)
{
    size_t marks[VERTICES], expected = 0;
    uint64_t found;
    for (size_t vertex = 0; vertex < VERTICES; vertex++)
        marks[vertex] = vertex;
    relax(graph, marks, 0);
    for (size_t vertex = 0; vertex < VERTICES; vertex++)
        expected += marks[vertex] == vertex;
    assert_ok(nsd_traversal_components(traversal, &found));
    assert_int_equal(found, expected);
}

static void check_search(plan graph, nsd_traversal *traversal, size_t source)
{
    size_t marks[VERTICES], count;
    uint64_t expected[UNREACHED + 1] = {0};
    const uint64_t *levels;
    for (size_t vertex = 0; vertex < VERTICES; vertex++)
        marks[vertex] = vertex == source ? 0 : UNREACHED;
    relax(graph, marks, 1);
    for (size_t vertex = 0; vertex < VERTICES; vertex++)
        expected[marks[vertex]]++;
    assert_ok(nsd_traversal_bfs(traversal, id_of(source), &levels, &count));
    assert_memory_equal(levels, expected, count * sizeof *levels);
    assert_int_equal(expected[count], 0);
}

static nsd_graph *open_graph(plan graph)
{
    const nsd_graph_options spilling = {.size = sizeof spilling, .memory_bytes = 1 << 16};
    nsd_text text = {0};
    nsd_graph *opened;
    for (size_t number = 0, ends[2]; number < VERTICES + graph.edges; number++) {
        edge_at(graph, number, ends);
        nsd_text_printf(&text, "%ju %ju\n", (uintmax_t)id_of(ends[0]), (uintmax_t)id_of(ends[1]));
    }
    assert_ok(nsd_graph_open(write_text("edges.txt", text.chars).chars, &spilling, &opened));
    free(text.chars);
    return opened;
}

static void check_graph(nsd_device *device, plan graph, nsd_cache_options options)
{
    nsd_graph *opened = open_graph(graph);
    nsd_cache *cache;
    nsd_traversal *traversal;
    options.size = sizeof options;
    assert_ok(nsd_cache_create(device, &options, &cache));
    assert_ok(nsd_traversal_create(device, cache, opened, &traversal));
    check_search(graph, traversal, 0);
    check_components(graph, traversal);
    check_search(graph, traversal, VERTICES - 1);
    assert_int_equal(nsd_cache_get_info(cache)->writes, 0);
    nsd_traversal_destroy(traversal);
    nsd_cache_destroy(cache);
    nsd_graph_close(opened);
}

static void traversals_match_the_host(void **state)
{
    static const size_t edges[] = {0, 1800, 4000, 40000};
    for (uint64_t seed = 0; seed < 2 * NSD_COUNT_OF(edges); seed++)
        check_graph(*state, (plan){seed, edges[seed / 2]},
                    (nsd_cache_options){.bytes = 16 << 10,
                                        .page_bytes = seed % 4 < 2 ? 512 : 4096,
                                        .mode = seed % 2 ? NSD_PAGING_REPLAY : NSD_PAGING_AUTO});
}

static void one_page_of_cache_is_enough(void **state)
{
    check_graph(*state, (plan){9, 4000}, (nsd_cache_options){.bytes = 4096});
}

/* `count` paths of `length` vertices leave vertex 1. With `rungs`, neighbouring ones are joined, as
 * a grid's rows are. The other vertices have no edges. */
typedef struct {
    size_t count, length, vertices;
    bool rungs;
} legs;

static nsd_graph *open_legs(legs shape)
{
    const size_t ends = shape.count * shape.length;
    nsd_text text = {0};
    nsd_graph *graph;
    nsd_text_printf(&text, "p edge %zu %zu\n", nsd_max(shape.vertices, 1 + ends),
                    ends + shape.rungs * (ends - shape.length));
    for (size_t i = 0; i < ends; i++) {
        nsd_text_printf(&text, "e %zu %zu\n", i % shape.length ? i + 1 : 1, i + 2);
        if (shape.rungs && i >= shape.length)
            nsd_text_printf(&text, "e %zu %zu\n", i + 2 - shape.length, i + 2);
    }
    assert_ok(nsd_graph_open(write_text("legs.txt", text.chars).chars, NULL, &graph));
    free(text.chars);
    return graph;
}

/* Returns the search's launches. */
static uint64_t search_legs(nsd_device *device, legs shape, uint64_t cache_bytes)
{
    const nsd_cache_options options = {.size = sizeof options, .bytes = cache_bytes};
    nsd_graph *graph = open_legs(shape);
    nsd_cache *cache;
    nsd_traversal *traversal;
    const uint64_t *levels;
    size_t count;
    assert_ok(nsd_cache_create(device, &options, &cache));
    assert_ok(nsd_traversal_create(device, cache, graph, &traversal));
    assert_ok(nsd_traversal_bfs(traversal, 1, &levels, &count));
    assert_int_equal(count, 1 + shape.length);
    for (size_t level = 0; level < count; level++)
        assert_int_equal(levels[level], level ? shape.count : 1);
    const uint64_t launches = nsd_cache_get_info(cache)->pages->launches;
    nsd_traversal_destroy(traversal);
    nsd_cache_destroy(cache);
    nsd_graph_close(graph);
    return launches;
}

static void deep_graphs_take_few_launches(void **state)
{
    assert_in_range(search_legs(*state, (legs){.count = 1, .length = 100000}, 64 << 10), 1, 1000);
    const legs grid = {.count = 400, .length = 800, .rungs = true};
    assert_in_range(search_legs(*state, grid, 16 << 20), 1, 100);
}

static void every_width_of_frontier_is_searched(void **state)
{
    search_legs(*state, (legs){.count = 100, .length = 50, .rungs = true}, 8 << 10);
    search_legs(*state, (legs){.count = 2000, .length = 3}, 16 << 10);
    search_legs(*state, (legs){.count = 5000, .length = 3, .vertices = 400000}, 16 << 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(traversals_match_the_host),
        cmocka_unit_test(one_page_of_cache_is_enough),
        cmocka_unit_test(deep_graphs_take_few_launches),
        cmocka_unit_test(every_width_of_frontier_is_searched),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
