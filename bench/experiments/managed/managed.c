/* Managed memory against copies made by hand. */
#include "bench/experiments/managed/parts.h"

static nsd_status run_managed(bench_session *session)
{
    NSD_TRY(bench_managed_moves(session));
    NSD_TRY(bench_managed_resident(session));
    NSD_TRY(bench_managed_faulting(session));
    NSD_TRY(bench_managed_tree(session));
    return bench_managed_patterns(session);
}

static const bench_plot plots[] = {
    {.title = "Fill, sort on the device, use on the host", .rows = "managed/sort/"},
    {.title = "Streaming through the device", .rows = "managed/streaming/"},
    {.title = "Scattered host updates between launches", .rows = "managed/random/"},
    {.title = "One page back and forth", .rows = "managed/ping-pong/"},
    {.title = "Host faults and prefetches, against a pinned copy", .rows = "managed/move/"},
    {.title = "Kernels that fault, against a pinned copy", .rows = "managed/oversubscribed"},
    {0},
};

const bench_experiment managed_experiment = {
    .name = "managed",
    .plots = plots,
    .run = run_managed,
    .headlines = {"managed/*/no-hint"},
    .references = {"managed/on-demand", "managed/prefetch", "managed/move/*", "managed/resident",
                   "managed/oversubscribed*", "managed/tree/*"},
};
