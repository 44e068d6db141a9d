#include "host/measure/tally.h"

#include "host/runtime/counters.h"
#include "host/runtime/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

static double cpu_nanoseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static double page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)(usage.ru_minflt + usage.ru_majflt);
}

static double context_switches(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)(usage.ru_nvcsw + usage.ru_nivcsw);
}

/* The ways to count something, best first. */
typedef struct {
    const char *name;
    const char *events[2];
    double (*accounting)(void);
    double scale;
} recipe;

/* PAPI counts in user mode, where it would see no context switch. */
static const recipe recipes[] = {
    {"cpu_seconds", {"perf::TASK-CLOCK"}, cpu_nanoseconds, 1e-9},
    {"cycles", {"PAPI_TOT_CYC", "perf::CYCLES"}, NULL, 1},
    {"instructions", {"PAPI_TOT_INS", "perf::INSTRUCTIONS"}, NULL, 1},
    {"cache_misses", {"PAPI_L3_TCM", "perf::CACHE-MISSES"}, NULL, 1},
    {"perf::TASK-CLOCK", {"perf::TASK-CLOCK"}, cpu_nanoseconds, 1},
    {"perf::PAGE-FAULTS", {"perf::PAGE-FAULTS"}, page_faults, 1},
    {"perf::CONTEXT-SWITCHES", {NULL}, context_switches, 1},
};

typedef struct {
    nsd_figure_slot figure;
    recipe recipe;
    nsd_count_kind own; /* NSD_COUNT_KINDS unless it is one of the library's totals */
    const char *event;  /* the one that PAPI took, or NULL */
    double start;       /* of the library's or the system's total */
} counter;

struct nsd_tally {
    counter counters[NSD_MAX_COUNTERS];
    unsigned count;
    bool device_is_host;
    nsd_events *events;
};

static nsd_count_kind find_own(const char *name)
{
    nsd_count_kind kind = 0;
    while (kind < NSD_COUNT_KINDS && strcmp(name, nsd_count_name(kind)) != 0)
        kind++;
    return kind;
}

static const recipe *find_recipe(const char *name)
{
    for (size_t i = 0; i < NSD_COUNT_OF(recipes); i++)
        if (strcmp(name, recipes[i].name) == 0)
            return &recipes[i];
    return NULL;
}

/* Where PAPI cannot check a name, one that looks like an event is accepted, and its figure is later
 * missing with a reason. */
static bool is_event(const char *name)
{
    /* PAPI takes any software-defined name, in case it is published later. */
    static const char own_prefix[] = "sde:::nearside::";
    if (strncmp(name, own_prefix, strlen(own_prefix)) == 0)
        return find_own(name + strlen(own_prefix)) < NSD_COUNT_KINDS;
    const nsd_status known = nsd_events_recognise(name);
    const bool plausible = strchr(name, ':') || !strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
    return known == NSD_OK || (known == NSD_UNSUPPORTED && plausible);
}

static nsd_status add_counter(nsd_tally *tally, const char *name)
{
    for (unsigned i = 0; i < tally->count; i++)
        if (strcmp(tally->counters[i].figure.name, name) == 0)
            return NSD_OK;
    const recipe *known = find_recipe(name);
    const nsd_count_kind own = find_own(name);
    NSD_REQUIRE(*name && (known || own < NSD_COUNT_KINDS || is_event(name)), NSD_BAD_ARGUMENT,
                "unknown counter '%s': name cycles, instructions, cache_misses, a total such as "
                "launches, or an event that papi_avail or papi_native_avail lists",
                name);
    NSD_REQUIRE(tally->count < NSD_MAX_COUNTERS, NSD_BAD_ARGUMENT,
                "too many counters: name at most %d", NSD_MAX_COUNTERS - 1);
    counter *added = &tally->counters[tally->count++];
    nsd_figure_name(&added->figure, name);
    added->own = own;
    added->recipe = known ? *known : (recipe){.scale = 1};
    if (!known && own == NSD_COUNT_KINDS)
        added->recipe.events[0] = added->figure.name;
    return NSD_OK;
}

static nsd_status add_counters(nsd_tally *tally, const char *names)
{
    NSD_TRY(add_counter(tally, "cpu_seconds"));
    for (const char *next = names; next;) {
        char name[NSD_FIGURE_NAME_BYTES];
        const size_t length = strcspn(next, ",");
        NSD_REQUIRE(length < sizeof name, NSD_BAD_ARGUMENT,
                    "the counter name '%.40s...' is too long", next);
        snprintf(name, sizeof name, "%.*s", (int)length, next);
        NSD_TRY(add_counter(tally, name));
        next = next[length] ? next + length + 1 : NULL;
    }
    return NSD_OK;
}

nsd_status nsd_tally_check_names(const char *names)
{
    nsd_tally scratch = {0};
    return add_counters(&scratch, names);
}

static void choose_event(nsd_tally *tally, unsigned slot)
{
    counter *c = &tally->counters[slot];
    for (size_t i = 0; i < NSD_COUNT_OF(c->recipe.events) && c->recipe.events[i] && !c->event; i++)
        if (nsd_events_add(&tally->events, c->recipe.events[i], slot) == NSD_OK)
            c->event = c->recipe.events[i];
        else
            nsd_figure_withhold(&c->figure, nsd_last_error());
}

nsd_status nsd_tally_create(const char *names, bool device_is_host, nsd_tally **tally)
{
    *tally = NULL;
    nsd_tally *fresh = calloc(1, sizeof *fresh);
    NSD_REQUIRE_MEMORY(fresh);
    const nsd_status status =
        add_counters(fresh, names ? names : "cycles,instructions,cache_misses");
    if (status != NSD_OK) {
        free(fresh);
        return status;
    }
    fresh->device_is_host = device_is_host;
    for (unsigned slot = 0; slot < fresh->count; slot++)
        if (slot == 0 || names || fresh->device_is_host)
            choose_event(fresh, slot);
        else
            nsd_figure_withhold(&fresh->counters[slot].figure,
                                "it would count the host's cores, where the kernels do not run");
    *tally = fresh;
    return NSD_OK;
}

static double running_total(const counter *c)
{
    if (c->own < NSD_COUNT_KINDS)
        return (double)nsd_count_total(c->own);
    return c->recipe.accounting ? c->recipe.accounting() : 0;
}

void nsd_tally_start(nsd_tally *tally)
{
    if (!tally)
        return;
    nsd_events_start(tally->events);
    for (unsigned i = 0; i < tally->count; i++)
        tally->counters[i].start = running_total(&tally->counters[i]);
}

static void take_running_total(counter *c, const char *scope)
{
    char source[NSD_FIGURE_TEXT_BYTES] = "nearside, the whole process";
    if (c->recipe.accounting)
        snprintf(source, sizeof source, "the operating system, all %s", scope);
    if (c->recipe.accounting || c->own < NSD_COUNT_KINDS)
        nsd_figure_set(&c->figure, c->recipe.scale * (running_total(c) - c->start), source);
}

static void take_event(nsd_tally *tally, unsigned slot, const char *scope)
{
    counter *c = &tally->counters[slot];
    double total;
    unsigned threads;
    if (nsd_events_read(tally->events, slot, &total, &threads) != NSD_OK) {
        if (!c->recipe.accounting)
            nsd_figure_withhold(&c->figure, nsd_last_error());
        return;
    }
    char source[NSD_FIGURE_TEXT_BYTES];
    const int length = snprintf(source, sizeof source, "PAPI %s", c->event);
    if (threads > 0)
        snprintf(source + length, sizeof source - (size_t)length, ", all %u %s", threads, scope);
    nsd_figure_set(&c->figure, c->recipe.scale * total, source);
}

void nsd_tally_stop(nsd_tally *tally)
{
    if (!tally)
        return;
    const char *scope =
        tally->device_is_host ? "threads of the process" : "host threads, not the device";
    for (unsigned i = 0; i < tally->count; i++)
        take_running_total(&tally->counters[i], scope);
    nsd_events_stop(tally->events);
    for (unsigned i = 0; i < tally->count; i++)
        if (tally->counters[i].event)
            take_event(tally, i, scope);
    nsd_events_destroy(tally->events);
    tally->events = NULL;
}

const nsd_figure *nsd_tally_figure(const nsd_tally *tally, size_t index)
{
    return tally && index < tally->count ? &tally->counters[index].figure.shown : NULL;
}

void nsd_tally_destroy(nsd_tally *tally)
{
    if (tally)
        nsd_events_destroy(tally->events);
    free(tally);
}
