/* Public graphs give what graphs/EXPECTED.tsv under NEARSIDE_SAMPLES says, with 64 KiB of cache. */
#include "host/runtime/files.h"
#include "host/runtime/text.h"
#include "tests/support/support.h"

#include <nearside/graph.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t next_number(char **row)
{
    return strtoull(strsep(row, "\t"), NULL, 10);
}

static void check_answers(nsd_traversal *traversal, char *row)
{
    uint64_t components;
    const uint64_t *levels;
    size_t count;
    nsd_text shown = {0};
    assert_ok(nsd_traversal_components(traversal, &components));
    assert_int_equal(components, next_number(&row));
    assert_ok(nsd_traversal_bfs(traversal, next_number(&row), &levels, &count));
    for (size_t i = 0; i < count; i++)
        nsd_text_printf(&shown, "%s%ju", i ? "," : "", (uintmax_t)levels[i]);
    assert_string_equal(shown.chars, strsep(&row, "\t"));
    free(shown.chars);
}

static void check_sample(nsd_device *device, nsd_cache *cache, char *row)
{
    char name[256];
    nsd_graph *graph;
    nsd_traversal *traversal;
    snprintf(name, sizeof name, "graphs/%s", strsep(&row, "\t"));
    print_message("%s\n", name);
    assert_ok(nsd_graph_open(sample_path(name).chars, NULL, &graph));
    assert_int_equal(nsd_graph_get_info(graph)->vertices, next_number(&row));
    assert_int_equal(nsd_graph_get_info(graph)->edges, next_number(&row));
    assert_null(nsd_graph_get_info(graph)->warning);
    assert_ok(nsd_traversal_create(device, cache, graph, &traversal));
    check_answers(traversal, row);
    nsd_traversal_destroy(traversal);
    nsd_graph_close(graph);
}

static void check_samples(nsd_device *device, nsd_paging_mode mode)
{
    const nsd_cache_options options = {.size = sizeof options, .bytes = 64 << 10, .mode = mode};
    nsd_cache *cache;
    char *table;
    size_t bytes, checked = 0;
    const nsd_status status = nsd_cache_create(device, &options, &cache);
    skip_unless(status != NSD_UNSUPPORTED, nsd_last_error());
    assert_ok(status);
    assert_ok(nsd_read_file(sample_path("graphs/EXPECTED.tsv").chars, 1 << 20, &table, &bytes));
    char *rest = table;
    strsep(&rest, "\n");
    for (; rest && *rest; checked++)
        check_sample(device, cache, strsep(&rest, "\n"));
    assert_true(checked > 0);
    free(table);
    nsd_cache_destroy(cache);
}

static void samples_match_in_live_mode(void **state)
{
    check_samples(*state, NSD_PAGING_LIVE);
}

static void samples_match_in_replay_mode(void **state)
{
    check_samples(*state, NSD_PAGING_REPLAY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_match_in_live_mode),
        cmocka_unit_test(samples_match_in_replay_mode),
    };
    require_samples();
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
