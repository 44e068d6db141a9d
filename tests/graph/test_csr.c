/* BaM's files, conversion in bounded memory, and the generator. */
#include "host/runtime/system.h"
#include "tests/graph/plain_graph.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The path 0-1-2, and a vertex on its own. */
static const uint64_t offsets[] = {0, 1, 3, 4, 4}, targets[] = {1, 0, 2, 1};

/* Writes the files with the wrong count that BaM's converter writes. */
static test_path write_bam(const uint64_t *its_offsets, const uint64_t *its_targets)
{
    write_numbers("bam.bel.col", 4, its_offsets, 5);
    return write_numbers("bam.bel.dst", 4, its_targets, 4);
}

static void assert_opens_as(const char *name, uint64_t vertices, uint64_t edges)
{
    nsd_graph *graph;
    assert_ok(nsd_graph_open(scratch_path(name).chars, NULL, &graph));
    assert_int_equal(nsd_graph_get_info(graph)->vertices, vertices);
    assert_int_equal(nsd_graph_get_info(graph)->edges, edges);
    nsd_graph_close(graph);
}

static void count_report(void *context, const char *doing, double fraction)
{
    assert_true(*doing && fraction <= 1);
    ++*(unsigned *)context;
}

static void import(const char *source, const char *out, uint64_t memory_bytes)
{
    unsigned reports = 0;
    const nsd_graph_options options = {.size = sizeof options,
                                       .memory_bytes = memory_bytes,
                                       .progress = count_report,
                                       .progress_context = &reports};
    nsd_graph *graph;
    assert_ok(nsd_graph_import(source, scratch_path(out).chars, &options, &graph));
    assert_true(reports > 0);
    nsd_graph_close(graph);
}

static bool are_the_same(const char *name, const char *other)
{
    size_t count, other_count;
    uint64_t *words = read_words(name, &count), *other_words = read_words(other, &other_count);
    const bool same = count == other_count && !memcmp(words, other_words, count * sizeof *words);
    free(words);
    free(other_words);
    return same;
}

static long peak_kibibytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* Sorted whole, its 2^21 pairs would take 32 MiB, and as much again to sort in. */
static void a_conversion_keeps_within_its_memory(void **state)
{
    (void)state;
    skip_under_thread_sanitizer();
    const long before = peak_kibibytes();
    import("kronecker:16", "tight", 1 << 20);
    assert_in_range(peak_kibibytes() - before, 0, 6 << 10);
    import("kronecker:16", "roomy", 256 << 20);
    assert_true(are_the_same("tight.bel.col", "roomy.bel.col"));
    assert_true(are_the_same("tight.bel.dst", "roomy.bel.dst"));
}

static void the_generator_follows_its_seed(void **state)
{
    nsd_graph *graph;
    (void)state;
    import("kronecker:10:7", "first", 0);
    import("kronecker:10:7", "again", 0);
    import("kronecker:10:8", "other", 0);
    assert_true(are_the_same("first.bel.dst", "again.bel.dst"));
    assert_false(are_the_same("first.bel.dst", "other.bel.dst"));
    assert_fails(nsd_graph_open("kronecker:31", NULL, &graph), NSD_BAD_ARGUMENT, "from 1 to 30");

    /* With uniform edges no vertex would have over 60 neighbours. */
    size_t count;
    uint64_t *words = read_words("first.bel.col", &count), largest = 0;
    for (size_t i = 3; i < count; i++)
        largest = nsd_max(largest, words[i] - words[i - 1]);
    assert_true(count == 2 + 1024 + 1 && largest > 300);
    free(words);
}

static void bam_files_open_by_any_of_their_names(void **state)
{
    (void)state;
    write_bam(offsets, targets);
    assert_opens_as("bam", 4, 2);
    assert_opens_as("bam.bel", 4, 2);
    assert_opens_as("bam.bel.col", 4, 2);
    assert_opens_as("bam.bel.dst", 4, 2);
}

static void directed_edges_loops_and_repeats_are_tidied(void **state)
{
    (void)state;
    write_bam(offsets, (const uint64_t[]){1, 2, 3, 3});
    assert_opens_as("bam", 4, 4);
    write_bam(offsets, (const uint64_t[]){0, 2, 2, 1});
    assert_opens_as("bam", 4, 1);
}

static void damaged_files_are_refused(void **state)
{
    nsd_graph *graph;
    (void)state;
    test_path path = write_bam((const uint64_t[]){0, 3, 1, 4, 4}, targets);
    assert_fails(nsd_graph_open(path.chars, NULL, &graph), NSD_BAD_DATA, "do not rise");
    path = write_bam(offsets, (const uint64_t[]){1, 0, 2, 4});
    assert_fails(nsd_graph_open(path.chars, NULL, &graph), NSD_BAD_DATA, "leads to vertex 4");
    for (off_t bytes = 47; bytes >= 0; bytes--) {
        assert_int_equal(truncate(path.chars, bytes), 0);
        assert_fails(nsd_graph_open(path.chars, NULL, &graph), NSD_BAD_DATA, "cut short");
    }
    assert_int_equal(unlink(path.chars), 0);
    assert_fails(nsd_graph_open(path.chars, NULL, &graph), NSD_IO_ERROR, "bam.bel.dst");
}

static void ids_of_another_graph_or_version_are_refused(void **state)
{
    const test_path path = scratch_path("mine.bel");
    nsd_graph *graph;
    size_t count;
    (void)state;
    import(write_text("edges.txt", "5 7\n5 9\n").chars, "mine", 0);
    write_numbers("mine.bel.col", 4, offsets, 4);
    assert_fails(nsd_graph_open(path.chars, NULL, &graph), NSD_BAD_DATA, "of another graph");
    uint64_t *words = read_words("mine.bel.ids", &count);
    words[1]++;
    write_bytes("mine.bel.ids", words, count * sizeof *words);
    free(words);
    assert_fails(nsd_graph_open(path.chars, NULL, &graph), NSD_BAD_DATA, "has version 2");
}

static void a_failed_import_leaves_the_old_graph(void **state)
{
    nsd_graph *graph;
    (void)state;
    import(write_text("edges.txt", "5 7\n5 9\n").chars, "kept", 0);
    assert_fails(nsd_graph_import("kronecker:2", scratch_path("").chars, NULL, &graph),
                 NSD_BAD_ARGUMENT, "add a name");
    assert_fails(nsd_graph_import(write_text("edges.txt", "1 2\n3\n").chars,
                                  scratch_path("kept").chars, NULL, &graph),
                 NSD_BAD_DATA, "line 2");
    assert_opens_as("kept", 3, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_conversion_keeps_within_its_memory), /* first: it reads the peak */
        cmocka_unit_test(the_generator_follows_its_seed),
        cmocka_unit_test(bam_files_open_by_any_of_their_names),
        cmocka_unit_test(directed_edges_loops_and_repeats_are_tidied),
        cmocka_unit_test(damaged_files_are_refused),
        cmocka_unit_test(ids_of_another_graph_or_version_are_refused),
        cmocka_unit_test(a_failed_import_leaves_the_old_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
