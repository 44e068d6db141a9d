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
    COMPUTE,     /* the stencil of CUT alone */
    COMMUNICATE, /* and its packing and exchange alone */
    SUBJECTS
};

typedef struct {
    const char *name;
    bool grows;      /* t is the usual extent times the ranks */
    bool one_device; /* the baseline has all of the device that the ranks or partitions share */
    bool to_itself;  /* one rank exchanges with itself through MPI, on the largest lattice */
} scaling_case;

static const scaling_case cases[] = {
    {"partition/split", false, true, false},
    {"partition/self-exchange", false, true, true},
    {"partition/scaling/strong", false, false, false},
    {"partition/scaling/weak", true, false, false},
};

typedef struct {
    bench_session *session;
    nsd_comm *self; /* made on first use */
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

static nsd_status set_up_cut(trial *job, const unsigned extent[4], bool to_itself)
{
    const cli_run *run = job->session->run;
    const bool in_partitions = nsd_comm_size(run->comm) == 1 && !to_itself;
    nsd_dslash_options options = NSD_DSLASH_OPTIONS_INIT;
    options.placement = in_partitions ? NSD_PLACE_PARTITIONS : NSD_PLACE_OFF;
    options.self_exchange = to_itself ? 1U << NSD_T : 0;
    if (to_itself && !job->self)
        NSD_TRY(cli_join_self(&job->self));
    NSD_TRY(bench_require_two_units(job->session, in_partitions));
    NSD_TRY(bench_random_gauge(to_itself ? job->self : run->comm, extent, &job->shared));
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
    if (!c->to_itself)
        NSD_TRY(bench_random_gauge(NULL, extent, &job->alone));
    return bench_dslash_subject(c->one_device ? nsd_device_root(run->device) : run->device,
                                c->to_itself ? job->shared : job->alone, &options, subject);
}

static nsd_status set_up(trial *job, const scaling_case *c)
{
    const unsigned ranks = nsd_comm_size(job->session->run->comm);
    NSD_REQUIRE(c->one_device || ranks > 1, NSD_UNSUPPORTED, "run this under mpiexec");
    NSD_REQUIRE(!c->to_itself || ranks == 1, NSD_UNSUPPORTED, "run this on one rank");
    unsigned usual[4], extent[4], lengths[BENCH_MAX_LENGTHS];
    bench_suitable_lattice(job->session, usual);
    const size_t largest = bench_spatial_lengths(job->session, lengths) - 1;
    if (c->to_itself)
        usual[NSD_X] = usual[NSD_Y] = usual[NSD_Z] = lengths[largest];
    memcpy(extent, usual, sizeof extent);
    extent[NSD_T] *= c->grows ? ranks : 1;
    NSD_TRY(set_up_cut(job, extent, c->to_itself));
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

static void add_halo_row(trial *job, const char *name, const char *unit, double value,
                         double spread)
{
    const bench_row row = {.name = name,
                           .value = value,
                           .reason = job->subjects[CUT].reason,
                           .unit = unit,
                           .higher_is_better = strcmp(unit, "us") != 0,
                           .spread = spread,
                           .verified = job->subjects[CUT].verified,
                           .failure = job->subjects[CUT].wrong ? job->subjects[CUT].reason : NULL};
    bench_add_derived(job->session, &row);
}

/* The halo's own rows are of faces that go through MPI. */
static bool gives_bandwidth(const trial *job, const scaling_case *c)
{
    return c->one_device && c->to_itself == (nsd_comm_size(job->session->run->comm) == 1);
}

static nsd_status run_case(trial *job, const scaling_case *c)
{
    const bench_subject *subjects = job->subjects;
    NSD_TRY(measure(job, c->name, set_up(job, c)));
    json_t *row = bench_add_speedup(job->session, c->name, &subjects[CUT], &subjects[UNCUT]);
    bench_set_dslash_figures(row, &subjects[CUT], NULL);
    set_overlap_figures(row, subjects);
    if (gives_bandwidth(job, c)) {
        const dslash_job *cut = subjects[CUT].context;
        const double bytes = subjects[CUT].skipped ? NAN : (double)cut->dslash->info.halo_bytes;
        add_halo_row(job, "partition/halo/bandwidth", "GB/s",
                     1e-9 * bytes / subjects[COMMUNICATE].seconds, subjects[COMMUNICATE].spread);
    }
    return NSD_OK;
}

/* Times whole applications on a few sites that are all on faces, since the way from one device to
 * the next may begin and end inside kernels. */
static nsd_status run_latency(trial *job)
{
    const unsigned ranks = nsd_comm_size(job->session->run->comm);
    const bench_subject *cut = &job->subjects[CUT];
    const nsd_status status = set_up_cut(job, (unsigned[]){2, 2, 2, 2 * ranks}, ranks == 1);
    job->subjects[COMPUTE].run = job->subjects[COMMUNICATE].run = NULL;
    NSD_TRY(measure(job, "partition/halo/latency", status));
    add_halo_row(job, "partition/halo/latency", "us", 1e6 * cut->seconds, cut->spread);
    return NSD_OK;
}

static nsd_status end_trial(trial *job, nsd_status status)
{
    bench_release(job->subjects, SUBJECTS);
    nsd_gauge_destroy(job->shared);
    nsd_gauge_destroy(job->alone);
    *job = (trial){.session = job->session, .self = job->self};
    return status;
}

static nsd_status run_trials(trial *job)
{
    const bench_session *session = job->session;
    if (bench_wants(session, "partition/halo/latency"))
        NSD_TRY(end_trial(job, run_latency(job)));
    for (size_t i = 0; i < NSD_COUNT_OF(cases); i++)
        if (bench_wants(session, cases[i].name) ||
            (gives_bandwidth(job, &cases[i]) && bench_wants(session, "partition/halo/bandwidth")))
            NSD_TRY(end_trial(job, run_case(job, &cases[i])));
    return NSD_OK;
}

nsd_status bench_scaling(bench_session *session)
{
    trial job = {.session = session};
    const nsd_status status = run_trials(&job);
    nsd_comm_destroy(job.self);
    return status;
}
