#include "host/measure/trace.h"

#include "host/measure/listener.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/files.h"
#include "host/runtime/system.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_TRACKS = 512
};

/* Times are nanoseconds on the host's clock. */
typedef struct {
    nsd_label name;
    uintptr_t owner; /* tells tracks of one name apart: the thread, queue or whole device */
    bool has_offset;
    int64_t offset; /* of the host's clock from the device's */
    int64_t last_seen, last_end;
    int64_t last_device_end; /* on the device's clock */
} track;

typedef struct {
    char name[NSD_SPAN_NAME_BYTES];
    int64_t start, end;
    size_t bytes;
    const track *track; /* NULL for a point of a total, whose value is in `bytes` */
} recorded_span;

typedef struct {
    double start;
    nsd_listener *listener;
    size_t track_count, span_count;
    uint64_t left_out;
    track tracks[MAX_TRACKS];
    recorded_span spans[NSD_TRACE_MAX_SPANS];
} recording;

/* The lock guards what `current` points to. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(recording *) current;

static track *find_track(recording *trace, const char *name, uintptr_t owner)
{
    nsd_label label;
    snprintf(label.chars, sizeof label.chars, "%s", name);
    track *found = trace->tracks;
    for (; found < trace->tracks + trace->track_count; found++)
        if (found->owner == owner && strcmp(found->name.chars, label.chars) == 0)
            return found;
    if (trace->track_count == MAX_TRACKS)
        return NULL;
    trace->track_count++;
    *found = (track){.name = label, .owner = owner};
    return found;
}

static void record(recording *trace, const track *on, const char *name, int64_t start, int64_t end,
                   size_t bytes)
{
    if (!on || trace->span_count == NSD_TRACE_MAX_SPANS) {
        trace->left_out++;
        return;
    }
    recorded_span *span = &trace->spans[trace->span_count++];
    *span = (recorded_span){.start = start, .end = end, .bytes = bytes, .track = on};
    snprintf(span->name, sizeof span->name, "%s", name);
}

static track *queue_track(recording *trace, const nsd_timed_command *command)
{
    nsd_device *device = command->device;
    if (command->queue == device->queue)
        return find_track(trace, device->label.chars, (uintptr_t)nsd_device_root(device)->id);
    char name[sizeof device->label.chars];
    snprintf(name, sizeof name, "%.50s side queue", device->label.chars);
    return find_track(trace, name, (uintptr_t)command->queue);
}

/* The host sees a command a little after the device's clock has stamped it as queued, so the least
 * difference is the best offset. It may creep upwards, as the two clocks drift. */
static int64_t start_on_host_clock(track *queue, const nsd_timed_command *command)
{
    const int64_t max_drift = (command->seen - queue->last_seen) / 10000;
    const int64_t difference = command->seen - command->queued;
    const bool better = !queue->has_offset || difference < queue->offset + max_drift;
    queue->offset = better ? difference : queue->offset + max_drift;
    queue->has_offset = true;
    queue->last_seen = command->seen;
    /* A better offset must not make commands overlap that did not. */
    const bool overlapped = command->start < queue->last_device_end;
    queue->last_device_end = command->end;
    const int64_t start = command->start + queue->offset;
    return overlapped || start > queue->last_end ? start : queue->last_end;
}

static void record_command(void *trace, const nsd_timed_command *command)
{
    /* A driver need not time a marker, and the trace lacks nothing without it. */
    if (!command->is_work && !(command->timed && command->start > 0))
        return;
    pthread_mutex_lock(&lock);
    track *queue = command->timed ? queue_track(trace, command) : NULL;
    const int64_t start = queue ? start_on_host_clock(queue, command) : 0;
    const int64_t end = start + (command->end - command->start);
    if (queue)
        queue->last_end = end;
    record(trace, queue, command->name, start, end, command->bytes);
    pthread_mutex_unlock(&lock);
}

nsd_span nsd_span_begin(const char *service, const char *name)
{
    if (!atomic_load_explicit(&current, memory_order_relaxed))
        return (nsd_span){0};
    return (nsd_span){service, name, nsd_now()};
}

void nsd_span_end(nsd_span span)
{
    if (!span.service)
        return;
    const double end = nsd_now();
    pthread_mutex_lock(&lock);
    recording *trace = atomic_load(&current);
    if (trace)
        record(trace, find_track(trace, span.service, (uintptr_t)pthread_self()), span.name,
               (int64_t)(1e9 * span.start), (int64_t)(1e9 * end), 0);
    pthread_mutex_unlock(&lock);
}

void nsd_trace_total(nsd_count_kind kind)
{
    if (!atomic_load_explicit(&current, memory_order_relaxed))
        return;
    recorded_span point = {.start = (int64_t)(1e9 * nsd_now()), .bytes = nsd_count_total(kind)};
    snprintf(point.name, sizeof point.name, "%s", nsd_count_name(kind));
    pthread_mutex_lock(&lock);
    recording *trace = atomic_load(&current);
    if (trace && trace->span_count < NSD_TRACE_MAX_SPANS)
        trace->spans[trace->span_count++] = point;
    else if (trace)
        trace->left_out++;
    pthread_mutex_unlock(&lock);
}

nsd_status nsd_trace_begin(void)
{
    recording *trace = calloc(1, sizeof *trace), *none = NULL;
    NSD_REQUIRE_MEMORY(trace);
    trace->start = nsd_now();
    nsd_status status = nsd_listener_start(NULL, record_command, trace, &trace->listener);
    if (status == NSD_OK && !atomic_compare_exchange_strong(&current, &none, trace))
        status = NSD_FAIL(NSD_BAD_ARGUMENT, "a trace is already being recorded");
    if (status != NSD_OK) {
        nsd_listener_stop(trace->listener);
        free(trace);
    }
    return status;
}

static nsd_status stop_recording(recording **trace)
{
    pthread_mutex_lock(&lock);
    *trace = atomic_exchange(&current, NULL);
    pthread_mutex_unlock(&lock);
    NSD_REQUIRE(*trace, NSD_BAD_ARGUMENT, "no trace is being recorded");
    nsd_listener_stop((*trace)->listener);
    return NSD_OK;
}

/* Replaces the characters that a JSON string would need escaped. */
static nsd_label json_safe(const char *name)
{
    nsd_label label;
    snprintf(label.chars, sizeof label.chars, "%.63s", name);
    for (char *c = label.chars; *c; c++)
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            *c = '?';
    return label;
}

/* Formats through integers, since the application's locale may write a decimal comma. */
static nsd_label microseconds(int64_t nanoseconds)
{
    nsd_label label;
    const int64_t length = nanoseconds > 0 ? nanoseconds : 0;
    snprintf(label.chars, sizeof label.chars, "%" PRId64 ".%03" PRId64, length / 1000,
             length % 1000);
    return label;
}

static void describe_tracks(const recording *trace, unsigned rank, nsd_text *part)
{
    nsd_text_printf(part,
                    "%s\n{\"ph\":\"M\",\"pid\":%u,\"tid\":0,\"name\":\"process_name\","
                    "\"args\":{\"name\":\"rank %u\",\"left_out\":%" PRIu64 "}}",
                    rank ? "," : "", rank + 1, rank, trace->left_out);
    for (size_t i = 0; i < trace->track_count; i++)
        nsd_text_printf(part,
                        ",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%zu,\"name\":\"thread_name\","
                        "\"args\":{\"name\":\"%s\"}}",
                        rank + 1, i + 1, json_safe(trace->tracks[i].name.chars).chars);
}

static void describe_total(const recorded_span *point, unsigned rank, double origin, nsd_text *part)
{
    nsd_text_printf(
        part, ",\n{\"ph\":\"C\",\"pid\":%u,\"name\":\"%s\",\"ts\":%s,\"args\":{\"total\":%zu}}",
        rank + 1, point->name, microseconds(point->start - (int64_t)(1e9 * origin)).chars,
        point->bytes);
}

static void describe(const recording *trace, unsigned rank, double origin, nsd_text *part)
{
    describe_tracks(trace, rank, part);
    for (const recorded_span *span = trace->spans; span < trace->spans + trace->span_count;
         span++) {
        if (!span->track) {
            describe_total(span, rank, origin, part);
            continue;
        }
        nsd_text_printf(
            part, ",\n{\"ph\":\"X\",\"pid\":%u,\"tid\":%td,\"name\":\"%s\",\"ts\":%s,\"dur\":%s",
            rank + 1, span->track - trace->tracks + 1, json_safe(span->name).chars,
            microseconds(span->start - (int64_t)(1e9 * origin)).chars,
            microseconds(span->end - span->start).chars);
        if (span->bytes)
            nsd_text_printf(part, ",\"args\":{\"bytes\":%zu}", span->bytes);
        nsd_text_append(part, "}", 1);
    }
}

nsd_status nsd_trace_end_part(unsigned rank, double origin, nsd_text *part, uint64_t *left_out)
{
    recording *trace;
    NSD_TRY(stop_recording(&trace));
    describe(trace, rank, origin, part);
    *left_out = trace->left_out;
    free(trace);
    NSD_REQUIRE_MEMORY(!part->failed);
    return NSD_OK;
}

static nsd_status write_whole(const recording *trace, const char *path, nsd_text *text)
{
    nsd_text_printf(text, NSD_TRACE_HEAD);
    describe(trace, 0, trace->start, text);
    nsd_text_printf(text, NSD_TRACE_TAIL);
    NSD_REQUIRE_MEMORY(!text->failed);
    return nsd_write_file(path, text->chars, text->length);
}

nsd_status nsd_trace_end(const char *path)
{
    recording *trace;
    NSD_TRY(stop_recording(&trace));
    nsd_text text = {0};
    const nsd_status status = path ? write_whole(trace, path, &text) : NSD_OK;
    free(text.chars);
    free(trace);
    return status;
}
