/* Graphs in every text format and encoding. The input's length chooses the name and the options. */
#include "host/runtime/error.h"
#include "io/graph/sources.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    nsd_edge_sink sink;
    uint64_t min_id, max_id, min_right, max_right;
} findings;

static nsd_status note_edge(void *context, uint64_t from, uint64_t to, float weight)
{
    findings *seen = context;
    ENSURE(from <= INT64_MAX && isfinite(weight));
    for (int end = 0; end < 2; end++, from = to) {
        uint64_t *min = from & NSD_RIGHT_SIDE ? &seen->min_right : &seen->min_id;
        uint64_t *max = from & NSD_RIGHT_SIDE ? &seen->max_right : &seen->max_id;
        *min = from < *min ? from : *min;
        *max = from > *max ? from : *max;
    }
    return NSD_OK;
}

static void check_ids(const findings *seen)
{
    const nsd_edge_sink *sink = &seen->sink;
    const uint64_t max_id = seen->max_right ? nsd_final_id(sink, seen->max_right) : seen->max_id;
    ENSURE(sink->format && sink->vertices <= NSD_MAX_VERTICES && max_id <= INT64_MAX);
    if (seen->max_right)
        ENSURE(nsd_final_id(sink, seen->min_right) > seen->max_id);
    if (sink->vertices)
        ENSURE(seen->min_id >= sink->first_id && max_id < sink->first_id + sink->vertices);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"graph", "graph", "graph.graph", "graph.mtx"};
    static const nsd_graph_options options[] = {{0},
                                                {0},
                                                {0},
                                                {0},
                                                {.format = "metis"},
                                                {.format = "dimacs"},
                                                {.format = "edge-list", .columns = "3,2"},
                                                {.weights = "auto"},
                                                {.weights = "w"}};
    findings seen = {.sink = {.take = note_edge,
                              .context = &seen,
                              .options = &options[size % NSD_COUNT_OF(options)]},
                     .min_id = UINT64_MAX,
                     .min_right = UINT64_MAX};
    seen.sink.weighted = seen.sink.options->weights != NULL;
    nsd_lines lines;
    const char *path = as_file(names[size % NSD_COUNT_OF(names)], data, size);
    if (accepted(nsd_lines_open(path, NULL, &lines)) &&
        accepted(nsd_read_text_graph(&lines, &seen.sink)))
        check_ids(&seen);
    nsd_lines_close(&lines);
    free(seen.sink.warning.chars);
    return 0;
}
