#include "host/layer/svm_buffers.h"

#include "host/layer/ledger.h"
#include "host/layer/svm_commands.h"
#include "host/managed/loan.h"

#include <unistd.h>

/* The body of a read or write. The arguments after `access` are the function's own, from the one
 * after `blocking` to the host pointer. */
#define TRANSFER(function, bytes, access, ...)                                                     \
    nsd_svm_command command = NSD_SVM_COMMAND(NSD_HOST, queue, blocking, waits, list, event);      \
    host = nsd_svm_use(&command, host, bytes, access);                                             \
    if (nsd_svm_begin(&command))                                                                   \
        command.code = BELOW(function)(queue, memory, command.blocking, __VA_ARGS__,               \
                                       NSD_SVM_ORDERING(command));                                 \
    return nsd_svm_end(&command)

static cl_int read_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                          size_t bytes, void *host, cl_uint waits, const cl_event *list,
                          cl_event *event)
{
    TRANSFER(clEnqueueReadBuffer, bytes, NSD_MANAGED_READ_WRITE, offset, bytes, host);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                           size_t bytes, const void *host, cl_uint waits, const cl_event *list,
                           cl_event *event)
{
    TRANSFER(clEnqueueWriteBuffer, bytes, NSD_MANAGED_READ, offset, bytes, host);
}

static cl_int read_rectangle(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                             const size_t *origin, const size_t *host_origin, const size_t *region,
                             size_t row, size_t slice, size_t host_row, size_t host_slice,
                             void *host, cl_uint waits, const cl_event *list, cl_event *event)
{
    TRANSFER(clEnqueueReadBufferRect, NSD_SVM_REST, NSD_MANAGED_READ_WRITE, origin, host_origin,
             region, row, slice, host_row, host_slice, host);
}

static cl_int write_rectangle(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                              const size_t *origin, const size_t *host_origin, const size_t *region,
                              size_t row, size_t slice, size_t host_row, size_t host_slice,
                              const void *host, cl_uint waits, const cl_event *list,
                              cl_event *event)
{
    TRANSFER(clEnqueueWriteBufferRect, NSD_SVM_REST, NSD_MANAGED_READ, origin, host_origin, region,
             row, slice, host_row, host_slice, host);
}

static cl_int read_image(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                         const size_t *origin, const size_t *region, size_t row, size_t slice,
                         void *host, cl_uint waits, const cl_event *list, cl_event *event)
{
    TRANSFER(clEnqueueReadImage, NSD_SVM_REST, NSD_MANAGED_READ_WRITE, origin, region, row, slice,
             host);
}

static cl_int write_image(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                          const size_t *origin, const size_t *region, size_t row, size_t slice,
                          const void *host, cl_uint waits, const cl_event *list, cl_event *event)
{
    TRANSFER(clEnqueueWriteImage, NSD_SVM_REST, NSD_MANAGED_READ, origin, region, row, slice, host);
}

static void *map_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, cl_map_flags flags,
                        size_t offset, size_t bytes, cl_uint waits, const cl_event *list,
                        cl_event *event, cl_int *code)
{
    void *mapped = BELOW(clEnqueueMapBuffer)(queue, memory, blocking, flags, offset, bytes, waits,
                                             list, event, code);
    if (blocking)
        nsd_svm_synchronize();
    return mapped;
}

static void *map_image(cl_command_queue queue, cl_mem memory, cl_bool blocking, cl_map_flags flags,
                       const size_t *origin, const size_t *region, size_t *row, size_t *slice,
                       cl_uint waits, const cl_event *list, cl_event *event, cl_int *code)
{
    void *mapped = BELOW(clEnqueueMapImage)(queue, memory, blocking, flags, origin, region, row,
                                            slice, waits, list, event, code);
    if (blocking)
        nsd_svm_synchronize();
    return mapped;
}

/* Lends the host's copy to a new object that starts as a copy of it. Commands on an object that
 * used the memory itself would pass the stage by. */
static cl_int lend_contents(cl_mem_flags flags, void **host, nsd_loan *loan)
{
    nsd_svm_block *block = nsd_svm_find(*host);
    if (!block)
        return CL_SUCCESS;
    *loan->uses = (nsd_managed_use){.pointer = *host, .access = NSD_MANAGED_READ};
    *host = block->alias + ((char *)*host - block->start);
    nsd_svm_release(block);
    if (flags & CL_MEM_USE_HOST_PTR) {
        nsd_ledger_note("CL_MEM_USE_HOST_PTR was refused on emulated fine-grained SVM.");
        return CL_INVALID_HOST_PTR;
    }
    while (nsd_loan_try(loan) == NSD_OK && !loan->granted)
        usleep(100);
    return loan->granted ? CL_SUCCESS : CL_INVALID_HOST_PTR;
}

/* The body of a function that creates an object. The arguments are its own, up to `host`. */
#define CREATE(function, ...)                                                                      \
    nsd_loan loan = {NSD_HOST, &(nsd_managed_use){0}, 1, false};                                   \
    const cl_int error = lend_contents(flags, &host, &loan);                                       \
    cl_mem made = error ? nsd_layer_refuse(error, code) : BELOW(function)(__VA_ARGS__, code);      \
    nsd_loan_end(&loan);                                                                           \
    return made

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                            cl_int *code)
{
    CREATE(clCreateBuffer, context, flags, bytes, host);
}

static cl_mem create_buffer_with(cl_context context, const cl_mem_properties *properties,
                                 cl_mem_flags flags, size_t bytes, void *host, cl_int *code)
{
    CREATE(clCreateBufferWithProperties, context, properties, flags, bytes, host);
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *shape, void *host, cl_int *code)
{
    CREATE(clCreateImage, context, flags, format, shape, host);
}

static cl_mem create_image_with(cl_context context, const cl_mem_properties *properties,
                                cl_mem_flags flags, const cl_image_format *format,
                                const cl_image_desc *shape, void *host, cl_int *code)
{
    CREATE(clCreateImageWithProperties, context, properties, flags, format, shape, host);
}

static cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t row, void *host, cl_int *code)
{
    CREATE(clCreateImage2D, context, flags, format, width, height, row, host);
}

static cl_mem create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t depth, size_t row, size_t slice,
                              void *host, cl_int *code)
{
    CREATE(clCreateImage3D, context, flags, format, width, height, depth, row, slice, host);
}

void nsd_svm_stack_buffers(cl_icd_dispatch *table)
{
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueWriteBuffer = write_buffer;
    table->clEnqueueReadBufferRect = read_rectangle;
    table->clEnqueueWriteBufferRect = write_rectangle;
    table->clEnqueueReadImage = read_image;
    table->clEnqueueWriteImage = write_image;
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueMapImage = map_image;
    table->clCreateBuffer = create_buffer;
    table->clCreateBufferWithProperties = create_buffer_with;
    table->clCreateImage = create_image;
    table->clCreateImageWithProperties = create_image_with;
    table->clCreateImage2D = create_image_2d;
    table->clCreateImage3D = create_image_3d;
}
