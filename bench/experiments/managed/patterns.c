/* Each workload with no hint, with prefetches and with each advice, against copies by hand. */
#include "bench/experiments/managed/counts.h"
#include "bench/experiments/managed/parts.h"
#include "bench/experiments/managed/workloads.h"
#include "host/runtime/text.h"

/* What all the ways of one workload must compute. */
typedef struct {
    const workload *load;
    size_t count;
    uint64_t expected;
} problem;

typedef struct {
    const problem *problem;
    workspace space;
    uint32_t seed;
    uint64_t digest;
    managed_counts totals;
} attempt;

/* Timed runs change their seed, so that none can reuse another's data or learn its places. */
static const uint32_t checked_seed = UINT32_MAX;

static nsd_label row_name(const workload *load, sharing_way way)
{
    static const char *const names[SHARING_WAYS] = {"copies",      "no-hint",     "prefetch",
                                                    "read-mostly", "prefer-host", "prefer-device",
                                                    "accessed-by"};
    nsd_label name;
    snprintf(name.chars, sizeof name.chars, "managed/%s/%s", load->name, names[way]);
    return name;
}

static nsd_status attempt_once(void *context)
{
    attempt *a = context;
    return a->problem->load->run(&a->space, a->seed++, &a->digest);
}

static nsd_status run_attempt(void *context, size_t iterations)
{
    attempt *a = context;
    for (size_t i = 0; i < iterations; i++)
        NSD_TRY(a->space.way == BY_COPIES ? attempt_once(a)
                                          : count_run(&a->totals, a->space.words, attempt_once, a));
    return NSD_OK;
}

static nsd_status reset_attempt(void *context)
{
    ((attempt *)context)->seed = checked_seed;
    return NSD_OK;
}

static nsd_status check_attempt(void *context)
{
    const attempt *a = context;
    NSD_REQUIRE(a->digest == a->problem->expected, NSD_BAD_DATA,
                "what the host read differs from its own calculation");
    return NSD_OK;
}

static void destroy_attempt(void *context)
{
    workspace_destroy(&((attempt *)context)->space);
}

static nsd_status set_up(const bench_session *session, const problem *posed, sharing_way way,
                         attempt *a, bench_subject *subject)
{
    *a = (attempt){.problem = posed};
    *subject = (bench_subject){.name = "copies by hand",
                               .context = a,
                               .run = run_attempt,
                               .reset = reset_attempt,
                               .check = check_attempt,
                               .destroy = destroy_attempt,
                               .work = 1};
    subject->skipped = way != BY_COPIES && !bench_wants(session, row_name(posed->load, way).chars);
    if (subject->skipped)
        return NSD_OK;
    return bench_admit(session, subject,
                       workspace_create(session->run->device, way, true, posed->count, &a->space));
}

static nsd_status compare_ways(bench_session *session, const workload *load)
{
    problem posed = {load, managed_size(session, load->quick_log, load->cpu_log, load->log), 0};
    attempt attempts[SHARING_WAYS];
    bench_subject subjects[SHARING_WAYS] = {0};
    nsd_status status = nsd_comm_agree(session->run->comm,
                                       load->expect(posed.count, checked_seed, &posed.expected));
    for (sharing_way way = 0; way < SHARING_WAYS && status == NSD_OK; way++)
        status = set_up(session, &posed, way, &attempts[way], &subjects[way]);
    if (status == NSD_OK)
        status = bench_measure(session, load->name, subjects, SHARING_WAYS);
    for (sharing_way way = NO_HINT; way < SHARING_WAYS && status == NSD_OK; way++)
        if (bench_wants(session, row_name(load, way).chars))
            set_managed_counts(&attempts[way].totals,
                               bench_add_row(session, row_name(load, way).chars, bench_microseconds,
                                             &subjects[way], &subjects[BY_COPIES]));
    bench_release(subjects, SHARING_WAYS);
    return status;
}

nsd_status bench_managed_patterns(bench_session *session)
{
    for (const workload *load = managed_workloads; load < managed_workloads + WORKLOADS; load++) {
        bool wanted = false;
        for (sharing_way way = NO_HINT; way < SHARING_WAYS; way++)
            wanted |= bench_wants(session, row_name(load, way).chars);
        if (wanted)
            NSD_TRY(compare_ways(session, load));
    }
    return NSD_OK;
}
