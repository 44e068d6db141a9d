/* Writes valid inputs for the fuzzers to start from, as TARGET/seed-N in the current folder. */
#include "host/runtime/files.h"
#include "tests/gauge/plain_files.h"

#include <nearside/graph.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const struct {
    const char *target, *text;
} texts[] = {
    {"choices", "1000 lrr 8"},
    {"graph_text", "# A path\n0 1\n1\t2\r\n"},
    {"graph_text", "\xef\xbb\xbf\"\",source,target,w\n0,5,1.2e+01,x\n1,\"7\",8,\x1b[0m\n"},
    {"graph_text", "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 0.5\n3 1 2\n"},
    {"graph_text", "3 1 011\n2 3 5\n1\n2 1 5\n"},
    {"graph_text", "c x\np sp 3 1\na 1 2 7\n"},
    {"graph_text", "% bip unweighted\n% 2 2 2\n1 1\n2 2\n"},
    {"source", "#include <nearside/runtime/vendor.clh>\n # include \"mine.h\"\n"},
    {"values", "32^3x64"},
    {"values", "1.5 GiB"},
    {"values", "1/3,1d-10"},
    {"results",
     "{\"schema\":1,\"context\":{\"command\":\"bench\",\"device\":\"d\",\"ranks\":1},\"results\":["
     "{\"name\":\"e/a\",\"value\":150,\"unit\":\"GB/s\",\"ratio\":1.5,\"spread\":0.02,\"size\":4,"
     "\"baseline\":{\"name\":\"<script>\",\"value\":100},\"verified\":true,\"headline\":true},"
     "{\"name\":\"e/b\",\"value\":2e3,\"unit\":\"GB/s\",\"size\":64,\"gflops\":9,\"roofline\":0.5,"
     "\"higher_is_better\":true,\"failure\":\"f\"},{\"name\":\"e/c\",\"value\":null,"
     "\"reason\":\"r\"}],\"plots\":[{\"experiment\":\"e\",\"kind\":\"lines\",\"x\":\"size\","
     "\"log_x\":true},{\"rows\":\"e/\",\"y\":\"ratio\",\"series\":\"unit\",\"log_y\":true}]}"},
    {"results",
     "{\"schema\":1,\"context\":{\"command\":\"solve\",\"ranks\":2},\"results\":["
     "{\"name\":\"a\",\"c\":[1,0.5,1e-9],\"value\":3,\"flops_per_byte\":2,\"gflops\":9},"
     "{\"name\":\"bandwidth/copy\",\"value\":20},"
     "{\"name\":\"bandwidth/gemm\",\"value\":90}],\"plots\":[{\"kind\":\"lines\",\"y\":\"c\","
     "\"log_y\":true},{\"kind\":\"lines\",\"x\":\"context.ranks\"}]}"},
};

static void add_seed(const char *target, const void *data, size_t bytes)
{
    static unsigned number;
    char path[64];
    snprintf(path, sizeof path, "%s/seed-%u", target, number++);
    mkdir(target, 0777);
    assert_ok(nsd_write_file(path, data, bytes));
}

static void add_gauge_seeds(void)
{
    plain_field field = plain_random((const unsigned[4]){2, 2, 2, 2}, 1);
    for (const file_kind *kind = file_kinds; kind->name; kind++) {
        const nsd_text file = plain_file(&field, kind);
        add_seed("gauge", file.chars, file.length);
        free(file.chars);
    }
    free(field.links);
}

static void add_csr_seed(void)
{
    static const char edges[] = "1 2\n2 5\n";
    static const char *const parts[] = {"a.bel.col", "a.bel.dst", "a.bel.ids"};
    const test_path source = scratch_path("a");
    nsd_graph *graph;
    assert_ok(nsd_write_file(source.chars, edges, strlen(edges)));
    assert_ok(nsd_graph_import(source.chars, source.chars, NULL, &graph));
    nsd_graph_close(graph);

    nsd_text seed = {0};
    nsd_text_append(&seed, "..", 2);
    for (size_t i = 0; i < NSD_COUNT_OF(parts); i++) {
        char *part;
        size_t bytes;
        assert_ok(nsd_read_file(scratch_path(parts[i]).chars, UINT8_MAX, &part, &bytes));
        nsd_text_append(&seed, part, bytes);
        if (i < 2)
            seed.chars[i] = (char)bytes;
        free(part);
    }
    add_seed("graph_csr", seed.chars, seed.length);
    free(seed.chars);
}

int main(void)
{
    for (size_t i = 0; i < NSD_COUNT_OF(texts); i++)
        add_seed(texts[i].target, texts[i].text, strlen(texts[i].text));
    static const char npy[] =
        "\x93NUMPY\1\0\x50\0{'descr': [('a', '<f4', (2,)), ('b', '|u1')], "
        "'fortran_order': False, 'shape': (2,), }              \n123456789123456789";
    add_seed("npy", npy, sizeof npy);
    add_gauge_seeds();
    add_csr_seed();
    return 0;
}
