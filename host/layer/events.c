#include "host/layer/events.h"

#include "host/layer/handles.h"
#include "host/layer/stage.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    nsd_handle_record record;
    cl_event first;
} span;

static cl_icd_dispatch below;
static nsd_handles spans = NSD_HANDLES_INIT;
static atomic_bool has_spans;
static atomic_long open_user_events;

void nsd_events_span(cl_event first, cl_event last)
{
    span *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return;
    fresh->first = first;
    has_spans = true;
    if (nsd_handles_add(&spans, last, fresh) == fresh)
        clRetainEvent(first);
    else
        free(fresh);
}

static cl_int retain_event(cl_event event)
{
    if (has_spans)
        nsd_handles_retain(&spans, event);
    return BELOW(clRetainEvent)(event);
}

static cl_int release_event(cl_event event)
{
    span *ended = has_spans ? nsd_handles_release(&spans, event) : NULL;
    if (ended)
        clReleaseEvent(ended->first);
    free(ended);
    return BELOW(clReleaseEvent)(event);
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info key, size_t room, void *value,
                                 size_t *needed)
{
    const cl_int code = BELOW(clGetEventProfilingInfo)(event, key, room, value, needed);
    const bool is_early = key != CL_PROFILING_COMMAND_END && key != CL_PROFILING_COMMAND_COMPLETE;
    const span *whole = has_spans && is_early && !code ? nsd_handles_find(&spans, event) : NULL;
    return whole ? BELOW(clGetEventProfilingInfo)(whole->first, key, room, value, needed) : code;
}

bool nsd_user_events_are_open(void)
{
    return open_user_events > 0;
}

static cl_event create_user_event(cl_context context, cl_int *code)
{
    cl_event event = BELOW(clCreateUserEvent)(context, code);
    open_user_events += event != NULL;
    return event;
}

static cl_int set_user_event(cl_event event, cl_int state)
{
    const cl_int code = BELOW(clSetUserEventStatus)(event, state);
    open_user_events -= code == CL_SUCCESS && state == CL_COMPLETE;
    return code;
}

void nsd_layer_stack_events(cl_icd_dispatch *table)
{
    below = *table;
    table->clRetainEvent = retain_event;
    table->clReleaseEvent = release_event;
    table->clGetEventProfilingInfo = get_profiling_info;
    table->clCreateUserEvent = create_user_event;
    table->clSetUserEventStatus = set_user_event;
}
