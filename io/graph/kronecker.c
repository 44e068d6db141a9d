/* Kronecker graphs with the Graph500 parameters: 2^scale vertices, and 16 edges drawn for each, by
 * choosing a quadrant at every scale with the probabilities 0.57, 0.19, 0.19 and 0.05. Weights
 * are uniform in [0, 1). */
#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "io/graph/sources.h"

#include <string.h>

enum {
    MAX_SCALE = 30,
    EDGES_PER_REPORT = 1 << 20
};

static const char prefix[] = "kronecker:";

bool nsd_is_kronecker(const char *source)
{
    return strncmp(source, prefix, strlen(prefix)) == 0;
}

/* Permutes the vertices, so that a vertex's id says nothing of its degree. */
static uint64_t scramble(uint64_t vertex, unsigned scale, uint64_t key)
{
    const uint64_t mask = ((uint64_t)1 << scale) - 1;
    for (unsigned round = 0; round < 2; round++, key >>= 32) {
        vertex = (vertex * UINT64_C(0x9e3779b97f4a7c15) + key) & mask;
        vertex ^= vertex >> (scale + 1) / 2;
    }
    return vertex;
}

void nsd_kronecker_edge(uint64_t seed, unsigned scale, uint64_t number, uint64_t ends[2])
{
    const uint64_t key = nsd_mix(seed);
    uint64_t from = 0, to = 0, random = 0;
    for (unsigned bit = 0; bit < scale; bit++, random >>= 16) {
        if (bit % 4 == 0)
            random = nsd_mix(key + number * 8 + bit / 4);
        const unsigned percent = (unsigned)(random & 0xffff) * 100 >> 16;
        from = from << 1 | (percent >= 76);
        to = to << 1 | ((percent >= 57) ^ (percent >= 76) ^ (percent >= 95));
    }
    ends[0] = scramble(from, scale, key);
    ends[1] = scramble(to, scale, key);
}

/* The weight depends only on the ends, so that a repeated edge has just one. */
static nsd_status draw_edge(uint64_t seed, unsigned scale, uint64_t number, nsd_edge_sink *sink)
{
    uint64_t ends[2];
    nsd_kronecker_edge(seed, scale, number, ends);
    const uint64_t pair = nsd_min(ends[0], ends[1]) << 32 | nsd_max(ends[0], ends[1]);
    const float weight = (float)(nsd_mix(nsd_mix(~seed) + pair) >> 40) * 0x1p-24F;
    return sink->take(sink->context, ends[0], ends[1], weight);
}

nsd_status nsd_generate_kronecker(const char *source, nsd_edge_sink *sink)
{
    nsd_field fields[NSD_MAX_FIELDS];
    uint64_t scale = 0, seed = 1;
    const size_t count = nsd_split_fields(source + strlen(prefix), ':', fields);
    NSD_REQUIRE((count == 1 || (count == 2 && nsd_field_to_id(fields[1], &seed))) &&
                    nsd_field_to_id(fields[0], &scale) && scale >= 1 && scale <= MAX_SCALE,
                NSD_BAD_ARGUMENT, "'%s' is not kronecker:SCALE[:SEED] with a scale from 1 to %d",
                source, MAX_SCALE);
    sink->format = "kronecker";
    sink->vertices = (uint64_t)1 << scale;
    const uint64_t edges = sink->vertices * NSD_KRONECKER_EDGES;
    for (uint64_t number = 0; number < edges; number++) {
        if (number % EDGES_PER_REPORT == 0)
            nsd_report_progress(sink->options, "generating the graph",
                                (double)number / (double)edges);
        NSD_TRY(draw_edge(seed, (unsigned)scale, number, sink));
    }
    return NSD_OK;
}
