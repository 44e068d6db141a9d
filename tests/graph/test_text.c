/* Edge lists and Matrix Market files as people save them, and as they get damaged. */
#include "host/runtime/system.h"
#include "tests/graph/plain_graph.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define BANNER "%%MatrixMarket matrix coordinate "

static nsd_status import(const test_path *path, nsd_graph **graph)
{
    const nsd_graph_options small = {.size = sizeof small, .memory_bytes = 1 << 16};
    return nsd_graph_import(path->chars, scratch_path("out").chars, &small, graph);
}

static bool holds(const char *name, const uint64_t *expected, size_t bytes)
{
    size_t count;
    uint64_t *words = read_words(name, &count);
    const bool same = count * sizeof *words == bytes && memcmp(words, expected, bytes) == 0;
    free(words);
    return same;
}

/* The edges 1-2, 1-3 and 3-4, or the same with other ids in that order. */
static void assert_is_the_graph(test_path path, const char *shown)
{
    static const uint64_t offsets[] = {5, 0, 0, 2, 3, 5, 6}, targets[] = {6, 0, 1, 2, 0, 0, 3, 2};
    nsd_graph *graph;
    assert_that(import(&path, &graph) == NSD_OK, "%s\n%s", shown, nsd_last_error());
    assert_that(holds("out.bel.col", offsets, sizeof offsets) &&
                    holds("out.bel.dst", targets, sizeof targets),
                "this was misread:\n%s", shown);
    assert_true(nsd_graph_get_info(graph)->vertices == 4 && nsd_graph_get_info(graph)->edges == 3);
    nsd_graph_close(graph);
}

static void edge_lists_are_read_in_every_usual_form(void **state)
{
    static const char *const texts[] = {
        "1 2\n1 3\n3 4",
        "1\t2\r\n1\t3\r\n3\t4\r\n",
        "1,2\r1,3\r3,4\r",
        "1; 2\n1; 3\n\n;\n3; 4\n\x1a",
        "1 | 2\n1 | 3\n3 | 4\n",
        "  1   2 \n\t1\t3\n 3 \t4\n",
        "2 1\n1 2\n3 3\n4 3\n3 1\n2 1\n",
        "0 7\n0 4294967296\n4294967296 9223372036854775807\n",
        "\xef\xbb\xbf\"1\",\"2\"\n\"1\",\"3\"\n\"3\",\"4\"\n",
        "1.0 2.0\n1.000000e+00 3.000000e+00\n+3\u00a04\n",
        "# a\n% b\n1 2 # c\n// d\n1 3\n3 4\n",
        "1 2 0.5\n1 3 -1e3\n3 4 7\n",
        "1 2 {}\n1 3 {'weight': 4}\n3 4 {}\n",
        "1;2;0,5\n1;3;1\n3;4;2,25\n",
        "Roads 2024\n1 2\n1 3\n3 4\n",
        "Roads of 2024,,\n,,\nfrom,to,km\n1,2,\n1,3,#N/A\n3,4,9\n",
        "4\n1 2\n1 3\n3 4\n",
        "a b\n1 2\n1 3\na b\n3 4\n",
        "weight,target,source\n9,2,1\n8,3,1\n7,4,3\n",
        "id,Source_ID,Target_ID\n9,1,2\n8,1,3\n7,3,4\n",
        "time\tFromNodeId\tToNodeId\n9\t1\t2\n8\t1\t3\n7\t3\t4\n",
        "id,friend\n1,2\n1,3\n3,4\n",
        ",a,b\n0,1,2\n1,1,3\n2,3,4\n",
        ",0,1\n0,1,2\n1,1,3\n2,3,4\n",
        "```\n\x1b[32m1 2\x1b[0m\n1 3\n3 4\n```\n",
    };
    (void)state;
    for (size_t i = 0; i < NSD_COUNT_OF(texts); i++)
        assert_is_the_graph(write_text("edges.txt", texts[i]), texts[i]);
}

static void matrix_market_is_known_by_its_banner_or_its_name(void **state)
{
    static const char *const texts[] = {
        BANNER "pattern symmetric\n% a\n\n4 4 3\n2 1\n3 1\n4 3\n",
        BANNER "real general\r\n 4  4  5\r\n1 2 0\r\n2 1 .5\r\n1 3 1\r\n3 3 1\r\n3 4 1e3\r\n",
        "A title\n# a comment\n" BANNER "complex hermitian\n4 4 3\n2 1 0 1\n3 1 0 1\n4 3 0 1\n",
    };
    (void)state;
    for (size_t i = 0; i < NSD_COUNT_OF(texts); i++)
        assert_is_the_graph(write_text("matrix.txt", texts[i]), texts[i]);
    assert_int_equal(mkdir(scratch_path("all.mtx").chars, 0700), 0);
    assert_is_the_graph(write_text("all.mtx/bare.MTX", "4 4 3\n2 1 1\n3 1 1\n4 3 1\n"),
                        "no banner");
    assert_is_the_graph(write_text("padded.mtx", "\t4 4 3\n\t2 1 1\n\t3 1 1\n\t4 3 1\n"), "padded");
}

static void utf16_and_gzip_are_read(void **state)
{
    static const uint16_t little[] = u"\xfeff"
                                     "1\t2\r\n1\t3\r\n3\t4\r\n";
    char big[sizeof little];
    (void)state;
    swab(little, big, sizeof little);
    assert_is_the_graph(write_bytes("little.txt", little, sizeof little - 2), "UTF-16LE");
    assert_is_the_graph(write_bytes("big.txt", big, sizeof big - 2), "UTF-16BE");

    const test_path packed = scratch_path("edges.gz");
    gzFile file = gzopen(packed.chars, "wb");
    assert_true(gzputs(file, "1 2\n1 3\n3 4\n") > 0 && gzclose(file) == Z_OK);
    assert_is_the_graph(packed, "gzip");
    nsd_graph *graph;
    assert_int_equal(truncate(packed.chars, 20), 0);
    assert_fails(import(&packed, &graph), NSD_BAD_DATA, "truncated gzip");
}

static void damage_and_doubt_are_refused_with_the_line(void **state)
{
    static const char *const cases[][2] = {
        {"", "holds no edges"},
        {"from,to\n", "holds no edges"},
        {"1 2\n3\n", "line 2"},
        {"1 2\n3 x\n", "line 2"},
        {"1 -2\n1 3\n", "line 1"},
        {"1 2\n1 2.5\n", "line 2"},
        {"1 2\n1 1.2e+05\n", "line 2"},
        {"1 2\n1 9223372036854775808\n", "line 2"},
        {"1 2\n1 2 3 4\n", "4 columns"},
        {"1,2\n1,1,236\n", "3 columns"},
        {"1 1.000\n", "thousands"},
        {"8 808\t8 390\n1 001\t2 002\n", "thousands"},
        {"NaN 2\n1 3\n", "line 1"},
        {"a b\nabout 2\n1 3\n", "line 2"},
        {"a\tb\n\t2\n1\t3\n", "line 2"},
        {",2,5\n1,3,5\n", "line 1"},
        {"edge_id,a,b\n0,1,2\n", "name them source and target"},
        {"1,n/a\n1,3\n", "line 1"},
        {"1,2\n#REF!,3\n", "line 2"},
        {BANNER "real general\n3 4 1\n1 1 1\n", "square"},
        {BANNER "real general\n3 3 2\n1 2 1\n", "cut short"},
        {BANNER "real general\n3 3 1\n1 2 1\n1 3 1\n", "states 1 entries and has 2"},
        {BANNER "real general\n3 3 1\n0 1 1\n", "from 1 to 3"},
        {BANNER "real general\n3 3 1\n1 4 1\n", "from 1 to 3"},
        {BANNER "real general\n99999999999 99999999999 1\n1 2 1\n", "vertices"},
        {BANNER "real general\n", "before its line of sizes"},
        {"%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n4\n", "coordinate form"},
    };
    nsd_graph *graph;
    (void)state;
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++) {
        const test_path path = write_text("bad.txt", cases[i][0]);
        assert_that(import(&path, &graph) == NSD_BAD_DATA, "this was not refused:\n%s",
                    cases[i][0]);
        assert_contains(nsd_last_error(), cases[i][1]);
    }
    const test_path binary = write_bytes("binary", "1 2\n\0\0\0\1", 8);
    assert_fails(import(&binary, &graph), NSD_BAD_DATA, "is not text");
}

static void random_damage_is_read_or_refused(void **state)
{
    static const char *const texts[] = {"Title\nsource,target,w\n10,20,1\n10,30,2\n30,40,3\n",
                                        BANNER "real general\n9 9 2\n1 2 1\n3 4 1\n"};
    static const char noise[] = "0 \t,;\"\r\n#%.e-\xff\x1b";
    unsigned refused = 0;
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        char text[128];
        nsd_graph *graph;
        const size_t length = strlen(texts[seed % 2]);
        memcpy(text, texts[seed % 2], length);
        text[nsd_mix(seed) % length] = noise[nsd_mix(~seed) % sizeof noise];
        const test_path path = write_bytes("noisy.txt", text, length);
        const nsd_status status = import(&path, &graph);
        assert_true(status == NSD_BAD_DATA || nsd_graph_get_info(graph)->edges <= 3);
        refused += status != NSD_OK;
        nsd_graph_close(graph);
    }
    assert_in_range(refused, 1, 199);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edge_lists_are_read_in_every_usual_form),
        cmocka_unit_test(matrix_market_is_known_by_its_banner_or_its_name),
        cmocka_unit_test(utf16_and_gzip_are_read),
        cmocka_unit_test(damage_and_doubt_are_refused_with_the_line),
        cmocka_unit_test(random_damage_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
