/* Edge lists and Matrix Market files, in every encoding. */
#include "io/graph/sources.h"
#include "tests/fuzz/fuzz.h"

static nsd_status check_edge(void *context, uint64_t from, uint64_t to)
{
    const nsd_edge_sink *sink = context;
    ENSURE(from <= INT64_MAX && to <= INT64_MAX && sink->vertices <= NSD_MAX_VERTICES);
    if (sink->vertices)
        ENSURE(from - sink->first_id < sink->vertices && to - sink->first_id < sink->vertices);
    return NSD_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    nsd_edge_sink sink = {.take = check_edge, .context = &sink};
    nsd_lines lines;
    const char *path = as_file(size % 8 ? "graph" : "graph.mtx", data, size);
    if (accepted(nsd_lines_open(path, NULL, &lines)) &&
        accepted(nsd_read_text_graph(&lines, &sink)))
        ENSURE(sink.format);
    nsd_lines_close(&lines);
    return 0;
}
