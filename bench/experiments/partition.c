/* A partition's speed by its size, and its isolation from a busy neighbour. */
#include "bench/experiments/dslash_subject.h"
#include "bench/experiments/gemm.h"
#include "bench/experiments/scaling.h"
#include "bench/experiments/tenants.h"
#include "bench/experiments/unmodified/unmodified.h"
#include "host/cli/output.h"
#include "partition/split.h"

#include <stdio.h>
#include <string.h>

typedef enum {
    ARITHMETIC,
    DSLASH,
    GEMM,
    ORDINARY
} tenant_kind;

static const char *const tenant_names[] = {"arithmetic", "dslash", "gemm", "ordinary"};

/* One row's partitions and subjects, and the field that all rows share. */
typedef struct {
    bench_session *session;
    nsd_gauge *gauge;
    nsd_device *parts[2];
    bench_subject tenants[2];
} trial;

static nsd_status add_tenant(trial *job, tenant_kind kind, nsd_device *device,
                             bench_subject *subject)
{
    if (kind == ARITHMETIC)
        return bench_arithmetic_subject(job->session, device, subject);
    if (kind == ORDINARY)
        return bench_confined_subject(job->session, device, subject);
    if (kind == GEMM) {
        NSD_REQUIRE(nsd_partition_get_info(device)->isolation == NSD_SUB_DEVICE, NSD_UNSUPPORTED,
                    "CLBlast's kernels keep only to the driver's sub-devices, and there are none");
        NSD_TRY(bench_gemm_subject(job->session, device, false, subject));
        NSD_REQUIRE(!subject->skipped, NSD_UNSUPPORTED, "%s", subject->reason);
        return NSD_OK;
    }
    unsigned extent[4];
    nsd_dslash_options options = NSD_DSLASH_OPTIONS_INIT;
    options.placement = nsd_partition_get_info(device)->side < 0 ? NSD_PLACE_OFF : NSD_PLACE_SIDES;
    bench_suitable_lattice(job->session, extent);
    NSD_TRY(bench_random_gauge(NULL, extent, &job->gauge));
    return bench_dslash_subject(device, job->gauge, &options, subject);
}

static nsd_status require_device_to_ourselves(const trial *job)
{
    NSD_REQUIRE(nsd_comm_size(job->session->run->comm) == 1, NSD_UNSUPPORTED,
                "this needs the device to itself: run it without mpiexec");
    return bench_require_two_units(job->session, true);
}

static nsd_status end_trial(trial *job, nsd_status status)
{
    bench_release(job->tenants, 2);
    memset(job->tenants, 0, sizeof job->tenants);
    nsd_close_parts(job->parts, 2);
    return status;
}

static void describe_partition(json_t *row, const nsd_device *part)
{
    if (!part)
        return;
    json_object_set_new(row, "units", json_integer(nsd_device_get_info(part)->compute_units));
    json_object_set_new(row, "isolation", json_string(nsd_partition_get_info(part)->guarantee));
    if (nsd_partition_get_info(part)->side >= 0)
        json_object_set_new(row, "side", json_integer(nsd_partition_get_info(part)->side));
}

static nsd_status set_up_size(trial *job, tenant_kind kind, unsigned units)
{
    nsd_device *whole = job->session->run->device;
    NSD_TRY(require_device_to_ourselves(job));
    NSD_TRY(nsd_partition_by_counts(whole, 1, &units, job->parts));
    NSD_TRY(add_tenant(job, kind, job->parts[0], &job->tenants[0]));
    strcpy(job->tenants[1].name, "whole device");
    return add_tenant(job, kind, whole, &job->tenants[1]);
}

static nsd_status measure_size(trial *job, tenant_kind kind, unsigned units)
{
    char name[64];
    snprintf(name, sizeof name, "partition/size/%s/%u", tenant_names[kind], units);
    if (!bench_wants(job->session, name))
        return NSD_OK;
    NSD_TRY(bench_admit(job->session, &job->tenants[0], set_up_size(job, kind, units)));
    job->tenants[1].skipped = job->tenants[0].skipped;
    NSD_TRY(bench_measure(job->session, name, job->tenants, 2));
    json_t *row = bench_add_speedup(job->session, name, &job->tenants[0], &job->tenants[1]);
    json_object_set_new(row, "tenant", json_string(tenant_names[kind]));
    describe_partition(row, job->parts[0]);
    return NSD_OK;
}

static nsd_status set_up_neighbours(trial *job, tenant_kind kind)
{
    NSD_TRY(require_device_to_ourselves(job));
    nsd_device *whole = job->session->run->device;
    NSD_TRY(kind == DSLASH ? nsd_split_by_locality(whole, 2, job->parts)
                           : nsd_partition_equally(whole, 2, job->parts));
    for (int i = 0; i < 2; i++)
        NSD_TRY(add_tenant(job, kind, job->parts[i], &job->tenants[i]));
    return NSD_OK;
}

static nsd_status measure_isolation(trial *job, tenant_kind kind, const char *name)
{
    if (!bench_wants(job->session, name))
        return NSD_OK;
    const nsd_status set_up = set_up_neighbours(job, kind);
    bench_subject pair[2] = {bench_together_subject(job->tenants), job->tenants[0]};
    strcpy(pair[1].name, "alone");
    NSD_TRY(bench_admit(job->session, &pair[0], set_up));
    pair[1].skipped = pair[0].skipped;
    NSD_TRY(bench_measure(job->session, name, pair, 2));
    json_t *row = bench_add_speedup(job->session, name, &pair[0], &pair[1]);
    if (kind != DSLASH)
        bench_set_caveat(row, "compute-bound tenants hardly compete for memory bandwidth");
    describe_partition(row, job->parts[0]);
    return NSD_OK;
}

static nsd_status run_trials(trial *job)
{
    const unsigned all = nsd_device_get_info(job->session->run->device)->compute_units;
    NSD_TRY(bench_confined_kernels(job->session));
    NSD_TRY(end_trial(job, measure_isolation(job, ORDINARY, "partition/isolation/ordinary")));
    for (tenant_kind kind = ARITHMETIC; kind <= DSLASH; kind++)
        for (unsigned quarters = 1; quarters <= 4; quarters++)
            if (all * quarters / 4 > all * (quarters - 1) / 4)
                NSD_TRY(end_trial(job, measure_size(job, kind, all * quarters / 4)));
    NSD_TRY(end_trial(job, measure_isolation(job, ARITHMETIC, "partition/isolation")));
    NSD_TRY(end_trial(job, measure_isolation(job, DSLASH, "partition/isolation/dslash")));
    return end_trial(job, measure_isolation(job, GEMM, "partition/isolation/gemm"));
}

static nsd_status run_partition(bench_session *session)
{
    trial job = {.session = session};
    const nsd_status status = run_trials(&job);
    nsd_gauge_destroy(job.gauge);
    return status == NSD_OK ? bench_scaling(session) : status;
}

static const bench_plot plots[] = {
    {.title = "Unmodified kernels confined to all the units",
     .rows = "partition/confined/kernel/",
     .x = "kernel",
     .y_label = "share of the speed as given"},
    {.title = "Speed by partition size",
     .kind = BENCH_LINES,
     .rows = "partition/size/",
     .x = "units",
     .x_label = "compute units",
     .y_label = "share of the whole device's speed",
     .series = "tenant"},
    {.title = "Beside a busy neighbour",
     .rows = "partition/isolation",
     .y_label = "share of the speed alone"},
    {.title = "Scaling over ranks",
     .kind = BENCH_LINES,
     .rows = "partition/scaling/",
     .x = "context.ranks",
     .x_label = "ranks",
     .y_label = "times one rank's speed"},
    {0},
};

const bench_experiment partition_experiment = {
    .name = "partition",
    .plots = plots,
    .run = run_partition,
    .headlines = {"partition/confined/mean", "partition/isolation/dslash", "partition/split"},
    .references = {"partition/*"},
};
