/* What the page says and draws. */
#include "tests/report/fixtures.h"

#define RATE "'unit': 'GB/s', 'higher_is_better': true, 'verified': true"
#define AGAINST_100(name, value, ratio)                                                            \
    "{'name': '" name "', 'value': " #value ", 'ratio': " #ratio ", 'spread': 0.02, "              \
    "'baseline': {'name': 'plain', 'value': 100}, "

static void the_summary_says_what_won(void **state)
{
    (void)state;
    write_results("a.json", "",
                  AGAINST_100("e/fast", 150, 1.5) RATE "}," AGAINST_100("e/slow", 80, 0.8) RATE
                  "}," AGAINST_100("e/same", 101, 1.01) RATE
                  "}," AGAINST_100("e/lead", 110, 1.1) "'headline': true}," AGAINST_100(
                      "e/wrong", 900, 9) "'failure': 'sum differs'},"
                                         "{'name': 'e/none', 'value': null, 'reason': 'no fp64'}",
                  "");
    const char *page = page_of("a.json");
    assert_contains(page, "2 won, 1 tied and 1 lost");
    assert_contains(page, "e/fast</b> beats plain by <strong>1.50×");
    assert_contains(page, "(150 against 100 GB/s)");
    assert_contains(page, "e/slow</b> reaches <strong>0.80×</strong> of plain");
    assert_contains(page, "e/same</b> ties with plain");
    assert_contains(page, "unverified</span> (e/lead, e/wrong)");
    assert_contains(page, "wrong output: sum differs");
    assert_contains(page, "1 row is not plotted: no fp64");
    assert_contains(page, "<li>no fp64</li>");
    assert_int_equal(occurrences(page, "<b>e/lead</b>"), 1);
    assert_true(occurrences(page, "Headlines</h4><ul class=findings>\n<li><span class=\"verdict "
                                  "won\">won</span><span><b>e/lead") == 1);
}

static void references_and_noise_neither_win_nor_lose(void **state)
{
    (void)state;
    write_results("a.json", "",
                  "{'name': 'e/near', 'value': 90, 'ratio': 0.9, 'yardstick': true, 'headline': "
                  "true, 'baseline': {'name': 'the peak', 'value': 100}},"
                  "{'name': 'e/far', 'value': 1, 'ratio': 0.01, 'yardstick': true},"
                  "{'name': 'e/wild', 'value': 5, 'ratio': 0.72, 'spread': 0.59, 'headline': true}",
                  "");
    const char *page = page_of("a.json");
    assert_contains(
        page, "0 won, 0 tied and 0 lost</strong>; 1 was too noisy to tell; 2 had only a reference");
    assert_contains(page, "e/near</b> reaches <strong>0.90×</strong> of the peak");
    assert_contains(page, "e/wild</b> cannot be told from");
    assert_int_equal(occurrences(page, "<b>e/far</b>"), 0);
}

static void a_version_is_ours_unless_it_names_a_code(void **state)
{
    (void)state;
    write_results("a.json", "'version': 'Peer 2'", "{'name': 'e/a', 'value': 1, " RATE "}", "");
    write_results("b.json", "'version': '0.1.0'", "{'name': 'e/a', 'value': 2, " RATE "}", "");
    assert_contains(page_of("a.json b.json"),
                    "<h3>nearside 0.1.0 <span class=detail>against</span> Peer 2</h3>");
}

static void default_bars_have_a_panel_for_each_unit(void **state)
{
    (void)state;
    write_results("a.json", "",
                  AGAINST_100("e/copy", 150, 1.5) RATE
                  "}, {'name': 'e/launch', 'value': 5, 'unit': 'us', 'higher_is_better': false}",
                  "");
    const char *page = page_of("a.json");
    assert_contains(page, "<h4>GB/s, higher is better</h4>");
    assert_contains(page, "<h4>us, lower is better</h4>");
    /* On an axis from 0 to 200. */
    assert_contains(page, "\"bar c0\" x1=\"0.00%\" y1=\"50.00%\" x2=\"75.00%\"");
    assert_contains(page, "\"spread\" x1=\"73.50%\" y1=\"50.00%\" x2=\"76.50%\"");
    assert_contains(page, "\"baseline\" x1=\"50.00%\" y1=\"90.00%\"");
}

static void declared_lines_follow_their_axes(void **state)
{
    (void)state;
    write_results("a.json", "",
                  "{'name': 'e/c', 'value': 1, 'L': 32, 'kind': 'x', 'n': {'hits': 40}},"
                  "{'name': 'e/a', 'value': 1, 'L': 8, 'kind': 'x', 'n': {'hits': 10}},"
                  "{'name': 'e/b', 'value': 1, 'L': 16, 'kind': 'x', 'n': {'hits': 30}},"
                  "{'name': 'e/d', 'value': 1, 'L': 8, 'kind': 'y', 'n': {'hits': 20}}",
                  "{'experiment': 'e', 'title': 'Hits', 'kind': 'lines', 'rows': 'e/', 'x': 'L',"
                  " 'log_x': true, 'y': 'n.hits', 'series': 'kind'}");
    const char *page = page_of("a.json");
    assert_contains(page, "<figcaption>Hits");
    assert_contains(page, "\"curve c0\" d=\"M0.00 75.00L50.00 25.00L100.00 0.00\"");
    assert_contains(page, "\"curve c1\" d=\"M0.00 50.00\"");
    assert_int_equal(occurrences(page, "class=bars"), 0);
}

static void one_point_makes_no_line(void **state)
{
    (void)state;
    write_results("a.json", "", "{'name': 'e/a', 'value': 1, 'L': 8}",
                  "{'experiment': 'e', 'kind': 'lines', 'rows': 'e/', 'x': 'L'}");
    assert_int_equal(occurrences(page_of("a.json"), "class=bars"), 1);
    assert_int_equal(occurrences(page_of("a.json"), "class=frame"), 0);
    write_results("a.json", "'command': 'solve'", "{'masses': [null, 2]}",
                  "{'kind': 'lines', 'y': 'masses'}");
    assert_int_equal(occurrences(page_of("a.json"), "<figure"), 0);
}

static void files_are_labelled_by_what_differs(void **state)
{
    (void)state;
    const char *row = "{'name': 'e/a', 'value': 3000, " RATE "}";
    write_results("a.json", "'device': 'G', 'driver': '1', 'power_limit_watts': 700", row, "");
    write_results("b.json", "'device': 'G', 'driver': '1', 'power_limit_watts': 400", row, "");
    write_results("c.json", "'device': 'C', 'driver': '2'",
                  "{'name': 'e/a', 'value': 30, " RATE "}", "");
    const char *page = page_of("a.json b.json c.json");
    assert_contains(page, "<h3>G, 400 W <span class=detail>against</span> G, 700 W</h3>");
    assert_contains(page, "<h3>C <span");
    assert_contains(page, "trails the other run by <strong>100×");
    assert_contains(page, "higher is better, log scale");
    assert_int_equal(run_there("cp a.json again.json")->status, 0);
    assert_contains(page_of("a.json again.json"),
                    "again.json <span class=detail>against</span> a.json");
}

static void a_line_runs_across_files(void **state)
{
    (void)state;
    const char *plot = "{'experiment': 'e', 'kind': 'lines', 'rows': 'e/sides', 'y': 'ratio',"
                       " 'x': 'context.power_limit_watts'}";
    write_results("a.json", "'device': 'G', 'power_limit_watts': 700",
                  "{'name': 'e/sides', 'value': 1, 'ratio': 1.2}", plot);
    write_results("b.json", "'device': 'G', 'power_limit_watts': 400",
                  "{'name': 'e/sides', 'value': 1, 'ratio': 2}", plot);
    write_results("c.json", "'device': 'H', 'power_limit_watts': 400",
                  "{'name': 'e/sides', 'value': 1, 'ratio': 2}", plot);
    assert_contains(page_of("a.json"), "at several power limits");
    assert_contains(page_of("a.json c.json"), "at several power limits");
    assert_contains(page_of("a.json b.json"), "d=\"M0.00 0.00L100.00 80.00\"");
}

static void the_roofline_takes_ceilings_from_the_same_device(void **state)
{
    (void)state;
    write_results("a.json", "'device': 'G'",
                  "{'name': 'e/a', 'value': 1, 'flops_per_byte': 2, 'gflops': 150}", "");
    const char *ceilings =
        "{'name': 'bandwidth/copy', 'value': 100}, {'name': 'bandwidth/gemm', 'value': 900}";
    write_results("same.json", "'device': 'G'", ceilings, "");
    write_results("other.json", "'device': 'C'", ceilings, "");
    const char *page = page_of("a.json same.json");
    assert_contains(page, "copy 100 GB/s, GEMM 900 GFLOP/s");
    assert_contains(page, "<td class=n>75%");
    assert_contains(page_of("a.json other.json"), "ceilings: not measured");
    assert_int_equal(occurrences(page_of("same.json"), "Roofline"), 0);
}

static void the_roofline_names_the_points_that_have_room(void **state)
{
    (void)state;
    write_results("a.json", "",
                  "{'name': 'e/low', 'value': 1, 'flops_per_byte': 0.1, 'gflops': 10},"
                  "{'name': 'e/first', 'value': 1, 'flops_per_byte': 2, 'gflops': 150},"
                  "{'name': 'e/second', 'value': 1, 'flops_per_byte': 2, 'gflops': 151},"
                  "{'name': 'e/third', 'value': 1, 'flops_per_byte': 2, 'gflops': 152}",
                  "");
    const char *page = page_of("a.json");
    assert_contains(page, "dy=4>e/low</text>");
    assert_contains(page, "dx=-9 dy=4>e/first</text>");
    assert_contains(page, "dx=9 dy=4>e/second</text>");
    assert_int_equal(occurrences(page, "e/third</text>"), 0);
}

static void other_commands_give_tables_and_histories(void **state)
{
    (void)state;
    write_results("a.json", "'command': 'solve'",
                  "{'plaquette': 0.59368462, 'lattice': [4, 4, 4, 8], 'correlator': [100, 1, 10],"
                  " 'masses': [null, 2], 'joules': null, 'joules_reason': 'no meter'}",
                  "{'kind': 'lines', 'y': 'correlator', 'log_y': true}");
    const char *page = page_of("a.json");
    assert_contains(page, "<h3>solve</h3>");
    assert_contains(page, "0.59368462<td>4, 4, 4, 8");
    assert_contains(page, "<td>–, 2");
    assert_contains(page, "<li>no meter</li>");
    assert_contains(page, "d=\"M0.00 0.00L50.00 100.00L100.00 50.00\"");
}

#define MARKUP "<script>\\u0022&\\u0027%s"

static void names_stay_text(void **state)
{
    (void)state;
    write_results("<script>.json", "'device': '" MARKUP "', '" MARKUP "': 1",
                  "{'experiment': '" MARKUP "', 'name': '" MARKUP "', 'value': 2, 'unit': '" MARKUP
                  "', 'ratio': 2, 'baseline': {'name': '" MARKUP "', 'value': 1}, 'gflops': 1,"
                  " 'flops_per_byte': 1, '" MARKUP "': null, '" MARKUP "_reason': '" MARKUP "'}",
                  "{'experiment': '" MARKUP "', 'title': '" MARKUP "', 'series': 'name'},"
                  "{'experiment': '" MARKUP "', 'kind': 'lines', 'x': 'gflops', 'x_label': '" MARKUP
                  "', 'y_label': '" MARKUP "'}");
    const char *page = page_of("'<script>.json' '<script>.json'");
    assert_contains(page, "<figcaption>&#60;script&#62;&#34;&#38;&#39;%s<");
    assert_int_equal(occurrences(page, "<script") + occurrences(page, "\"&'"), 0);
    assert_int_equal(occurrences(page, "href="), occurrences(page, "href=\"#"));
    assert_int_equal(occurrences(page, "http") + occurrences(page, "url("), 0);
}

static void extreme_values_leave_finite_places(void **state)
{
    (void)state;
    write_results("a.json", "",
                  "{'name': 'e/a', 'value': 0, 'x': 0, 'ratio': 0, 'spread': 1e308},"
                  "{'name': 'e/b', 'value': -1.7e308, 'x': -1e308, 'ratio': -1, 'spread': -1},"
                  "{'name': 'e/c', 'value': 1.7e308, 'x': 1e308, 'ratio': 1e308, 'spread': 9},"
                  "{'name': 'e/d', 'value': 5e-324, 'gflops': 1e308, 'flops_per_byte': 1e-308},"
                  "{'name': 'bandwidth/copy', 'value': 1e-300, 'x': 100000000000000000000}",
                  "{'experiment': 'e'}, {'experiment': 'e', 'title': 'log', 'log_y': true},"
                  "{'experiment': 'e', 'kind': 'lines', 'x': 'x'},"
                  "{'experiment': 'e', 'kind': 'lines', 'x': 'x', 'title': 'log', 'log_x': true}");
    const char *page = page_of("a.json");
    assert_int_equal(occurrences(page, "<figure"), 6);
    assert_contains(page, "2 points at or below zero left out");
    assert_int_equal(occurrences(page, "nan") + occurrences(page, "inf"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_says_what_won),
        cmocka_unit_test(references_and_noise_neither_win_nor_lose),
        cmocka_unit_test(a_version_is_ours_unless_it_names_a_code),
        cmocka_unit_test(default_bars_have_a_panel_for_each_unit),
        cmocka_unit_test(declared_lines_follow_their_axes),
        cmocka_unit_test(one_point_makes_no_line),
        cmocka_unit_test(files_are_labelled_by_what_differs),
        cmocka_unit_test(a_line_runs_across_files),
        cmocka_unit_test(the_roofline_takes_ceilings_from_the_same_device),
        cmocka_unit_test(the_roofline_names_the_points_that_have_room),
        cmocka_unit_test(other_commands_give_tables_and_histories),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(extreme_values_leave_finite_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
