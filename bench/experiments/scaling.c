#include "bench/experiments/scaling.h"

#include "bench/experiments/dslash_subject.h"
#include "host/cli/output.h"
#include "host/lattice/dirac/dslash.h"
#include "host/runtime/device.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    CUT,         /* the whole application, with halos */
    UNCUT,       /* rank 0 alone, on the usual lattice */
    COMPUTE,     /* the kernels of CUT without its halo traffic */
    COMMUNICATE, /* and that traffic without the kernels */
    SUBJECTS
};

typedef struct {
    const char *name;
    bool grows;      /* t is the usual extent times the ranks */
    bool one_device; /* the baseline has all of the device that the ranks or partitions share */
} scaling_case;

static const scaling_case cases[] = {
    {"partition/split", false, true},
    {"partition/scaling/strong", false, false},
    {"partition/scaling/weak", true, false},
};

typedef struct {
    bench_session *session;
    nsd_gauge *shared, *alone;
    bench_subject subjects[SUBJECTS];
} trial;

static nsd_status run_part(void *context, size_t iterations, nsd_halo_part part)
{
    dslash_job *job = context;
    for (size_t i = 0; i < iterations; i++)
        NSD_TRY(
            nsd_dslash_hop(job->dslash, &(nsd_hop){job->out->field, job->in->field, .part = part}));
    return nsd_dslash_finish(job->dslash);
}

static nsd_status only_compute(void *context, size_t iterations)
{
    return run_part(context, iterations, NSD_COMPUTE);
}

static nsd_status only_communicate(void *context, size_t iterations)
{
    return run_part(context, iterations, NSD_COMMUNICATE);
}

/* The other ranks do nothing while rank 0 runs and checks the baseline. */
static nsd_status stay_idle(void *context)
{
    (void)context;
    return NSD_OK;
}

static nsd_status run_idle(void *context, size_t iterations)
{
    (void)iterations;
    return stay_idle(context);
}

static nsd_status set_up_cut(trial *job, const unsigned extent[4])
{
    const cli_run *run = job->session->run;
    const bool is_alone = nsd_comm_size(run->comm) == 1;
    nsd_dslash_options options = NSD_DSLASH_OPTIONS_INIT;
    options.placement = is_alone ? NSD_PLACE_PARTITIONS : NSD_PLACE_OFF;
    NSD_TRY(bench_require_two_units(job->session, is_alone));
    NSD_TRY(bench_random_gauge(run->comm, extent, &job->shared));
    NSD_TRY(bench_dslash_subject(run->device, job->shared, &options, &job->subjects[CUT]));
    void *context = job->subjects[CUT].context;
    job->subjects[COMPUTE] = (bench_subject){.context = context, .run = only_compute};
    job->subjects[COMMUNICATE] = (bench_subject){.context = context, .run = only_communicate};
    return NSD_OK;
}

static nsd_status set_up_uncut(trial *job, const scaling_case *c, const unsigned extent[4])
{
    const cli_run *run = job->session->run;
    bench_subject *subject = &job->subjects[UNCUT];
    *subject = (bench_subject){.run = run_idle,
                               .reset = stay_idle,
                               .check = stay_idle,
                               .work = NSD_DSLASH_FLOPS_PER_SITE * (double)nsd_volume(extent) / 2};
    snprintf(subject->name, sizeof subject->name, "%s", c->one_device ? "unsplit" : "one rank");
    if (nsd_comm_rank(run->comm) != 0)
        return NSD_OK;
    nsd_dslash_options options = NSD_DSLASH_OPTIONS_INIT;
    options.placement = NSD_PLACE_OFF;
    NSD_TRY(bench_random_gauge(NULL, extent, &job->alone));
    return bench_dslash_subject(c->one_device ? nsd_device_root(run->device) : run->device,
                                job->alone, &options, subject);
}

static nsd_status set_up(trial *job, const scaling_case *c)
{
    const unsigned ranks = nsd_comm_size(job->session->run->comm);
    NSD_REQUIRE(c->one_device || ranks > 1, NSD_UNSUPPORTED, "run this under mpiexec");
    unsigned usual[4], extent[4];
    bench_suitable_lattice(job->session, usual);
    memcpy(extent, usual, sizeof extent);
    extent[NSD_T] *= c->grows ? ranks : 1;
    NSD_TRY(set_up_cut(job, extent));
    return set_up_uncut(job, c, usual);
}

static nsd_status measure(trial *job, const char *name, nsd_status set_up_status)
{
    NSD_TRY(bench_admit(job->session, &job->subjects[CUT], set_up_status));
    for (int i = 0; i < SUBJECTS; i++)
        job->subjects[i].skipped = job->subjects[CUT].skipped || !job->subjects[i].run;
    return bench_measure(job->session, name, job->subjects, SUBJECTS);
}

/* The hidden share is 1 if halos add no time, and 0 if they add all of their own. It is a
 * difference of three noisy times, and is reported as it comes out. */
static void set_overlap_figures(json_t *row, const bench_subject *subjects)
{
    const char *reason = subjects[CUT].reason;
    const double traffic = subjects[COMMUNICATE].seconds;
    const double added = subjects[CUT].seconds - subjects[COMPUTE].seconds;
    json_set_figure(row, "compute_seconds", subjects[COMPUTE].seconds, reason);
    json_set_figure(row, "communication_seconds", traffic, reason);
    json_set_figure(row, "communication_hidden", 1 - added / traffic, reason);
}

static void add_halo_row(trial *job, const char *name, const char *unit, double value)
{
    const bench_row row = {.name = name,
                           .value = value,
                           .reason = job->subjects[CUT].reason,
                           .unit = unit,
                           .higher_is_better = strcmp(unit, "us") != 0,
                           .spread = job->subjects[COMMUNICATE].spread,
                           .verified = job->subjects[CUT].verified,
                           .failure = job->subjects[CUT].wrong ? job->subjects[CUT].reason : NULL};
    bench_add_derived(job->session, &row);
}

static nsd_status run_case(trial *job, const scaling_case *c)
{
    const bench_subject *subjects = job->subjects;
    NSD_TRY(measure(job, c->name, set_up(job, c)));
    json_t *row = bench_add_speedup(job->session, c->name, &subjects[CUT], &subjects[UNCUT]);
    bench_set_dslash_figures(row, &subjects[CUT], NULL);
    set_overlap_figures(row, subjects);
    if (c->one_device) {
        const dslash_job *cut = subjects[CUT].context;
        const double bytes = subjects[CUT].skipped ? NAN : (double)cut->dslash->info.halo_bytes;
        add_halo_row(job, "partition/halo/bandwidth", "GB/s",
                     1e-9 * bytes / subjects[COMMUNICATE].seconds);
    }
    return NSD_OK;
}

/* Times a halo exchange whose faces have only a few sites, from device to device. */
static nsd_status run_latency(trial *job)
{
    const unsigned extent[4] = {2, 2, 2, 32 * nsd_comm_size(job->session->run->comm)};
    NSD_TRY(measure(job, "partition/halo/latency", set_up_cut(job, extent)));
    add_halo_row(job, "partition/halo/latency", "us", 1e6 * job->subjects[COMMUNICATE].seconds);
    return NSD_OK;
}

static nsd_status end_trial(trial *job, nsd_status status)
{
    bench_release(job->subjects, SUBJECTS);
    nsd_gauge_destroy(job->shared);
    nsd_gauge_destroy(job->alone);
    *job = (trial){.session = job->session};
    return status;
}

nsd_status bench_scaling(bench_session *session)
{
    trial job = {.session = session};
    if (bench_wants(session, "partition/halo/latency"))
        NSD_TRY(end_trial(&job, run_latency(&job)));
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++)
        if (bench_wants(session, cases[i].name) ||
            (cases[i].one_device && bench_wants(session, "partition/halo/bandwidth")))
            NSD_TRY(end_trial(&job, run_case(&job, &cases[i])));
    return NSD_OK;
}
