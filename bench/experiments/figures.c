#include "bench/experiments/figures.h"

#include "host/cli/output.h"
#include "host/measure/meter.h"
#include "host/runtime/system.h"
#include "partition/comm/comm.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

nsd_status bench_prepare(const bench_session *session, const bench_subject *subject)
{
    if (!subject->prepare)
        return NSD_OK;
    return nsd_comm_agree(session->run->comm, subject->prepare(subject->context));
}

typedef struct {
    double iterations, seconds;
} region_totals;

/* Runs whole samples within a region until the slowest rank has spent `min_seconds`. */
static nsd_status run_region(const bench_session *session, const bench_subject *subject,
                             const nsd_region_options *options, double min_seconds,
                             nsd_region **region, region_totals *done)
{
    const nsd_comm *comm = session->run->comm;
    NSD_TRY(bench_prepare(session, subject));
    NSD_TRY(nsd_comm_agree(comm, nsd_region_begin(session->run->device, options, region)));
    const double start = nsd_now();
    *done = (region_totals){0};
    do {
        NSD_TRY(nsd_comm_agree(comm, subject->run(subject->context, subject->iterations)));
        done->iterations += (double)subject->iterations;
        done->seconds = nsd_now() - start;
        NSD_TRY(nsd_comm_max(comm, &done->seconds, 1));
    } while (done->seconds < min_seconds);
    return nsd_comm_agree(comm, nsd_region_end(*region));
}

/* Fails on every rank, with the reason, if any rank lacks the figure. */
static nsd_status require_everywhere(const nsd_comm *comm, const nsd_figure *figure)
{
    return nsd_comm_agree(comm, figure->reason ? NSD_FAIL(NSD_UNSUPPORTED, "%s", figure->reason)
                                               : NSD_OK);
}

/* Counts add up over the ranks; device time is the longest. */
static nsd_status keep_counter(const nsd_comm *comm, const nsd_figure *figure, double iterations,
                               bench_figure *kept)
{
    const bool measured = require_everywhere(comm, figure) == NSD_OK;
    snprintf(kept->name, sizeof kept->name, "%s", figure->name);
    snprintf(kept->note, sizeof kept->note, "%s", measured ? figure->source : nsd_last_error());
    kept->value = measured ? figure->value / iterations : NAN;
    if (!measured)
        return NSD_OK;
    if (strcmp(figure->name, "device_seconds") == 0)
        return nsd_comm_max(comm, &kept->value, 1);
    return nsd_comm_sum(comm, &kept->value, 1);
}

nsd_status bench_take_counters(const bench_session *session, bench_subject *subject)
{
    nsd_region_options options = NSD_REGION_OPTIONS_INIT;
    options.counters = cli_value(session->run, "counters");
    options.skip_energy = true;
    nsd_region *region = NULL;
    region_totals done = {0};
    /* Counts do not depend on the clocks, so part of a sustained sample will do. */
    bench_subject shorter = *subject;
    shorter.iterations = nsd_divide_up(subject->iterations, subject->sustained ? 40 : 1);
    nsd_status status = run_region(session, &shorter, &options, 0, &region, &done);
    /* Figure 0 is the wall time, which the samples measure more accurately. */
    const nsd_figure *figure;
    for (size_t i = 1; status == NSD_OK && (figure = nsd_region_figure(region, i)); i++)
        status = keep_counter(session->run->comm, figure, done.iterations,
                              &subject->counters[subject->counter_count++]);
    nsd_region_destroy(region);
    return status;
}

static nsd_status require_meter(const bench_session *session)
{
    nsd_meter meter;
    nsd_meter_reading reading;
    NSD_TRY(nsd_meter_find(nsd_device_get_info(session->run->device), &meter));
    NSD_TRY(nsd_meter_read(&meter, &reading));
    NSD_REQUIRE(!session->quick, NSD_UNSUPPORTED, "a quick run is too short to measure energy");
    return NSD_OK;
}

/* Ranks that share a device read the same meter, which must count once. */
static nsd_status sum_over_meters(const nsd_comm *comm, const char *source, double *joules)
{
    char host[256] = "", own[sizeof host + BENCH_REASON_BYTES] = "", other[sizeof own];
    gethostname(host, sizeof host - 1);
    snprintf(own, sizeof own, "%s %s", host, source);
    for (unsigned rank = 0; rank < nsd_comm_size(comm); rank++) {
        memcpy(other, own, sizeof own);
        NSD_TRY(nsd_comm_broadcast(comm, rank, other, sizeof other));
        if (rank < nsd_comm_rank(comm) && strcmp(other, own) == 0)
            *joules = 0;
    }
    return nsd_comm_sum(comm, joules, 1);
}

static nsd_status withhold_energy(bench_subject *subject)
{
    snprintf(subject->joules_reason, sizeof subject->joules_reason, "%s", nsd_last_error());
    return NSD_OK;
}

static nsd_status keep_energy(const nsd_comm *comm, const nsd_figure *figure, double iterations,
                              bench_subject *subject)
{
    if (require_everywhere(comm, figure) != NSD_OK)
        return withhold_energy(subject);
    snprintf(subject->joules_source, sizeof subject->joules_source, "%s", figure->source);
    subject->joules = figure->value / iterations;
    return sum_over_meters(comm, figure->source, &subject->joules);
}

nsd_status bench_take_energy(const bench_session *session, bench_subject *subject)
{
    const nsd_comm *comm = session->run->comm;
    if (nsd_comm_agree(comm, require_meter(session)) != NSD_OK)
        return withhold_energy(subject);
    nsd_region_options options = NSD_REGION_OPTIONS_INIT;
    options.skip_device_time = options.skip_counters = true;
    nsd_region *region = NULL;
    region_totals done = {0};
    nsd_status status =
        run_region(session, subject, &options, 1.2 * NSD_MIN_ENERGY_SECONDS, &region, &done);
    if (status == NSD_OK) {
        subject->sustained_seconds = done.seconds / done.iterations;
        status = keep_energy(comm, nsd_region_find(region, "joules"), done.iterations, subject);
    }
    nsd_region_destroy(region);
    return status;
}

typedef struct {
    char chars[NSD_FIGURE_NAME_BYTES + sizeof "_source"];
} note_key;

static note_key key_of_note(const char *name, bool measured)
{
    note_key key;
    snprintf(key.chars, sizeof key.chars, "%s_%s", name, measured ? "source" : "reason");
    return key;
}

static void set_figure(json_t *result, const char *name, double value, const char *note)
{
    json_set_figure(result, name, value, note);
    if (isfinite(value))
        json_object_set_new(result, key_of_note(name, true).chars, json_text(note));
}

void bench_set_figures(json_t *result, const bench_subject *subject)
{
    if (subject->wants_energy) {
        set_figure(result, "joules", subject->joules,
                   isfinite(subject->joules) ? subject->joules_source : subject->joules_reason);
        json_set_figure(result, "sustained_seconds", subject->sustained_seconds,
                        subject->joules_reason);
    }
    for (size_t i = 0; i < subject->counter_count; i++) {
        const bench_figure *counter = &subject->counters[i];
        set_figure(result, counter->name, counter->value, counter->note);
    }
}

static void tabulate_figure(cli_table *table, const json_t *result, const char *indent,
                            const char *name)
{
    const json_t *value = json_object_get(result, name);
    const char *note =
        json_string_value(json_object_get(result, key_of_note(name, json_is_number(value)).chars));
    if (json_is_number(value) && note)
        table_row(table, "%s%s\t%.4g an iteration (%s)", indent, name, json_number_value(value),
                  note);
    else if (note)
        table_row(table, "%s%s\tnot measured: %s", indent, name, note);
}

void bench_tabulate_counters(cli_table *table, const cli_run *run, const json_t *result,
                             const char *indent)
{
    for (const char *next = cli_value(run, "counters"); next;) {
        char name[NSD_FIGURE_NAME_BYTES];
        const size_t length = strcspn(next, ",");
        snprintf(name, sizeof name, "%.*s", (int)length, next);
        tabulate_figure(table, result, indent, name);
        next = next[length] ? next + length + 1 : NULL;
    }
}
