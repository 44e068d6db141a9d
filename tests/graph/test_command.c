/* `nearside graph`, as a user runs it. */
#include "tests/graph/plain_graph.h"
#include "tests/support/program.h"

#include <stdlib.h>
#include <string.h>

static const program_run *graph(const char *arguments)
{
    write_text("roads.csv", "from,to\r\n10,30\r\n30,20\r\n30,70\r\n90,80\r\n");
    return run_shell("cd '%s' && $nearside graph %s", scratch_path("").chars, arguments);
}

static void assert_levels(const program_run *run, const char *expected)
{
    char *levels = json_dumps(json_object_get(result_of(run, 0), "levels"), JSON_COMPACT);
    assert_string_equal(levels, expected);
    free(levels);
}

static void an_imported_graph_keeps_its_ids(void **state)
{
    (void)state;
    const json_t *result = result_of(graph("import roads.csv roads --json"), 0);
    assert_true(number_at(result, "vertices") == 6 && number_at(result, "edges") == 4);
    assert_levels(graph("bfs roads.bel --source 30 --json"), "[1,3]");
    assert_levels(graph("bfs roads.csv --json"), "[1,1,2]");
    result = result_of(graph("components roads --mode replay --page 512 --cache 1k --json"), 0);
    assert_true(number_at(result, "components") == 2 && number_at(result, "bytes_read") == 80);
    assert_contains(graph("bfs roads --source 80")->out, "2 from vertex 80");
}

static void an_edge_damaged_after_the_import_is_found(void **state)
{
    size_t count;
    (void)state;
    assert_int_equal(graph("import roads.csv damaged")->status, 0);
    uint64_t *words = read_words("damaged.bel.dst", &count);
    words[count - 1] = UINT64_C(1) << 32;
    write_bytes("damaged.bel.dst", words, count * sizeof *words);
    free(words);
    assert_refused(graph("components damaged"), 1, "leads to no vertex");
}

static void mistakes_get_one_line_and_their_status(void **state)
{
    (void)state;
    assert_refused(graph("colour roads.csv"), 2, "import|bfs|components");
    assert_refused(graph("import roads.csv"), 2, "FILE and OUT");
    assert_refused(graph("bfs roads.csv --page 3k"), 2, "power of two");
    assert_refused(graph("bfs roads.csv --mode fast"), 2, "auto|live|replay");
    assert_refused(graph("bfs roads.csv --cache 1k"), 2, "cannot hold a page");
    assert_refused(graph("bfs roads.csv --source 11"), 2, "no vertex 11");
    assert_refused(graph("bfs absent.txt"), 1, "absent.txt");
    assert_refused(graph("bfs ."), 1, "directory");
    assert_refused(graph("import roads.csv absent/out"), 1, "absent/out");
}

static void a_warning_goes_to_standard_error_even_with_json(void **state)
{
    (void)state;
    write_text("calls.txt", "# time src dst\n100 1 2\n101 3 4\n102 2 3\n");
    const program_run *run = graph("import calls.txt calls --json");
    assert_contains(run->err, "warning: calls.txt, line 1");
    assert_contains(run->err, "columns 1,2");
    assert_contains(text_at(result_of(run, 0), "warning"), "--columns A,B and --format");
    run = graph("import calls.txt calls --json --format edge-list --columns 2,3");
    assert_true(number_at(result_of(run, 0), "vertices") == 4);
    assert_string_equal(run->err, "");
}

static void the_sides_of_a_bipartite_graph_stay_apart(void **state)
{
    (void)state;
    write_text("out.pairs", "% bip unweighted\n% 4 3 3\n1 1\n1 2\n2 3\n3 3\n");
    assert_true(number_at(result_of(graph("components out.pairs --json"), 0), "components") == 2);
}

static void an_import_replaces_only_another_graph(void **state)
{
    static const char *const names[] = {"notes.bel.col", "notes.bel.dst", "notes.bel.ids"};
    static const char text[] = "1 2\n2 3\n3 4\n4 5\n5 6\n6 7\n";
    size_t count;
    (void)state;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        write_text(names[i], text);
        assert_refused(graph("import roads.csv notes"), 2, names[i]);
        uint64_t *words = read_words(names[i], &count);
        assert_string_equal((char *)words, text);
        free(words);
        write_text(names[i], "");
    }
    assert_int_equal(graph("import roads.csv notes")->status, 0);
    assert_int_equal(graph("import kronecker:3 notes")->status, 0);
    assert_refused(graph("import notes.bel ./notes"), 2, "the graph being read");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_imported_graph_keeps_its_ids),
        cmocka_unit_test(an_edge_damaged_after_the_import_is_found),
        cmocka_unit_test(a_warning_goes_to_standard_error_even_with_json),
        cmocka_unit_test(the_sides_of_a_bipartite_graph_stay_apart),
        cmocka_unit_test(an_import_replaces_only_another_graph),
        cmocka_unit_test(mistakes_get_one_line_and_their_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
