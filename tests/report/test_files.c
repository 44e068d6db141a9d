/* What the report command reads, refuses and writes. */
#include "tests/report/fixtures.h"

#include <stdio.h>
#include <unistd.h>

static const char good_csv[] = "name,value,context.device,result_file\nµ/a,0.1,G,a.json\n";

static int write_good_file(void **state)
{
    (void)state;
    write_results("good.json", "'device': 'G'", "{'name': 'µ/a', 'value': 0.1}", "");
    return 0;
}

static void files_are_read_as_people_save_them(void **state)
{
    (void)state;
    static const char *const savers[] = {
        "cat",
        "printf '\\357\\273\\277'; sed 's/$/\\r/'",
        "printf '\\377\\376'; iconv -f UTF-8 -t UTF-16LE",
        "printf '\\376\\377'; iconv -f UTF-8 -t UTF-16BE",
    };
    for (size_t i = 0; i < NSD_COUNT_OF(savers); i++) {
        char line[256];
        snprintf(line, sizeof line, "(%s) <good.json >a.json; $nearside report a.json --csv -",
                 savers[i]);
        assert_string_equal(run_there(line)->out, good_csv);
    }
}

static void assert_bad_file(const char *words)
{
    const program_run *run =
        run_there("$nearside report good.json bad.json --output no.html --csv no.csv");
    assert_refused(run, 1, words);
    assert_contains(run->err, "bad.json");
    assert_true(access(scratch_path("no.html").chars, F_OK) != 0);
    assert_true(access(scratch_path("no.csv").chars, F_OK) != 0);
}

static void bad_files_are_named_and_nothing_is_written(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "is empty"},
        {"{'schema': 1,\n'context': {", "line 2"},
        {"case  value\ncopy  3", "--json"},
        {"[1]", "not a result file"},
        {"{'schema': 2}", "newer nearside"},
        {"{'schema': 1, 'schema': 1}", "duplicate"},
        {"{'schema': 1, 'results': []}", "\"context\""},
        {"{'schema': 1, 'context': {}, 'results': {}}", "\"results\""},
        {"{'schema': 1, 'context': {}, 'results': [{}, 3]}", "result 2 must be an object"},
        {"{'schema': 1, 'context': {}, 'results': [{'value': '3'}]}", "\"value\" must be a number"},
        {"{'schema': 1, 'context': {}, 'results': [{'baseline': {'value': []}}]}",
         "baseline.value"},
        {"{'schema': 1, 'context': {}, 'results': [], 'plots': [{'kind': 'pie'}]}", "plot 1"},
    };
    assert_bad_file("No such file");
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++) {
        write_json("bad.json", cases[i][0]);
        assert_bad_file(cases[i][1]);
    }
    run_there("printf '\\377\\376{' >bad.json");
    assert_bad_file("UTF-16");
    run_there("truncate -s 17M bad.json");
    assert_bad_file("over the limit");
}

static void outputs_never_replace_results(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"$nearside report good.json", "nothing to write"},
        {"$nearside report good.json --output ./good.json", "one of the result files"},
        {"ln -s good.json link && $nearside report good.json --csv link",
         "one of the result files"},
        {"$nearside report --csv first.json good.json", "needs the .csv file"},
        {"$nearside report good.json --csv --json", "needs the .csv file"},
        {"$nearside report good.json --csv x --output ./x", "both name"},
        {"$nearside report good.json --csv - --json", "standard output"},
    };
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++)
        assert_refused(run_there(cases[i][0]), 2, cases[i][1]);
    assert_refused(run_there("$nearside report good.json --output half.html --csv no/x.csv"), 1,
                   "no/x.csv");
    assert_int_not_equal(run_there("ls half.html*")->status, 0);
}

static void both_outputs_are_written_without_a_device(void **state)
{
    (void)state;
    const program_run *run =
        run_there("cp good.json a.json; unset OCL_ICD_FILENAMES; OCL_ICD_VENDORS=/nonexistent "
                  "$nearside report a.json --output r.html --csv r.csv --json");
    assert_string_equal(text_at(result_of(run, 0), "path"), "r.html");
    assert_true(number_at(result_of(run, 1), "bytes") == sizeof good_csv - 1);
    assert_string_equal(run_there("cat r.csv")->out, good_csv);
    assert_contains(run_there("cat r.html")->out, "</html>");
}

static void csv_keeps_text_as_text_and_numbers_whole(void **state)
{
    (void)state;
    write_results("a.json", "",
                  "{'name': '=1+1', 'value': -0.30000000000000004, 'baseline': {'name': '-x'}},"
                  "{'name': 'a \\u0022b\\u0022, c', 'value': null, '@k': [1, 2], 'verified': true},"
                  "{'name': ' +x', 'value': 9007199254740993}",
                  "");
    assert_string_equal(run_there("$nearside report a.json --csv -")->out,
                        "name,value,baseline.name,\"'@k\",verified,result_file\n"
                        "\"'=1+1\",-0.30000000000000004,\"'-x\",,,a.json\n"
                        "\"a \"\"b\"\", c\",,,\"[1,2]\",true,a.json\n"
                        "\"' +x\",9007199254740993,,,,a.json\n");
}

static void the_program_reads_its_own_output(void **state)
{
    (void)state;
    assert_int_equal(run_there("$nearside devices --json >devices.json")->status, 0);
    assert_contains(page_of("devices.json"), "compute units");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_read_as_people_save_them),
        cmocka_unit_test(bad_files_are_named_and_nothing_is_written),
        cmocka_unit_test(outputs_never_replace_results),
        cmocka_unit_test(both_outputs_are_written_without_a_device),
        cmocka_unit_test(csv_keeps_text_as_text_and_numbers_whole),
        cmocka_unit_test(the_program_reads_its_own_output),
    };
    return cmocka_run_group_tests(tests, write_good_file, NULL);
}
