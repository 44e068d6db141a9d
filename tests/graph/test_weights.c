/* Weights of every format, through a conversion and in place. */
#include "host/runtime/system.h"
#include "host/runtime/text.h"
#include "tests/graph/plain_graph.h"
#include "tests/support/program.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *text;
    const char *expected; /* as describe() writes it, or words of the refusal */
    const char *weights, *columns;
    const char *warning; /* words of it, or NULL if there must be none */
} sample;

#define SAMPLE(its_text, ...)                                                                      \
    {                                                                                              \
        .text = its_text, .expected = __VA_ARGS__                                                  \
    }

static nsd_status open_sample(const char *path, const sample *each, nsd_graph **graph)
{
    const nsd_graph_options options = {.size = sizeof options,
                                       .memory_bytes = 1 << 16,
                                       .columns = each->columns,
                                       .weights = each->weights ? each->weights : "auto"};
    return nsd_graph_open(path, &options, graph);
}

/* " A-B:WEIGHT" for each edge in each direction, by id. The caller frees it. */
static char *describe(const nsd_graph *graph)
{
    nsd_text text = {0};
    for (uint64_t vertex = 0; vertex < nsd_graph_get_info(graph)->vertices; vertex++) {
        uint64_t range[2], target, from, to;
        float weight;
        assert_ok(nsd_graph_read(graph, NSD_GRAPH_OFFSETS, vertex, 2, range));
        assert_ok(nsd_graph_id_of(graph, vertex, &from));
        for (uint64_t edge = range[0]; edge < range[1]; edge++) {
            assert_ok(nsd_graph_read(graph, NSD_GRAPH_TARGETS, edge, 1, &target));
            assert_ok(nsd_graph_read(graph, NSD_GRAPH_WEIGHTS, edge, 1, &weight));
            assert_ok(nsd_graph_id_of(graph, target, &to));
            nsd_text_printf(&text, " %ju-%ju:%g", (uintmax_t)from, (uintmax_t)to, weight);
        }
    }
    return text.chars;
}

static void assert_opens_as(const char *path, const sample *each)
{
    nsd_graph *graph;
    assert_that(open_sample(path, each, &graph) == NSD_OK, "%s\n%s", each->text, nsd_last_error());
    char *found = describe(graph);
    const char *warning = nsd_graph_get_info(graph)->warning;
    assert_true(nsd_graph_get_info(graph)->weighted);
    assert_that(strcmp(found, each->expected) == 0, "%s\nwas read as %.300s", each->text, found);
    assert_that(each->warning ? warning && strstr(warning, each->warning) : !warning,
                "%s\nhas the warning: %s", each->text, warning ? warning : "none");
    free(found);
    nsd_graph_close(graph);
}

#define PATH " 1-2:5 2-1:5 2-3:0.25 3-2:0.25"
#define BANNER "%%MatrixMarket matrix coordinate "

static void every_format_gives_its_weights(void **state)
{
    static const sample samples[] = {
        SAMPLE(BANNER "real symmetric\n3 3 3\n2 1 5\n3 2 2.5E-01\n3 3 9\n", PATH),
        SAMPLE("p sp 3 3\na 1 2 5\na 2 1 5\na 2 3 .25\n", PATH),
        SAMPLE("3 2 11\n7 2 5\n7 1 5 3 0.25\n7 2 0.25\n", PATH),
        SAMPLE("% sym posweighted\n% 2 3 3\n1 2 5 1700000\n2 3 0.25 1700001\n", PATH),
        SAMPLE("% bip posweighted\n% 1 1 1\n1 1 4\n", " 1-2:4 2-1:4"),
        SAMPLE("# roads\r\n1\t2\t5\r\n2 3 +0.25\r\n", PATH),
        SAMPLE("Weight,source,target\n5,1,2\n\"0.25\",3,2\n", PATH),
        SAMPLE("a;b;year;km\n1;2;2020;5\n2;3;2021;0.25\n", PATH, .weights = "km"),
        SAMPLE("1\t2\troom 7\t5\n2\t3\thall\t0.25\n", PATH, .weights = "4", .columns = "1,2"),
        SAMPLE("# km a b\n5 1 2\n0.25 2 3\n", PATH, .weights = "km", .columns = "a,b"),
        SAMPLE("\"from\" \"to\" \"weight\"\n\"1\" 1 2 5\n\"2\" 2 3 0.25\n", PATH),
        SAMPLE("90 7 3\n7 90 -2\n90 7 8\n", " 7-90:-2 90-7:-2", .warning = "keeps its least"),
        SAMPLE("7 7 1\n7 7 2\n7 9 3\n9 7 3\n", " 7-9:3 9-7:3", .columns = "1,2"),
    };
    (void)state;
    for (size_t i = 0; i < NSD_COUNT_OF(samples); i++)
        assert_opens_as(write_text("graph", samples[i].text).chars, &samples[i]);
}

static void missing_and_wrong_weights_are_refused(void **state)
{
    static const sample samples[] = {
        SAMPLE("1 2\n", "it has none"),
        SAMPLE(BANNER "pattern symmetric\n2 2 1\n2 1\n", "it has none"),
        SAMPLE(BANNER "complex hermitian\n2 2 1\n2 1 3 4\n", "no weights for undirected"),
        SAMPLE(BANNER "real skew-symmetric\n2 2 1\n2 1 3\n", "no weights for undirected"),
        SAMPLE(BANNER "real general\n2 2 1\n2 1 3\n", "needs --format", .weights = "3"),
        SAMPLE("p edge 2 1\ne 1 2\n", "it has none"),
        SAMPLE("3 2\n2\n1 3\n2\n", "has none for edges"),
        SAMPLE("a,b,weight\n1,2,3\n2,3,\n", "line 3"),
        SAMPLE("1 2 nan\n", "a decimal number"),
        SAMPLE("1 2 1e39\n", "a decimal number"),
        SAMPLE("1;2;0,5\n", "a decimal number"),
        SAMPLE("source,target,year\n1,2,2020\n", "finds no column"),
        SAMPLE("1 2 3\n", "finds no column", .weights = "2"),
        SAMPLE("1 2 3\n", "finds no column", .weights = "0"),
        SAMPLE("1 2 3\n", "finds no column", .weights = ""),
    };
    (void)state;
    for (const sample *each = samples; each < samples + NSD_COUNT_OF(samples); each++) {
        nsd_graph *graph;
        assert_that(open_sample(write_text("graph", each->text).chars, each, &graph) != NSD_OK &&
                        strstr(nsd_last_error(), each->expected),
                    "%s\ngave: %s", each->text, nsd_last_error());
    }
}

/* 6000 lines among 60 sparse ids repeat most edges, across several runs of the sort. */
static void a_spilled_sort_keeps_the_least_of_each_edge(void **state)
{
    enum {
        VERTICES = 60
    };
    static unsigned least[VERTICES][VERTICES];
    nsd_text text = {0}, expected = {0};
    (void)state;
    for (uint64_t line = 0; line < 6000; line++) {
        const uint64_t random = nsd_mix(line), a = random % VERTICES, b = (random >> 20) % VERTICES;
        const unsigned weight = 1 + (unsigned)(random >> 48);
        nsd_text_printf(&text, "%ju %ju %u\n", (uintmax_t)a << 40, (uintmax_t)b << 40, weight);
        if (a != b && (!least[a][b] || weight < least[a][b]))
            least[a][b] = least[b][a] = weight;
    }
    for (uintmax_t a = 0; a < VERTICES; a++)
        for (uintmax_t b = 0; b < VERTICES; b++)
            if (least[a][b])
                nsd_text_printf(&expected, " %ju-%ju:%u", a << 40, b << 40, least[a][b]);
    assert_opens_as(write_text("graph", text.chars).chars,
                    &(sample)SAMPLE("random", expected.chars, .warning = "keeps its least"));
    free(text.chars);
    free(expected.chars);
}

static test_path write_bam(const void *weights)
{
    uint64_t words[2];
    memcpy(words, weights, sizeof words);
    write_numbers("bam.bel.col", 3, (const uint64_t[]){0, 1, 3, 4}, 4);
    write_numbers("bam.bel.dst", 4, (const uint64_t[]){1, 0, 2, 1}, 4);
    return write_numbers("bam.bel.val", 4, words, 2);
}

static void bam_weights_may_be_floats_or_integers(void **state)
{
    static const char path[] = " 0-1:5 1-0:5 1-2:7 2-1:7";
    nsd_graph *graph;
    (void)state;
    assert_opens_as(write_bam((float[]){5, 5, 7, 7}).chars, &(sample)SAMPLE("floats", path));
    assert_opens_as(write_bam((float[]){5, 6, 8, 7}).chars,
                    &(sample)SAMPLE("directed", path, .warning = "keeps its least"));
    assert_opens_as(write_bam((uint32_t[]){5, 5, 7, 7}).chars,
                    &(sample)SAMPLE("integers", path, .warning = "as integers"));
    const test_path file = write_bam((int32_t[]){5, 5, -1, -1});
    assert_fails(open_sample(file.chars, &(sample){0}, &graph), NSD_BAD_DATA, "weight 2 is no");
    assert_int_equal(truncate(file.chars, 28), 0);
    assert_fails(open_sample(file.chars, &(sample){0}, &graph), NSD_BAD_DATA, "cut short");
}

static void an_import_replaces_the_weights_too(void **state)
{
    const test_path source = write_text("roads.txt", "1 2 5\n2 3 0.25\n"),
                    out = scratch_path("out");
    nsd_graph *graph;
    (void)state;
    const program_run *run = run_shell("$nearside graph import '%s' '%s' --weights auto --json",
                                       source.chars, out.chars);
    assert_true(json_is_true(json_object_get(result_of(run, 0), "weighted")));
    assert_opens_as(out.chars, &(sample)SAMPLE("imported", PATH));

    assert_ok(nsd_graph_import(source.chars, out.chars, NULL, &graph));
    assert_fails(nsd_graph_read(graph, NSD_GRAPH_WEIGHTS, 0, 0, NULL), NSD_BAD_ARGUMENT,
                 "without weights");
    nsd_graph_close(graph);
    assert_fails(open_sample(out.chars, &(sample){0}, &graph), NSD_BAD_DATA, "has no weights");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_its_weights),
        cmocka_unit_test(missing_and_wrong_weights_are_refused),
        cmocka_unit_test(a_spilled_sort_keeps_the_least_of_each_edge),
        cmocka_unit_test(bam_weights_may_be_floats_or_integers),
        cmocka_unit_test(an_import_replaces_the_weights_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
