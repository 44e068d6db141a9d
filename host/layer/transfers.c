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

static void announce(const nsd_queue_record *queue, transfer_kind kind, size_t bytes,
                     cl_event event)
{
    static _Atomic(nsd_ledger_row *) rows[KINDS];
    if (!rows[kind])
        rows[kind] = nsd_ledger_row_for(names[kind], false);
    if (kind <= FILL)
        nsd_count(kind == TO_DEVICE ? NSD_COUNT_BYTES_TO_DEVICE
                  : kind == TO_HOST ? NSD_COUNT_BYTES_TO_HOST
                                    : NSD_COUNT_BYTES_ON_DEVICE,
                  bytes);
    nsd_announce_command(&(nsd_command){.device = queue->device,
                                        .queue = queue->device->queue,
                                        .name = names[kind],
                                        .bytes = bytes,
                                        .is_work = true,
                                        .event = event,
                                        .tag = rows[kind]});
}

/* Ends a transfer that was enqueued with the event `own`. */
static void measure(cl_command_queue queue, transfer_kind kind, size_t bytes, bool blocked,
                    cl_event own, cl_event *event)
{
    const nsd_queue_record *record = nsd_queue_record_of(queue);
    if (record && own)
        announce(record, kind, bytes, own);
    if (event)
        *event = own;
    else
        nsd_release_event(&own);
    if (blocked)
        nsd_timing_poll();
}

/* The parameters that every clEnqueue function ends with. */
#define EVENTS cl_uint wait_count, const cl_event *wait_list, cl_event *event

/* The body of a stage's function. The sizes are read only once the driver has accepted them. */
#define PASS_ON(function, kind, bytes, blocks, ...)                                                \
    cl_event own = NULL;                                                                           \
    const cl_int code = BELOW(function)(queue, __VA_ARGS__, wait_count, wait_list, &own);          \
    if (code == CL_SUCCESS)                                                                        \
        measure(queue, kind, bytes, blocks, own, event);                                           \
    return code

static size_t volume(const size_t *region)
{
    return region[0] * region[1] * region[2];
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
    PASS_ON(clEnqueueReadBuffer, TO_HOST, bytes, blocks, from, blocks, offset, bytes, to);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem to, cl_bool blocks, size_t offset,
                           size_t bytes, const void *from, EVENTS)
{
    PASS_ON(clEnqueueWriteBuffer, TO_DEVICE, bytes, blocks, to, blocks, offset, bytes, from);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t bytes, EVENTS)
{
    PASS_ON(clEnqueueCopyBuffer, ON_DEVICE, bytes, false, from, to, from_offset, to_offset, bytes);
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem to, const void *pattern,
                          size_t pattern_bytes, size_t offset, size_t bytes, EVENTS)
{
    PASS_ON(clEnqueueFillBuffer, FILL, bytes, false, to, pattern, pattern_bytes, offset, bytes);
}

/* Where a rectangle lies on the two sides of its copy. */
#define RECTANGLES                                                                                 \
    const size_t *origin, const size_t *other_origin, const size_t *region, size_t row,            \
        size_t slice, size_t other_row, size_t other_slice
#define SAME_RECTANGLES origin, other_origin, region, row, slice, other_row, other_slice

static cl_int read_rectangle(cl_command_queue queue, cl_mem from, cl_bool blocks, RECTANGLES,
                             void *to, EVENTS)
{
    PASS_ON(clEnqueueReadBufferRect, TO_HOST, volume(region), blocks, from, blocks, SAME_RECTANGLES,
            to);
}

static cl_int write_rectangle(cl_command_queue queue, cl_mem to, cl_bool blocks, RECTANGLES,
                              const void *from, EVENTS)
{
    PASS_ON(clEnqueueWriteBufferRect, TO_DEVICE, volume(region), blocks, to, blocks,
            SAME_RECTANGLES, from);
}

static cl_int copy_rectangle(cl_command_queue queue, cl_mem from, cl_mem to, RECTANGLES, EVENTS)
{
    PASS_ON(clEnqueueCopyBufferRect, ON_DEVICE, volume(region), false, from, to, SAME_RECTANGLES);
}

static cl_int read_image(cl_command_queue queue, cl_mem from, cl_bool blocks, const size_t *origin,
                         const size_t *region, size_t row, size_t slice, void *to, EVENTS)
{
    PASS_ON(clEnqueueReadImage, TO_HOST, image_bytes(from, region), blocks, from, blocks, origin,
            region, row, slice, to);
}

static cl_int write_image(cl_command_queue queue, cl_mem to, cl_bool blocks, const size_t *origin,
                          const size_t *region, size_t row, size_t slice, const void *from, EVENTS)
{
    PASS_ON(clEnqueueWriteImage, TO_DEVICE, image_bytes(to, region), blocks, to, blocks, origin,
            region, row, slice, from);
}

static cl_int copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                         const size_t *to_origin, const size_t *region, EVENTS)
{
    PASS_ON(clEnqueueCopyImage, ON_DEVICE, image_bytes(from, region), false, from, to, from_origin,
            to_origin, region);
}

static cl_int copy_from_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *origin,
                              const size_t *region, size_t offset, EVENTS)
{
    PASS_ON(clEnqueueCopyImageToBuffer, ON_DEVICE, image_bytes(from, region), false, from, to,
            origin, region, offset);
}

static cl_int copy_to_image(cl_command_queue queue, cl_mem from, cl_mem to, size_t offset,
                            const size_t *origin, const size_t *region, EVENTS)
{
    PASS_ON(clEnqueueCopyBufferToImage, ON_DEVICE, image_bytes(to, region), false, from, to, offset,
            origin, region);
}

static cl_int fill_image(cl_command_queue queue, cl_mem to, const void *colour,
                         const size_t *origin, const size_t *region, EVENTS)
{
    PASS_ON(clEnqueueFillImage, FILL, image_bytes(to, region), false, to, colour, origin, region);
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                        size_t offset, size_t bytes, EVENTS, cl_int *code)
{
    cl_event own = NULL;
    void *host = BELOW(clEnqueueMapBuffer)(queue, buffer, blocks, flags, offset, bytes, wait_count,
                                           wait_list, &own, code);
    if (host)
        measure(queue, MAP, bytes, blocks, own, event);
    return host;
}

static void *map_image(cl_command_queue queue, cl_mem image, cl_bool blocks, cl_map_flags flags,
                       const size_t *origin, const size_t *region, size_t *row, size_t *slice,
                       EVENTS, cl_int *code)
{
    cl_event own = NULL;
    void *host = BELOW(clEnqueueMapImage)(queue, image, blocks, flags, origin, region, row, slice,
                                          wait_count, wait_list, &own, code);
    if (host)
        measure(queue, MAP, image_bytes(image, region), blocks, own, event);
    return host;
}

static cl_int unmap(cl_command_queue queue, cl_mem memory, void *host, EVENTS)
{
    PASS_ON(clEnqueueUnmapMemObject, UNMAP, 0, false, memory, host);
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                      cl_mem_migration_flags flags, EVENTS)
{
    PASS_ON(clEnqueueMigrateMemObjects, MIGRATE, 0, false, count, objects, flags);
}

static cl_int copy_svm(cl_command_queue queue, cl_bool blocks, void *to, const void *from,
                       size_t bytes, EVENTS)
{
    PASS_ON(clEnqueueSVMMemcpy, SVM_COPY, bytes, blocks, blocks, to, from, bytes);
}

static cl_int fill_svm(cl_command_queue queue, void *to, const void *pattern, size_t pattern_bytes,
                       size_t bytes, EVENTS)
{
    PASS_ON(clEnqueueSVMMemFill, FILL, bytes, false, to, pattern, pattern_bytes, bytes);
}

static cl_int map_svm(cl_command_queue queue, cl_bool blocks, cl_map_flags flags, void *pointer,
                      size_t bytes, EVENTS)
{
    PASS_ON(clEnqueueSVMMap, MAP, bytes, blocks, blocks, flags, pointer, bytes);
}

static cl_int unmap_svm(cl_command_queue queue, void *pointer, EVENTS)
{
    PASS_ON(clEnqueueSVMUnmap, UNMAP, 0, false, pointer);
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
