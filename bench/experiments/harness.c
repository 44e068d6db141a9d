#include "bench/experiments/harness.h"

#include "bench/experiments/figures.h"
#include "host/cli/progress.h"
#include "host/measure/trace.h"
#include "host/runtime/system.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MIN_ROUNDS = 3,
    ROUNDS_TO_SETTLE = 7,
    MAX_ROUNDS = 101
};

static const double small_spread = 0.01;

/* In seconds. Sampling lasts at least `min`, because clocks follow the load slowly. */
typedef struct {
    double sample, min, max;
} time_budget;

static const time_budget full_budget = {.sample = 0.02, .min = 0.3, .max = 1};
static const double sustained_sample = 0.8;
static const time_budget quick_budget = {.sample = 0.002, .min = 0, .max = 0.05};

typedef struct {
    const bench_session *session;
    const char *what;
    time_budget budget;
    bench_subject *subjects;
    size_t count;
    double (*samples)[MAX_ROUNDS]; /* by subject, sorted */
} group;

bool bench_wants(const bench_session *session, const char *name)
{
    return !session->only || strstr(name, session->only);
}

static void note_reason(bench_subject *subject)
{
    snprintf(subject->reason, sizeof subject->reason, "%s", nsd_last_error());
}

static nsd_status skip_if_unable(bench_subject *subject, nsd_status agreed)
{
    if (agreed != NSD_UNSUPPORTED && agreed != NSD_OUT_OF_MEMORY)
        return agreed;
    subject->skipped = true;
    note_reason(subject);
    return NSD_OK;
}

nsd_status bench_admit(const bench_session *session, bench_subject *subject, nsd_status set_up)
{
    return skip_if_unable(subject, nsd_comm_agree(session->run->comm, set_up));
}

/* Gives the slowest rank's time. The reduction also synchronises the ranks for the next run. */
static nsd_status time_run(const group *all, const bench_subject *subject, size_t iterations,
                           double *seconds)
{
    const nsd_comm *comm = all->session->run->comm;
    NSD_TRY(bench_prepare(all->session, subject));
    const double start = nsd_now();
    const nsd_status status = subject->run(subject->context, iterations);
    *seconds = nsd_now() - start;
    NSD_TRY(nsd_comm_agree(comm, status));
    return nsd_comm_max(comm, seconds, 1);
}

/* Chooses the iterations in a sample. The first run may compile, so its time is ignored. */
static nsd_status warm_up(const group *all, bench_subject *subject)
{
    const size_t max_iterations = (size_t)1 << 30;
    const bool sustained = subject->sustained && !all->session->quick;
    const double sample = sustained ? sustained_sample : all->budget.sample;
    double seconds;
    NSD_TRY(time_run(all, subject, 1, &seconds));
    for (size_t tried = 1; subject->iterations == 0;) {
        NSD_TRY(time_run(all, subject, tried, &seconds));
        const double growth = fmin(sample / seconds, 10);
        const size_t next = (size_t)ceil((double)tried * growth);
        if (growth < 2 || next > max_iterations)
            subject->iterations = next;
        tried = next;
    }
    return NSD_OK;
}

static double quantile(const double *sorted, unsigned count, double share)
{
    const double position = share * (count - 1);
    const double below = sorted[(size_t)floor(position)], above = sorted[(size_t)ceil(position)];
    return below + (position - floor(position)) * (above - below);
}

static void add_sample(bench_subject *subject, double *sorted, double seconds)
{
    unsigned place = subject->samples++;
    for (; place > 0 && sorted[place - 1] > seconds; place--)
        sorted[place] = sorted[place - 1];
    sorted[place] = seconds;
    const unsigned count = subject->samples;
    subject->seconds = quantile(sorted, count, 0.5);
    subject->spread =
        (quantile(sorted, count, 0.75) - quantile(sorted, count, 0.25)) / subject->seconds;
}

/* Rounds alternate in order, so that a subject does not always follow the same other one. */
static nsd_status sample_round(const group *all, unsigned round, double *spent)
{
    for (size_t turn = 0; turn < all->count; turn++) {
        const size_t i = round % 2 ? all->count - 1 - turn : turn;
        bench_subject *subject = &all->subjects[i];
        if (subject->skipped)
            continue;
        double seconds;
        NSD_TRY(time_run(all, subject, subject->iterations, &seconds));
        add_sample(subject, all->samples[i], seconds / (double)subject->iterations);
        *spent += seconds;
    }
    return NSD_OK;
}

static bool has_enough(const group *all, unsigned rounds, double spent)
{
    bool settled = rounds >= ROUNDS_TO_SETTLE && spent >= all->budget.min;
    for (size_t i = 0; i < all->count; i++)
        settled &= all->subjects[i].skipped || all->subjects[i].spread <= small_spread;
    return settled || rounds == MAX_ROUNDS || (rounds >= MIN_ROUNDS && spent >= all->budget.max);
}

static nsd_status check_output(const group *all, bench_subject *subject)
{
    const nsd_status status =
        nsd_comm_agree(all->session->run->comm, subject->check(subject->context));
    subject->verified = status == NSD_OK;
    subject->wrong = status == NSD_BAD_DATA;
    if (subject->wrong)
        note_reason(subject);
    return subject->wrong ? NSD_OK : status;
}

/* Takes counters and energy, and checks one iteration's output. Where a sample is a single
 * iteration, one run serves both the counters and the check. */
static nsd_status examine(const group *all, bench_subject *subject)
{
    const bool counts_apart = !subject->check || subject->iterations > 1;
    if (counts_apart)
        NSD_TRY(bench_take_counters(all->session, subject));
    if (subject->wants_energy)
        NSD_TRY(bench_take_energy(all->session, subject));
    if (!subject->check)
        return NSD_OK;
    if (subject->reset)
        NSD_TRY(nsd_comm_agree(all->session->run->comm, subject->reset(subject->context)));
    double seconds;
    NSD_TRY(counts_apart ? time_run(all, subject, 1, &seconds)
                         : bench_take_counters(all->session, subject));
    return check_output(all, subject);
}

static nsd_status measure_group(const group *all)
{
    bench_subject *const end = all->subjects + all->count;
    cli_progress(all->what, -1);
    for (bench_subject *subject = all->subjects; subject < end; subject++)
        if (!subject->skipped)
            NSD_TRY(skip_if_unable(subject, warm_up(all, subject)));

    double spent = 0;
    for (unsigned round = 0; !has_enough(all, round, spent); round++) {
        cli_progress(all->what, fmin(spent / all->budget.max, (double)round / MIN_ROUNDS));
        NSD_TRY(sample_round(all, round, &spent));
    }

    cli_progress(all->what, -1);
    for (bench_subject *subject = all->subjects; subject < end; subject++)
        if (!subject->skipped)
            NSD_TRY(examine(all, subject));
    return NSD_OK;
}

nsd_status bench_measure(const bench_session *session, const char *what, bench_subject *subjects,
                         size_t count)
{
    for (size_t i = 0; i < count; i++) {
        subjects[i].samples = 0;
        subjects[i].counter_count = 0;
        subjects[i].seconds = subjects[i].spread = NAN;
        subjects[i].joules = subjects[i].sustained_seconds = NAN;
        strcpy(subjects[i].joules_reason, "energy was not measured for this case");
    }
    const group all = {.session = session,
                       .what = what,
                       .budget = session->quick ? quick_budget : full_budget,
                       .subjects = subjects,
                       .count = count,
                       .samples = calloc(nsd_max(count, 1), sizeof *all.samples)};
    nsd_status status = all.samples ? NSD_OK : NSD_FAIL(NSD_OUT_OF_MEMORY, "out of host memory");
    status = nsd_comm_agree(session->run->comm, status);
    const nsd_span span = nsd_span_begin("harness", what);
    if (status == NSD_OK && all.samples)
        status = measure_group(&all);
    nsd_span_end(span);
    free(all.samples);
    return status;
}

void bench_release(bench_subject *subjects, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (subjects[i].destroy && subjects[i].context)
            subjects[i].destroy(subjects[i].context);
        subjects[i].context = NULL;
    }
}
