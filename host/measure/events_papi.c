/* A CPU device's workers exist before any region does, so they cannot inherit a counter. The CPU's
 * events therefore get one event set for each thread, attached to it. Other components get one. */
#include "host/measure/events.h"

#include "host/runtime/error.h"

#include <dirent.h>
#include <papi.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CPU_COMPONENT = 0
};

typedef struct event_set {
    int handle, component;
    int failure; /* of starting or stopping */
    bool running;
    long long values[NSD_MAX_EVENTS];
    struct event_set *next;
} event_set;

struct nsd_events {
    event_set *sets;
    struct {
        int component, position;
        bool is_real;
    } slots[NSD_MAX_EVENTS];
};

/* PAPI's tables of names are not safe between threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const char *explain(int code)
{
    const char *text = PAPI_strerror(code);
    return text ? text : "unknown error";
}

static unsigned long thread_identity(void)
{
    return (unsigned long)pthread_self();
}

/* Initialises PAPI. Steps that the application or an earlier call has taken are skipped. */
static nsd_status join_papi(void)
{
    const int version = (int)PAPI_VER_CURRENT;
    int code = PAPI_is_initialized() ? version : PAPI_library_init(version);
    if (code == version)
        code = PAPI_thread_init(thread_identity);
    if (code == PAPI_OK)
        code = PAPI_register_thread();
    NSD_REQUIRE(code == PAPI_OK, NSD_UNSUPPORTED, "PAPI does not start: %s", explain(code));
    return NSD_OK;
}

static nsd_status require_cpu_component(void)
{
    const PAPI_component_info_t *cpu = PAPI_get_component_info(CPU_COMPONENT);
    NSD_REQUIRE(cpu && !cpu->disabled, NSD_UNSUPPORTED, "PAPI has no CPU events here: %.150s",
                cpu ? cpu->disabled_reason : "it was built without them");
    return NSD_OK;
}

static nsd_status look_up(const char *name, int *event)
{
    NSD_TRY(join_papi());
    if (PAPI_event_name_to_code(name, event) == PAPI_OK)
        return NSD_OK;
    /* Presets have names everywhere, native events only while their component works. */
    if (strncmp(name, "PAPI_", 5) != 0)
        NSD_TRY(require_cpu_component());
    return NSD_FAIL(NSD_BAD_ARGUMENT, "PAPI has no event %s", name);
}

nsd_status nsd_events_recognise(const char *name)
{
    int event;
    pthread_mutex_lock(&lock);
    const nsd_status status = look_up(name, &event);
    pthread_mutex_unlock(&lock);
    return status;
}

static void drop_first_set(nsd_events *events)
{
    event_set *set = events->sets;
    events->sets = set->next;
    if (set->running)
        PAPI_stop(set->handle, set->values);
    PAPI_cleanup_eventset(set->handle);
    PAPI_destroy_eventset(&set->handle);
    free(set);
}

/* Adds an event set. Unless `thread` is 0, it is attached to that thread and inherited by the
 * threads that it starts. */
static int push_set(nsd_events *events, int component, pid_t thread)
{
    event_set *set = malloc(sizeof *set);
    if (!set)
        return PAPI_ENOMEM;
    *set = (event_set){.handle = PAPI_NULL, .component = component, .next = events->sets};
    events->sets = set;
    int code = PAPI_create_eventset(&set->handle);
    if (code == PAPI_OK)
        code = PAPI_assign_eventset_component(set->handle, component);
    if (code == PAPI_OK && thread)
        code = PAPI_attach(set->handle, (unsigned long)thread);
    PAPI_option_t option = {.inherit = {.eventset = set->handle, .inherit = PAPI_INHERIT_ALL}};
    if (code == PAPI_OK && thread)
        code = PAPI_set_opt(PAPI_INHERIT, &option);
    if (code != PAPI_OK)
        drop_first_set(events);
    return code;
}

static nsd_status attach_to_threads(nsd_events *events)
{
    NSD_TRY(require_cpu_component());
    DIR *threads = opendir("/proc/self/task");
    NSD_REQUIRE(threads, NSD_UNSUPPORTED, "cannot list the threads in /proc/self/task");
    const event_set *others = events->sets;
    int code = PAPI_OK;
    for (const struct dirent *entry; code == PAPI_OK && (entry = readdir(threads));) {
        const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        code = thread > 0 ? push_set(events, CPU_COMPONENT, thread) : PAPI_OK;
        if (code != PAPI_OK && tgkill(getpid(), thread, 0) != 0)
            code = PAPI_OK; /* it ended meanwhile */
    }
    closedir(threads);
    while (code != PAPI_OK && events->sets != others)
        drop_first_set(events);
    NSD_REQUIRE(code == PAPI_OK, NSD_UNSUPPORTED,
                "PAPI cannot attach to threads (%s): the machine has no hardware counters, or "
                "perf_event_paranoid forbids them",
                explain(code));
    return NSD_OK;
}

/* The first set of `component` from `set` on. */
static event_set *next_of(event_set *set, int component)
{
    while (set && set->component != component)
        set = set->next;
    return set;
}

static nsd_status provide_sets(nsd_events *events, int component)
{
    if (next_of(events->sets, component))
        return NSD_OK;
    if (component == CPU_COMPONENT)
        return attach_to_threads(events);
    const int code = push_set(events, component, 0);
    NSD_REQUIRE(code == PAPI_OK, NSD_UNSUPPORTED, "PAPI cannot make an event set: %s",
                explain(code));
    return NSD_OK;
}

static int add_to_all_or_none(event_set *first, int event)
{
    const int component = first->component;
    for (event_set *set = first; set; set = next_of(set->next, component)) {
        const int code = PAPI_add_event(set->handle, event);
        if (code == PAPI_OK)
            continue;
        for (; first != set; first = next_of(first->next, component))
            PAPI_remove_event(first->handle, event);
        return code;
    }
    return PAPI_OK;
}

/* Two names may mean one event, which a set holds once. */
static int position_in(const event_set *set, int event)
{
    int held[NSD_MAX_EVENTS], count = NSD_MAX_EVENTS, position = 0;
    if (PAPI_list_events(set->handle, held, &count) != PAPI_OK)
        count = 0;
    while (position < count && held[position] != event)
        position++;
    return position;
}

static nsd_status add_event(nsd_events *events, const char *name, unsigned slot)
{
    int event;
    if (look_up(name, &event) != NSD_OK)
        return NSD_UNSUPPORTED;
    const int component = IS_PRESET(event) ? CPU_COMPONENT : PAPI_get_event_component(event);
    NSD_TRY(provide_sets(events, component));
    event_set *first = next_of(events->sets, component);
    NSD_REQUIRE(first, NSD_UNSUPPORTED, "/proc/self/task lists no thread of this process");
    const int position = position_in(first, event);
    const bool held = position < PAPI_num_events(first->handle);
    const int code = held ? PAPI_OK : add_to_all_or_none(first, event);
    NSD_REQUIRE(code == PAPI_OK, NSD_UNSUPPORTED, "PAPI cannot count %s here: %s", name,
                explain(code));

    PAPI_event_info_t info;
    events->slots[slot].component = component;
    events->slots[slot].position = position;
    events->slots[slot].is_real =
        PAPI_get_event_info(event, &info) == PAPI_OK && info.data_type == PAPI_DATATYPE_FP64;
    return NSD_OK;
}

nsd_status nsd_events_add(nsd_events **events, const char *name, unsigned slot)
{
    if (!*events)
        *events = calloc(1, sizeof **events);
    NSD_REQUIRE(*events, NSD_UNSUPPORTED, "out of host memory");
    pthread_mutex_lock(&lock);
    const nsd_status status = add_event(*events, name, slot);
    pthread_mutex_unlock(&lock);
    return status;
}

/* Registers the calling thread, since the handle may have moved to one that PAPI does not know. */
static bool enter(const nsd_events *events)
{
    if (!events || !events->sets)
        return false;
    pthread_mutex_lock(&lock);
    PAPI_register_thread();
    return true;
}

void nsd_events_start(nsd_events *events)
{
    if (!enter(events))
        return;
    for (event_set *set = events->sets; set; set = set->next) {
        set->failure = PAPI_start(set->handle);
        set->running = set->failure == PAPI_OK;
    }
    pthread_mutex_unlock(&lock);
}

void nsd_events_stop(nsd_events *events)
{
    if (!enter(events))
        return;
    for (event_set *set = events->sets; set; set = set->next) {
        if (set->running)
            set->failure = PAPI_stop(set->handle, set->values);
        set->running &= set->failure != PAPI_OK;
    }
    pthread_mutex_unlock(&lock);
}

nsd_status nsd_events_read(const nsd_events *events, unsigned slot, double *total,
                           unsigned *threads)
{
    const int component = events->slots[slot].component;
    *total = 0;
    *threads = 0;
    for (const event_set *set = next_of(events->sets, component); set;
         set = next_of(set->next, component)) {
        NSD_REQUIRE(set->failure != PAPI_EISRUN, NSD_UNSUPPORTED,
                    "PAPI was already counting, for another region or for the application");
        NSD_REQUIRE(set->failure == PAPI_OK, NSD_UNSUPPORTED, "PAPI could not count: %s",
                    explain(set->failure));
        const long long *value = &set->values[events->slots[slot].position];
        NSD_REQUIRE(*value != -1, NSD_UNSUPPORTED,
                    "PAPI got no value: nothing publishes the event");
        double real;
        memcpy(&real, value, sizeof real);
        *total += events->slots[slot].is_real ? real : (double)*value;
        *threads += component == CPU_COMPONENT;
    }
    return NSD_OK;
}

void nsd_events_destroy(nsd_events *events)
{
    if (enter(events)) {
        while (events->sets)
            drop_first_set(events);
        pthread_mutex_unlock(&lock);
    }
    free(events);
}
