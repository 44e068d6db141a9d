/* What the device can do at best: the ceilings that the other experiments are held against. */
#include "bench/commands/output.h"
#include "bench/experiments/stream.h"

typedef struct {
    const char *name;
    stream_kind kind, baseline;
    double flops_per_byte; /* 0 keeps it off the roofline */
} stream_case;

static const stream_case stream_cases[] = {
    {"bandwidth/copy", STREAM_COPY, STREAM_DRIVER_COPY, 0},
    {"bandwidth/read", STREAM_READ, STREAM_COPY, 0},
    {"bandwidth/triad", STREAM_TRIAD, STREAM_COPY, 2.0 / 12},
    {"bandwidth/axpy", STREAM_CLBLAST_AXPY, STREAM_AXPY, 2.0 / 12},
};

static void place_on_roofline(json_t *row, const bench_subject *subject, double flops,
                              double flops_per_byte)
{
    json_set_figure(row, "flops_per_byte", flops_per_byte, NULL);
    json_set_figure(row, "gflops", 1e-9 * flops / subject->seconds, subject->reason);
}

static nsd_status compare_streams(bench_session *session, const stream_case *c,
                                  bench_subject pair[2])
{
    NSD_TRY(bench_stream_subject(session, c->kind, &pair[0]));
    NSD_TRY(bench_stream_subject(session, c->baseline, &pair[1]));
    pair[0].wants_energy = c->kind == STREAM_COPY;
    NSD_TRY(bench_measure(session, c->name, pair, 2));
    json_t *row = bench_add_row(session, c->name, bench_gigabytes, &pair[0], &pair[1]);
    json_set_figure(row, "bytes", pair[0].work, NULL);
    if (c->flops_per_byte > 0)
        place_on_roofline(row, &pair[0], c->flops_per_byte * pair[0].work, c->flops_per_byte);
    return NSD_OK;
}

static nsd_status run_bandwidth(bench_session *session)
{
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < NSD_COUNT_OF(stream_cases) && status == NSD_OK; i++) {
        bench_subject pair[2] = {0};
        if (bench_wants(session, stream_cases[i].name))
            status = compare_streams(session, &stream_cases[i], pair);
        bench_release(pair, 2);
    }
    return status;
}

static const bench_plot plots[] = {
    {.title = "Device memory", .rows = "bandwidth/", .y_label = "GB/s"},
    {0},
};

const bench_experiment bandwidth_experiment = {"bandwidth", plots, run_bandwidth};
