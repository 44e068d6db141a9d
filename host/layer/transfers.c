#include "host/layer/transfers.h"

#include "host/layer/queues.h"
#include "host/layer/stage.h"
#include "host/layer/timing.h"
#include "host/runtime/counters.h"

typedef enum {
    TO_DEVICE,
    TO_HOST,
    ON_DEVICE,
    FILL,
    MAP,
    UNMAP,
    SVM_COPY,
    MIGRATE,
    KINDS
} transfer_kind;

static const char *const names[KINDS] = {"copy to device", "copy to host",  "copy on device",
                                         "fill memory",    "map memory",    "unmap memory",
                                         "copy SVM",       "migrate memory"};

static cl_icd_dispatch below;

/* A transfer that is being enqueued. The driver gets its first four members. */
typedef struct {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
    transfer_kind kind;
    size_t bytes;
    bool of_image;
    nsd_queue_record *record;
    nsd_timed_row *row; /* NULL if it cannot be measured */
    nsd_timing timing;
    cl_event own, detour; /* `event` may point to the first; the second is a marker */
} transfer;

/* Moves it to the queue for images. Markers before and after keep its place in its own. */
static void begin_detour(transfer *next)
{
    if (BELOW(clEnqueueMarkerWithWaitList)(next->queue, next->wait_count, next->wait_list,
                                           &next->detour))
        return;
    clFlush(next->queue);
    next->queue = next->record->for_images;
    next->wait_count = 1;
    next->wait_list = &next->detour;
}

static void begin(transfer *next)
{
    static _Atomic(nsd_timed_row *) rows[KINDS];
    if (!rows[next->kind])
        rows[next->kind] = nsd_timed_row_for(names[next->kind], false);
    next->record = nsd_queue_record_of(next->queue);
    next->row = next->record ? rows[next->kind] : NULL;
    if (!next->row)
        return;
    next->timing = nsd_timing_plan(next->row, next->record->device, next->bytes);
    nsd_queue_prepare(next->record, next->timing != NSD_SKIPPED, next->event);
    if (next->of_image && next->record->for_images)
        begin_detour(next);
    if (!next->event && (next->timing != NSD_SKIPPED || next->detour))
        next->event = &next->own;
}

static void announce(const transfer *sent)
{
    static const nsd_count_kind counters[] = {[TO_DEVICE] = NSD_COUNT_BYTES_TO_DEVICE,
                                              [TO_HOST] = NSD_COUNT_BYTES_TO_HOST,
                                              [ON_DEVICE] = NSD_COUNT_BYTES_ON_DEVICE,
                                              [FILL] = NSD_COUNT_BYTES_ON_DEVICE};
    if (sent->kind < NSD_COUNT_OF(counters))
        nsd_count(counters[sent->kind], sent->bytes);
    nsd_timing_announce(sent->row, sent->timing, NULL,
                        (nsd_command){.device = sent->record->device,
                                      .queue = sent->record->device->queue,
                                      .name = names[sent->kind],
                                      .bytes = sent->bytes,
                                      .event = sent->event ? *sent->event : NULL});
}

static void end(transfer *sent, bool accepted, bool blocked)
{
    if (accepted && sent->detour) {
        clFlush(sent->queue);
        BELOW(clEnqueueMarkerWithWaitList)(sent->record->device->queue, 1, sent->event, NULL);
    }
    if (accepted && sent->row)
        announce(sent);
    nsd_release_event(&sent->own);
    nsd_release_event(&sent->detour);
    if (blocked)
        nsd_timing_poll();
}

/* The parameters that every clEnqueue function ends with. */
#define EVENTS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define BEGIN(...)                                                                                 \
    transfer next = {queue, wait_count, wait_list, event, __VA_ARGS__};                            \
    begin(&next)
#define NEXT_EVENTS next.wait_count, next.wait_list, next.event

/* What is moved. */
#define BYTES(count) .bytes = (count)
#define IMAGE(image) .bytes = image_bytes(image, region), .of_image = true

/* The body of a stage's function. */
#define PASS_ON(function, kind, what, blocks, ...)                                                 \
    BEGIN(kind, what);                                                                             \
    const cl_int code = BELOW(function)(next.queue, __VA_ARGS__, NEXT_EVENTS);                     \
    end(&next, code == CL_SUCCESS, blocks);                                                        \
    return code

static size_t volume(const size_t *region)
{
    return region ? region[0] * region[1] * region[2] : 0;
}

static size_t image_bytes(cl_mem image, const size_t *region)
{
    size_t element = 0;
    BELOW(clGetImageInfo)(image, CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, NULL);
    return element * volume(region);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem from, cl_bool blocks, size_t offset,
                          size_t bytes, void *to, EVENTS)
{
    PASS_ON(clEnqueueReadBuffer, TO_HOST, BYTES(bytes), blocks, from, blocks, offset, bytes, to);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem to, cl_bool blocks, size_t offset,
                           size_t bytes, const void *from, EVENTS)
{
    PASS_ON(clEnqueueWriteBuffer, TO_DEVICE, BYTES(bytes), blocks, to, blocks, offset, bytes, from);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t bytes, EVENTS)
{
    PASS_ON(clEnqueueCopyBuffer, ON_DEVICE, BYTES(bytes), false, from, to, from_offset, to_offset,
            bytes);
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem to, const void *pattern,
                          size_t pattern_bytes, size_t offset, size_t bytes, EVENTS)
{
    PASS_ON(clEnqueueFillBuffer, FILL, BYTES(bytes), false, to, pattern, pattern_bytes, offset,
            bytes);
}

/* Where a rectangle lies on the two sides of its copy. */
#define RECTANGLES                                                                                 \
    const size_t *origin, const size_t *other_origin, const size_t *region, size_t row,            \
        size_t slice, size_t other_row, size_t other_slice
#define SAME_RECTANGLES origin, other_origin, region, row, slice, other_row, other_slice

static cl_int read_rectangle(cl_command_queue queue, cl_mem from, cl_bool blocks, RECTANGLES,
                             void *to, EVENTS)
{
    PASS_ON(clEnqueueReadBufferRect, TO_HOST, BYTES(volume(region)), blocks, from, blocks,
            SAME_RECTANGLES, to);
}

static cl_int write_rectangle(cl_command_queue queue, cl_mem to, cl_bool blocks, RECTANGLES,
                              const void *from, EVENTS)
{
    PASS_ON(clEnqueueWriteBufferRect, TO_DEVICE, BYTES(volume(region)), blocks, to, blocks,
            SAME_RECTANGLES, from);
}

static cl_int copy_rectangle(cl_command_queue queue, cl_mem from, cl_mem to, RECTANGLES, EVENTS)
{
    PASS_ON(clEnqueueCopyBufferRect, ON_DEVICE, BYTES(volume(region)), false, from, to,
            SAME_RECTANGLES);
}

static cl_int read_image(cl_command_queue queue, cl_mem from, cl_bool blocks, const size_t *origin,
                         const size_t *region, size_t row, size_t slice, void *to, EVENTS)
{
    PASS_ON(clEnqueueReadImage, TO_HOST, IMAGE(from), blocks, from, blocks, origin, region, row,
            slice, to);
}

static cl_int write_image(cl_command_queue queue, cl_mem to, cl_bool blocks, const size_t *origin,
                          const size_t *region, size_t row, size_t slice, const void *from, EVENTS)
{
    PASS_ON(clEnqueueWriteImage, TO_DEVICE, IMAGE(to), blocks, to, blocks, origin, region, row,
            slice, from);
}

static cl_int copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                         const size_t *to_origin, const size_t *region, EVENTS)
{
    PASS_ON(clEnqueueCopyImage, ON_DEVICE, IMAGE(from), false, from, to, from_origin, to_origin,
            region);
}

static cl_int copy_from_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *origin,
                              const size_t *region, size_t offset, EVENTS)
{
    PASS_ON(clEnqueueCopyImageToBuffer, ON_DEVICE, IMAGE(from), false, from, to, origin, region,
            offset);
}

static cl_int copy_to_image(cl_command_queue queue, cl_mem from, cl_mem to, size_t offset,
                            const size_t *origin, const size_t *region, EVENTS)
{
    PASS_ON(clEnqueueCopyBufferToImage, ON_DEVICE, IMAGE(to), false, from, to, offset, origin,
            region);
}

static cl_int fill_image(cl_command_queue queue, cl_mem to, const void *colour,
                         const size_t *origin, const size_t *region, EVENTS)
{
    PASS_ON(clEnqueueFillImage, FILL, IMAGE(to), false, to, colour, origin, region);
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                        size_t offset, size_t bytes, EVENTS, cl_int *code)
{
    BEGIN(MAP, BYTES(bytes));
    void *host = BELOW(clEnqueueMapBuffer)(next.queue, buffer, blocks, flags, offset, bytes,
                                           NEXT_EVENTS, code);
    end(&next, host, blocks);
    return host;
}

static void *map_image(cl_command_queue queue, cl_mem image, cl_bool blocks, cl_map_flags flags,
                       const size_t *origin, const size_t *region, size_t *row, size_t *slice,
                       EVENTS, cl_int *code)
{
    BEGIN(MAP, IMAGE(image));
    void *host = BELOW(clEnqueueMapImage)(next.queue, image, blocks, flags, origin, region, row,
                                          slice, NEXT_EVENTS, code);
    end(&next, host, blocks);
    return host;
}

static cl_int unmap(cl_command_queue queue, cl_mem memory, void *host, EVENTS)
{
    PASS_ON(clEnqueueUnmapMemObject, UNMAP, BYTES(0), false, memory, host);
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                      cl_mem_migration_flags flags, EVENTS)
{
    PASS_ON(clEnqueueMigrateMemObjects, MIGRATE, BYTES(0), false, count, objects, flags);
}

static cl_int copy_svm(cl_command_queue queue, cl_bool blocks, void *to, const void *from,
                       size_t bytes, EVENTS)
{
    PASS_ON(clEnqueueSVMMemcpy, SVM_COPY, BYTES(bytes), blocks, blocks, to, from, bytes);
}

static cl_int fill_svm(cl_command_queue queue, void *to, const void *pattern, size_t pattern_bytes,
                       size_t bytes, EVENTS)
{
    PASS_ON(clEnqueueSVMMemFill, FILL, BYTES(bytes), false, to, pattern, pattern_bytes, bytes);
}

static cl_int map_svm(cl_command_queue queue, cl_bool blocks, cl_map_flags flags, void *pointer,
                      size_t bytes, EVENTS)
{
    PASS_ON(clEnqueueSVMMap, MAP, BYTES(bytes), blocks, blocks, flags, pointer, bytes);
}

static cl_int unmap_svm(cl_command_queue queue, void *pointer, EVENTS)
{
    PASS_ON(clEnqueueSVMUnmap, UNMAP, BYTES(0), false, pointer);
}

void nsd_layer_stack_transfers(cl_icd_dispatch *table)
{
    below = *table;
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueWriteBuffer = write_buffer;
    table->clEnqueueCopyBuffer = copy_buffer;
    table->clEnqueueFillBuffer = fill_buffer;
    table->clEnqueueReadBufferRect = read_rectangle;
    table->clEnqueueWriteBufferRect = write_rectangle;
    table->clEnqueueCopyBufferRect = copy_rectangle;
    table->clEnqueueReadImage = read_image;
    table->clEnqueueWriteImage = write_image;
    table->clEnqueueCopyImage = copy_image;
    table->clEnqueueCopyImageToBuffer = copy_from_image;
    table->clEnqueueCopyBufferToImage = copy_to_image;
    table->clEnqueueFillImage = fill_image;
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueMapImage = map_image;
    table->clEnqueueUnmapMemObject = unmap;
    table->clEnqueueMigrateMemObjects = migrate;
    table->clEnqueueSVMMemcpy = copy_svm;
    table->clEnqueueSVMMemFill = fill_svm;
    table->clEnqueueSVMMap = map_svm;
    table->clEnqueueSVMUnmap = unmap_svm;
}
