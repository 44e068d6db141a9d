/* METIS, DIMACS and KONECT files, the choice of format and columns, and the warnings. */
#include "host/runtime/system.h"
#include "host/runtime/text.h"
#include "tests/graph/plain_graph.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name, *text;
    const char *expected; /* as describe() writes it, or words of the refusal */
    const char *warning;  /* words of it, or NULL if there must be none */
    const char *format, *columns;
} sample;

static nsd_status import(const char *path, const sample *each, nsd_graph **graph)
{
    const nsd_graph_options options = {.size = sizeof options,
                                       .memory_bytes = 1 << 16,
                                       .format = each->format,
                                       .columns = each->columns};
    return nsd_graph_import(path, scratch_path("out").chars, &options, graph);
}

/* "VERTICES: A-B C-D ...", by id and in order, from the imported files. The caller frees it. */
static char *describe(void)
{
    size_t offset_count, count;
    uint64_t *offsets = read_words("out.bel.col", &offset_count);
    uint64_t *targets = read_words("out.bel.dst", &count), *ids = read_words("out.bel.ids", &count);
    nsd_text text = {0};
    nsd_text_printf(&text, "%zu:", offset_count - 3);
    for (uint64_t from = 0; from + 3 < offset_count; from++)
        for (uint64_t i = offsets[2 + from]; i < offsets[3 + from]; i++) {
            const uint64_t to = targets[2 + i];
            if (from < to)
                nsd_text_printf(&text, " %ju-%ju",
                                (uintmax_t)(count > 6 ? ids[6 + from] : ids[4] + from),
                                (uintmax_t)(count > 6 ? ids[6 + to] : ids[4] + to));
        }
    free(offsets);
    free(targets);
    free(ids);
    return text.chars;
}

static void assert_path_is_read(const char *path, const sample *each)
{
    nsd_graph *graph;
    assert_that(import(path, each, &graph) == NSD_OK, "%.300s\n%s", each->text, nsd_last_error());
    char *found = describe();
    const char *warning = nsd_graph_get_info(graph)->warning;
    assert_that(strcmp(found, each->expected) == 0, "%.300s\nwas read as %.300s", each->text,
                found);
    assert_that(each->warning ? warning && strstr(warning, each->warning) : !warning,
                "%.300s\nhas the warning: %s", each->text, warning ? warning : "none");
    free(found);
    nsd_graph_close(graph);
}

static void assert_read(const sample *samples, size_t count)
{
    for (const sample *each = samples; each < samples + count; each++)
        assert_path_is_read(write_text(each->name, each->text).chars, each);
}

static void assert_refusals(const sample *samples, size_t count, nsd_status status)
{
    nsd_graph *graph;
    for (const sample *each = samples; each < samples + count; each++) {
        assert_that(import(write_text(each->name, each->text).chars, each, &graph) == status,
                    "this was not refused:\n%s", each->text);
        assert_contains(nsd_last_error(), each->expected);
    }
}

#define SAMPLE(file, contents, ...)                                                                \
    {                                                                                              \
        .name = file, .text = contents, .expected = __VA_ARGS__                                    \
    }
#define SQUARE "4 4\n2 4\n1 3\n2 4\n1 3\n"

static void benchmark_formats_are_read(void **state)
{
    static const sample samples[] = {
        SAMPLE("a.graph", "% c\n5 2\n2\n% c\n1 4\n\n2\n\n\n", "5: 1-2 2-4"),
        SAMPLE("a.graph", "5 2\r\n2\r\n1 4\r\n\r\n2", "5: 1-2 2-4"),
        SAMPLE("a.graph", SQUARE, "4: 1-2 1-4 2-3 3-4"),
        SAMPLE("a.txt", SQUARE, "4: 1-3 2-4", .warning = "valid METIS graph too"),
        SAMPLE("a.txt", "3 1 1\n3 2\n\n1 2\n", "3: 1-3"),
        SAMPLE("a.txt", "3 1 010 2\n2 2 3\n1 1\n2 2 1\n", "3: 1-3"),
        SAMPLE("a.txt", "3 1 111\n2 2 3 2\n1 1\n2 2 1 2\n", "3: 1-3"),
        SAMPLE("a.txt", "2 0\n\n\n", "2:", .format = "metis"),
        SAMPLE("a.graph", "1 2\n2 3\n", "3: 1-2 2-3"),
        SAMPLE("a.gr", "c 1 2\np sp 5 3\nc\na 1 2 7\na 2 1 7\na 3 4 1\n", "5: 1-2 3-4"),
        SAMPLE("a.clq", "p edge 4 2\nn 1 4\ne 1 2\ne 3 2\n", "4: 1-2 2-3"),
        SAMPLE("a.gr", "p tw 4 1\n1 2\n", "4: 1-2"),
        SAMPLE("a", "p edge 5 2\n2 3\n0 1\n", "5: 0-1 2-3"),
        SAMPLE("a", "% sym positive\nweight source target\n7 1 2\n9 2 3\n", "3: 1-2 2-3"),
        SAMPLE("a", "% sym positive\n1 7 1\n2 7 1\n3 7 1\n", "4: 1-7 2-7 3-7"),
        SAMPLE("a.col", "p edge 3 2\ne 1 2\n", "3: 1-2", .warning = "both directions"),
        SAMPLE("out.a", "% bip unweighted\n% 3 3 2\n1 1\n1 2\n2 2\n", "5: 1-4 1-5 2-5"),
        SAMPLE("out.a", "% bip positive\n1 1 4\n2 2\n2 1 1 99\n", "4: 1-3 2-3 2-4"),
        SAMPLE("out.a", "% bip unweighted\n0 0\n1 1\n", "4: 0-2 1-3"),
        SAMPLE("out.a", "% bip unweighted\n1 3\n2 4\n", "4: 1-3 2-4"),
        SAMPLE("out.a", "% sym unweighted\n% 2 4 4\n1 2\n2 3\n", "4: 1-2 2-3"),
        SAMPLE("out.a", "% asym posweighted\n1\t2\t.5\n2\t1\t.5\n", "2: 1-2"),
        SAMPLE("out.a", "% sym unweighted\n% 9 3 3\n1 2\n", "3: 1-2", .warning = "cut short"),
        SAMPLE("out.a", "% sym unweighted\n% 1 2 2\n0 1\n", "2: 0-1", .warning = "does not fit"),
        SAMPLE("out.a", "% sym dynamic\n1 2 1 5\n1 2 -1 6\n", "2: 1-2", .warning = "removes"),
    };
    (void)state;
    assert_read(samples, NSD_COUNT_OF(samples));
}

static void ordinary_lists_get_no_warning(void **state)
{
    static const sample samples[] = {
        SAMPLE("a", "# Directed graph\n# FromNodeId\tToNodeId\n0\t1\n0\t2\n", "3: 0-1 0-2"),
        SAMPLE("a", "# Edge list file\n# src dst time\n1 2 100\n1 3 101\n", "3: 1-2 1-3"),
        SAMPLE("a", "0 1 5\n1 2 7\n2 3 1\n3 0 2\n", "4: 0-1 0-3 1-2 2-3"),
        SAMPLE("a", "1 2 5\n1 3 7\n2 3 1\n", "3: 1-2 1-3 2-3"),
        SAMPLE("a", "Road network\nsource target\n------ ------\n1 2\n", "2: 1-2"),
        SAMPLE("a", "user_id,item_id,rating,timestamp\n1,7,5,99\n", "2: 1-7"),
        SAMPLE("a", "s,t,w\n1,2,3\n", "2: 1-2"),
        SAMPLE("a", "\"from\" \"to\"\n\"1\" 10 11\n\"2\" 12 11\n", "3: 10-11 11-12"),
        SAMPLE("a", "\"w\" \"to\" \"from\"\n\"x\" 0.5 10 11\n", "2: 10-11"),
        SAMPLE("a", "Unnamed: 0,a,b\n0,10,11\n1,11,12\n", "3: 10-11 11-12"),
        SAMPLE("a", ",Unnamed: 0,a,b\n0,0,10,11\n", "2: 10-11"),
        SAMPLE("a", "Edge ID,Source Node,Target Node\n7,1,2\n", "2: 1-2"),
        SAMPLE("a", ",,,,,,,,,,,,,,,,a,from,to\n1,2,3,4,5,6,7,8,9,0,1,2,3,4,5,6,7,8,9\n", "2: 8-9"),
    };
    (void)state;
    assert_read(samples, NSD_COUNT_OF(samples));
}

static void doubts_are_reported_with_the_columns_used(void **state)
{
    static const sample samples[] = {
        SAMPLE("a", "# time src dst\n100 1 2\n", "2: 1-100", .warning = "from columns 1,2"),
        SAMPLE("a", "5 2\n0 1\n1 2\n", "4: 0-1 1-2 2-5", .warning = "counts"),
        SAMPLE("a", "3 3 2\n1 2 1\n2 3 1\n", "3: 1-2 2-3", .warning = "counts"),
        SAMPLE("a", "0,1,0\n1,0,1\n0,1,0\n", "2: 0-1", .warning = "adjacency matrix"),
        SAMPLE("a", "0,1,2\n0,1,0\n1,0,1\n0,1,0\n", "2: 0-1", .warning = "adjacency matrix"),
        SAMPLE("a", "1,2,3\n0,7,0\n7,0,8\n0,8,0\n", "5: 0-7 0-8 1-2", .warning = "adjacency"),
        SAMPLE("a", "p ds 5 2\n1 2\n3 4\n", "4: 1-2 3-4", .warning = "may count vertices"),
        SAMPLE("a", "5\n1 2\n3 4\n", "4: 1-2 3-4", .warning = "may count vertices"),
        SAMPLE("a", "Roads\n5\n2\n1,2\n3,4\n", "4: 1-2 3-4", .warning = "line 2 ('5')"),
        SAMPLE("a", "0 1 2 3 4\n1 2 3 4 5\n", "3: 0-1 1-2", .warning = "many edges"),
        SAMPLE("a", "origin,dest,source\n1,2,10\n", "2: 2-10", .warning = "columns 3,2"),
        SAMPLE("a", "u,v,from,to\n1,2,1990,1995\n", "2: 1-2", .warning = "other columns"),
        SAMPLE("a", "*Vertices 3\n*Edges\n1 2 1\n", "2: 1-2", .warning = "Pajek"),
        SAMPLE("a", "w,source,target\n0.5,ann,bob\n1,7,8\n", "2: 7-8", .warning = "columns 2,3"),
        SAMPLE("a", "ann bob\nbob cat\n7 8\n", "2: 7-8", .warning = "was skipped"),
        SAMPLE("a", "ann 7\n7 8\n", "2: 7-8", .warning = "was skipped"),
        SAMPLE("a", "from to\n1 10 11\n", "2: 1-10", .warning = "row names"),
        SAMPLE("a", ",a,b\n-,id,id\n0,7,8\n", "2: 7-8", .warning = "was skipped"),
        SAMPLE("a", "Unnamed: 0,a\n0,7\n", "2: 0-7", .warning = "other columns"),
        SAMPLE("a", "year,a,b\n2020,1,2\n", "2: 1-2020", .warning = "other columns"),
        SAMPLE("a", "0,7,8\n1,8,9\n2,9,7\n", "6: 0-7 1-8 2-9", .warning = "row numbers"),
        SAMPLE("a.graph", "4 4\n2 4\n1 3\n", "4: 1-3 2-4", .warning = "cut short"),
    };
    (void)state;
    assert_read(samples, NSD_COUNT_OF(samples));
}

static void options_settle_the_format_and_the_columns(void **state)
{
    static const sample samples[] = {
        SAMPLE("a", "# time src dst\n100 1 2\n", "2: 1-2", .columns = "2,3"),
        SAMPLE("a", "# time i j\n100 1 2\n", "2: 1-2", .columns = "I,j"),
        SAMPLE("a", "id,a,b\n0,1,2\n", "2: 1-2", .columns = "b,a"),
        SAMPLE("a", "id,source,target\n0,1,2\n", "2: 0-1", .columns = "1,2"),
        SAMPLE("a", ",0,1\n0,5,6\n", "2: 5-6", .columns = "2,3"),
        SAMPLE("a", "2020-01-01 10:00,1,2\nJan 5 2020,2,3\n", "3: 1-2 2-3", .columns = "2,3"),
        SAMPLE("a.graph", SQUARE, "4: 1-3 2-4", .format = "edge-list"),
        SAMPLE("a", "% bip unweighted\n1 2\n2 1\n", "2: 1-2", .format = "Edge-List"),
        SAMPLE("a.mtx", "%%MatrixMarket\n% 1 4 4\n2 1\n", "2: 1-2", .format = "edge-list"),
        SAMPLE("a.bel", "3 3 1\n2 1 1\n", "3: 1-2", .format = "matrix-market"),
        SAMPLE("a", "1 2\n", "2: 1-2", .format = "auto"),
        SAMPLE("a", "5\n1 2\n", "2: 1-2", .format = "edge-list"),
        SAMPLE("a", "origin,dest,source\n1,2,10\n", "2: 1-2", .columns = "origin,dest"),
    };
    static const sample mistakes[] = {
        SAMPLE("a", "1 2\n", "choose one of", .format = "gml"),
        SAMPLE("a", "1 2\n", "from 1 to", .columns = "0,1"),
        SAMPLE("a", "1 2\n", "two different", .columns = "2,2"),
        SAMPLE("a", "1 2\n", "two different", .columns = "2"),
        SAMPLE("a", "a b\n1 2\n", "no header with", .columns = "a,c"),
        SAMPLE("a", "p sp 2 1\na 1 2 3\n", "--format edge-list", .columns = "2,3"),
        SAMPLE("a.bel", "", "for edge lists", .columns = "2,3"),
    };
    (void)state;
    assert_read(samples, NSD_COUNT_OF(samples));
    assert_refusals(mistakes, NSD_COUNT_OF(mistakes), NSD_BAD_ARGUMENT);
}

static void refusals_name_the_cause(void **state)
{
    static const sample samples[] = {
        SAMPLE("a.graph", "4 2\n2\n1 3\n", "cut short"),
        SAMPLE("a.graph", "3 2\n2\n1 3\n1\n", "only one of its ends"),
        SAMPLE("a.graph", "3 1\n2\n1 3\n2\n", "only 1 edges"),
        SAMPLE("a.graph", "3 3\n2\n1 3\n2\n", "twice as many"),
        SAMPLE("a.graph", "3 1\n2\n1\n\n1\n", "only 3 vertices"),
        SAMPLE("a.graph", "3 1\n1\n0\n\n", "from 1 to 3"),
        SAMPLE("a.graph", "3 1 1\n2\n1 1\n\n", "lacks a weight"),
        SAMPLE("a", "3 1 2\n", "METIS header", .format = "metis"),
        SAMPLE("a", "2000000000 1\n2\n1\n", "over 1000", .format = "metis"),
        SAMPLE("a", "p sp 3 2\na 1 2 1\n", "cut short"),
        SAMPLE("a", "p sp 3 1\na 1 4 1\n", "from 1 to 3"),
        SAMPLE("a", "p sp 3 2\na 1 3 1\na 0 1 1\n", "from 0 to 2 throughout"),
        SAMPLE("a", "a 1 2 1\n", "'p sp'", .format = "dimacs"),
        SAMPLE("a", "1 2\n", "% bip", .format = "konect"),
        SAMPLE("a", "% bip\n9223372036854775807 1\n", "add up"),
        SAMPLE("a", "source,target\nann,bob\n", "text ids"),
        SAMPLE("a", "1,2\nann,bob\n", "text ids"),
        SAMPLE("a", "*Vertices 2\n1 2 3\n*Arcs\n", "Pajek"),
        SAMPLE("a.mtx", "%%MatrixMarket matrix coordinate\n% 1 4 4\n2 1\n", "commented out"),
        SAMPLE("a", "PK\3\4", "zip archive"),
        SAMPLE("a", "BZh91AY&SY", "bzip2 archive"),
        SAMPLE("a", "\3757zXZ", "xz archive"),
    };
    char tar[512] = "edges.txt";
    nsd_graph *graph;
    (void)state;
    assert_refusals(samples, NSD_COUNT_OF(samples), NSD_BAD_DATA);
    memcpy(tar + 257, "ustar", sizeof "ustar");
    assert_fails(import(write_bytes("a", tar, sizeof tar).chars, &(sample){0}, &graph),
                 NSD_BAD_DATA, "tar archive");
}

/* A pipe allows no trial reading. */
static void metis_in_a_pipe_needs_its_format(void **state)
{
    static const sample samples[] = {SAMPLE("", SQUARE, "4: 1-3 2-4", .warning = "counts"),
                                     SAMPLE("", SQUARE, "4: 1-2 1-4 2-3 3-4", .format = "metis")};
    (void)state;
    for (size_t i = 0; i < NSD_COUNT_OF(samples); i++) {
        int ends[2];
        char path[32];
        assert_int_equal(pipe(ends), 0);
        assert_int_equal(write(ends[1], SQUARE, strlen(SQUARE)), strlen(SQUARE));
        close(ends[1]);
        snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
        assert_path_is_read(path, &samples[i]);
        close(ends[0]);
    }
}

static void a_hub_may_have_a_long_line(void **state)
{
    enum {
        VERTICES = 20000
    };
    nsd_text text = {0}, expected = {0};
    (void)state;
    nsd_text_printf(&text, "%d %d 1\n", VERTICES, VERTICES - 1);
    nsd_text_printf(&expected, "%d:", VERTICES);
    for (int i = 2; i <= VERTICES; i++) {
        nsd_text_printf(&text, "%d 7 ", i);
        nsd_text_printf(&expected, " 1-%d", i);
    }
    for (int i = 2; i <= VERTICES; i++)
        nsd_text_printf(&text, "\n1 7");
    assert_read(&(sample)SAMPLE("hub", text.chars, expected.chars), 1);
    free(text.chars);
    free(expected.chars);
}

static bool are_joined(uint64_t seed, unsigned a, unsigned b)
{
    return a != b &&
           (a + b == 3 || nsd_mix(seed << 16 | nsd_min(a, b) << 8 | nsd_max(a, b)) % 5 == 0);
}

static void random_graphs_are_the_same_in_every_format(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 16; seed++) {
        const unsigned vertices = 2 + (unsigned)(nsd_mix(seed) % 12), bits = seed % 8;
        nsd_text expected = {0}, lists = {0}, pairs = {0}, arcs = {0}, files[3] = {{0}};
        unsigned edges = 0;
        nsd_text_printf(&expected, "%u:", vertices);
        for (unsigned a = 1; a <= vertices; a++) {
            nsd_text_printf(&lists, "\n%s%s", bits & 4 ? "1 " : "", bits & 2 ? "2 " : "");
            for (unsigned b = 1; b <= vertices; b++) {
                if (!are_joined(seed, a, b))
                    continue;
                nsd_text_printf(&lists, " %u%s", b, bits & 1 ? " 1" : "");
                nsd_text_printf(&arcs, "a %u %u 1\n", a, b);
                nsd_text_printf(&pairs, "%u %u\n", a, b);
                if (a < b)
                    nsd_text_printf(&expected, " %u-%u", a, b);
                edges += a < b;
            }
        }
        nsd_text_printf(&files[0], "%u %u %u%u%u%s\n", vertices, edges, bits / 4, bits / 2 % 2,
                        bits % 2, lists.chars);
        nsd_text_printf(&files[1], "p sp %u %u\n%s", vertices, 2 * edges, arcs.chars);
        nsd_text_printf(&files[2], "%% asym unweighted\n%% %u %u %u\n%s", 2 * edges, vertices,
                        vertices, pairs.chars);
        for (size_t i = 0; i < NSD_COUNT_OF(files); i++) {
            assert_read(&(sample)SAMPLE("random", files[i].chars, expected.chars), 1);
            free(files[i].chars);
        }
        free(expected.chars);
        free(lists.chars);
        free(pairs.chars);
        free(arcs.chars);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(benchmark_formats_are_read),
        cmocka_unit_test(ordinary_lists_get_no_warning),
        cmocka_unit_test(doubts_are_reported_with_the_columns_used),
        cmocka_unit_test(options_settle_the_format_and_the_columns),
        cmocka_unit_test(refusals_name_the_cause),
        cmocka_unit_test(metis_in_a_pipe_needs_its_format),
        cmocka_unit_test(a_hub_may_have_a_long_line),
        cmocka_unit_test(random_graphs_are_the_same_in_every_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
