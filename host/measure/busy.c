#include "host/measure/busy.h"

#include "host/runtime/system.h"

#include <stdlib.h>

static int by_start(const void *a, const void *b)
{
    const nsd_interval *first = a, *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

/* Joins the intervals that touch, and settles those that end by `horizon`. */
static void compact(nsd_busy_time *busy, int64_t horizon)
{
    if (busy->count > 1)
        qsort(busy->open, busy->count, sizeof *busy->open, by_start);
    size_t kept = 0;
    for (size_t i = 0; i < busy->count;) {
        nsd_interval joined = busy->open[i++];
        for (; i < busy->count && busy->open[i].start <= joined.end; i++)
            joined.end = busy->open[i].end > joined.end ? busy->open[i].end : joined.end;
        if (joined.end <= horizon)
            busy->settled += joined.end - joined.start;
        else
            busy->open[kept++] = joined;
    }
    busy->count = kept;
}

/* Commands arrive in the order of enqueuing, so no later one starts before `queued`. */
static bool make_room(nsd_busy_time *busy, int64_t queued)
{
    if (busy->count < busy->capacity)
        return true;
    compact(busy, queued);
    if (busy->count < busy->capacity / 2)
        return true;
    const size_t capacity = nsd_max(2 * busy->capacity, 256);
    nsd_interval *larger = realloc(busy->open, capacity * sizeof *larger);
    if (larger) {
        busy->open = larger;
        busy->capacity = capacity;
    }
    return larger != NULL;
}

void nsd_busy_add(void *busy_time, const nsd_timed_command *command)
{
    nsd_busy_time *busy = busy_time;
    if (!command->is_work)
        return;
    busy->commands++;
    if (command->timed && make_room(busy, command->queued))
        busy->open[busy->count++] = (nsd_interval){command->start, command->end};
    else
        busy->untimed++;
}

void nsd_busy_total(nsd_busy_time *busy, nsd_figure_slot *seconds)
{
    compact(busy, INT64_MAX);
    if (busy->commands == 0)
        nsd_figure_withhold(seconds, "no launch or copy went through the library");
    else if (busy->untimed > 0)
        nsd_figure_withhold(seconds, "a command has no times: it failed, or its queue lacks "
                                     "CL_QUEUE_PROFILING_ENABLE");
    else
        nsd_figure_set(seconds, 1e-9 * (double)busy->settled, "OpenCL events");
}
