/* The device's peak bandwidth, arithmetic and launch rate, which give the roofline. */
#include "bench/experiments/gemm.h"
#include "bench/experiments/launch.h"
#include "bench/experiments/stream.h"
#include "bench/experiments/transfer.h"
#include "host/cli/output.h"

typedef struct bandwidth_case bandwidth_case;

struct bandwidth_case {
    const char *name;
    /* Sets up the subject and its baseline, measures them and adds the row. */
    nsd_status (*compare)(bench_session *session, const bandwidth_case *c, bench_subject pair[2]);
    double flops_per_byte; /* 0 keeps a stream off the roofline */
    stream_kind stream, baseline;
    bool to_host, waits;
};

static void place_on_roofline(json_t *row, const bench_subject *subject, double flops,
                              double flops_per_byte)
{
    json_set_figure(row, "flops_per_byte", flops_per_byte, NULL);
    json_set_figure(row, "gflops", 1e-9 * flops / subject->seconds, subject->reason);
}

static nsd_status compare_streams(bench_session *session, const bandwidth_case *c,
                                  bench_subject pair[2])
{
    NSD_TRY(bench_stream_subject(session, c->stream, &pair[0]));
    NSD_TRY(bench_stream_subject(session, c->baseline, &pair[1]));
    pair[0].wants_energy = c->stream == STREAM_COPY;
    NSD_TRY(bench_measure(session, c->name, pair, 2));
    json_t *row = bench_add_row(session, c->name, bench_gigabytes, &pair[0], &pair[1]);
    json_set_figure(row, "bytes", pair[0].work, NULL);
    if (c->flops_per_byte > 0)
        place_on_roofline(row, &pair[0], c->flops_per_byte * pair[0].work, c->flops_per_byte);
    return NSD_OK;
}

static nsd_status compare_products(bench_session *session, const bandwidth_case *c,
                                   bench_subject pair[2])
{
    NSD_TRY(bench_gemm_subject(session, session->run->device, false, &pair[0]));
    NSD_TRY(bench_gemm_subject(session, session->run->device, true, &pair[1]));
    NSD_TRY(bench_measure(session, c->name, pair, 2));
    json_t *row = bench_add_row(session, c->name, bench_gigaflops, &pair[0], &pair[1]);
    const size_t order = bench_gemm_order(session);
    json_object_set_new(row, "order", json_integer((json_int_t)order));

    /* Untuned, CLBlast can lose to the simple kernel, and would then be no ceiling. */
    const bench_subject *best = &pair[pair[0].skipped || pair[1].seconds < pair[0].seconds];
    row = bench_add_row(session, "bandwidth/gemm", bench_gigaflops, best, NULL);
    json_object_set_new(row, "by", json_string(best->name));
    /* 2 n^3 flops on three matrices of 4 n^2 bytes. */
    place_on_roofline(row, best, best->work, (double)order / 6);
    return NSD_OK;
}

static nsd_status compare_transfers(bench_session *session, const bandwidth_case *c,
                                    bench_subject pair[2])
{
    NSD_TRY(bench_transfer_subject(session, false, c->to_host, &pair[0]));
    NSD_TRY(bench_transfer_subject(session, true, c->to_host, &pair[1]));
    NSD_TRY(bench_measure(session, c->name, pair, 2));
    json_t *row = bench_add_row(session, c->name, bench_gigabytes, &pair[0], &pair[1]);
    json_set_figure(row, "bytes", pair[0].work, NULL);
    return NSD_OK;
}

static nsd_status compare_launches(bench_session *session, const bandwidth_case *c,
                                   bench_subject pair[2])
{
    NSD_TRY(bench_launch_subject(session, false, c->waits, &pair[0]));
    NSD_TRY(bench_launch_subject(session, true, c->waits, &pair[1]));
    NSD_TRY(bench_measure(session, c->name, pair, 2));
    bench_add_row(session, c->name, bench_microseconds, &pair[0], &pair[1]);
    return NSD_OK;
}

static const bandwidth_case cases[] = {
    {"bandwidth/copy", compare_streams, .stream = STREAM_COPY, .baseline = STREAM_DRIVER_COPY},
    {"bandwidth/read", compare_streams, .stream = STREAM_READ, .baseline = STREAM_COPY},
    {"bandwidth/triad", compare_streams, .stream = STREAM_TRIAD, .baseline = STREAM_COPY,
     .flops_per_byte = 2.0 / 12},
    {"bandwidth/axpy", compare_streams, .stream = STREAM_CLBLAST_AXPY, .baseline = STREAM_AXPY,
     .flops_per_byte = 2.0 / 12},
    {"bandwidth/gemm/clblast", .compare = compare_products},
    {"bandwidth/transfer/to-device", compare_transfers, .to_host = false},
    {"bandwidth/transfer/to-host", compare_transfers, .to_host = true},
    {"bandwidth/launch/back-to-back", compare_launches, .waits = false},
    {"bandwidth/launch/round-trip", compare_launches, .waits = true},
};

static nsd_status run_bandwidth(bench_session *session)
{
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < NSD_COUNT_OF(cases) && status == NSD_OK; i++) {
        bench_subject pair[2] = {0};
        if (bench_wants(session, cases[i].name))
            status = cases[i].compare(session, &cases[i], pair);
        bench_release(pair, 2);
    }
    return status;
}

static const bench_plot plots[] = {
    {.title = "What the device can do at best", .rows = "bandwidth/"},
    {0},
};

const bench_experiment bandwidth_experiment = {
    .name = "bandwidth",
    .plots = plots,
    .run = run_bandwidth,
    .references = {"bandwidth/read", "bandwidth/triad", "bandwidth/launch/*"},
};
