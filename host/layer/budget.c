#include "host/layer/budget.h"

#include "host/layer/contexts.h"
#include "host/layer/parts.h"
#include "host/layer/settings.h"
#include "host/layer/stage.h"
#include "host/layer/timing.h"

#include <stdlib.h>
#include <unistd.h>

/* What one allocation took, and from where. */
typedef struct {
    nsd_handle_record record; /* of SVM */
    _Atomic uint64_t *allocated;
    uint64_t bytes;
} charge;

typedef void(CL_CALLBACK *free_callback)(cl_command_queue, cl_uint, void *[], void *);

static cl_icd_dispatch below;
static nsd_handles svm_charges = NSD_HANDLES_INIT;

/* The part that --partition gave the program, of which `shown` is all or some. */
static nsd_part *granted_part(cl_device_id shown)
{
    const nsd_part *invented;
    while ((invented = nsd_part_if_invented(shown)))
        shown = invented->parent->shown;
    for (cl_device_id above = shown; above;) {
        shown = above;
        if (clGetDeviceInfo(shown, CL_DEVICE_PARENT_DEVICE, sizeof above, &above, NULL))
            break;
    }
    return nsd_part_of(shown);
}

uint64_t nsd_layer_budget_of(cl_device_id shown)
{
    const nsd_layer_settings *settings = nsd_layer_settings_get();
    const nsd_part *part = !settings->memory && settings->parts ? granted_part(shown) : NULL;
    return part ? part->model->info.memory_bytes : settings->memory;
}

static bool try_to_take(const charge *wanted, uint64_t budget)
{
    uint64_t before = *wanted->allocated;
    while (wanted->bytes <= budget - before)
        if (atomic_compare_exchange_weak(wanted->allocated, &before, before + wanted->bytes))
            return true;
    return false;
}

/* Takes `bytes` from the budget of `context`. A driver may free a released object a little later,
 * so a refusal comes only after a short wait. */
static cl_int take(cl_context context, uint64_t bytes, charge **taken)
{
    static _Atomic uint64_t allocated_by_process;
    const int max_waits = 50;
    *taken = NULL;
    cl_device_id shown = nsd_layer_first_device(context);
    const uint64_t budget = shown ? nsd_layer_budget_of(shown) : 0;
    if (!budget)
        return CL_SUCCESS;
    const charge wanted = {.allocated = nsd_layer_settings_get()->memory
                                            ? &allocated_by_process
                                            : &granted_part(shown)->allocated,
                           .bytes = bytes};
    for (int waits = 0; !try_to_take(&wanted, budget); waits++) {
        if (bytes > budget || waits == max_waits) {
            nsd_ledger_note("An allocation of %s was refused: the budget is %s.",
                            nsd_bytes_label(bytes).chars, nsd_bytes_label(budget).chars);
            return bytes > budget ? CL_INVALID_BUFFER_SIZE : CL_MEM_OBJECT_ALLOCATION_FAILURE;
        }
        nsd_timing_poll();
        usleep(1000);
    }
    if ((*taken = malloc(sizeof **taken)))
        **taken = wanted;
    else
        *wanted.allocated -= bytes;
    return *taken ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

static void CL_CALLBACK refund(cl_mem memory, void *taken)
{
    (void)memory;
    charge *own = taken;
    if (own)
        *own->allocated -= own->bytes;
    free(own);
}

static cl_mem keep_charged(cl_mem memory, charge *taken)
{
    if (taken && (!memory || clSetMemObjectDestructorCallback(memory, refund, taken)))
        refund(NULL, taken);
    return memory;
}

cl_mem nsd_layer_admit(cl_mem memory, cl_int *code)
{
    cl_mem owner = NULL;
    cl_context context = NULL;
    size_t bytes = 0;
    if (!memory || !below.clGetMemObjectInfo)
        return memory;
    BELOW(clGetMemObjectInfo)(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof owner, &owner, NULL);
    BELOW(clGetMemObjectInfo)(memory, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    BELOW(clGetMemObjectInfo)(memory, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    charge *taken;
    if (take(context, owner ? 0 : bytes, &taken) == CL_SUCCESS)
        return keep_charged(memory, taken);
    clReleaseMemObject(memory);
    return nsd_layer_refuse(CL_MEM_OBJECT_ALLOCATION_FAILURE, code);
}

/* A buffer over SVM has no memory of its own. */
static size_t own_bytes(cl_mem_flags flags, size_t bytes, const void *host)
{
    return flags & CL_MEM_USE_HOST_PTR && nsd_handles_find(&svm_charges, host) ? 0 : bytes;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                            cl_int *code)
{
    charge *taken;
    const cl_int refusal = take(context, own_bytes(flags, bytes, host), &taken);
    if (refusal)
        return nsd_layer_refuse(refusal, code);
    return keep_charged(BELOW(clCreateBuffer)(context, flags, bytes, host, code), taken);
}

static cl_mem create_buffer_with(cl_context context, const cl_mem_properties *properties,
                                 cl_mem_flags flags, size_t bytes, void *host, cl_int *code)
{
    charge *taken;
    const cl_int refusal = take(context, own_bytes(flags, bytes, host), &taken);
    if (refusal)
        return nsd_layer_refuse(refusal, code);
    return keep_charged(
        BELOW(clCreateBufferWithProperties)(context, properties, flags, bytes, host, code), taken);
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *shape, void *host, cl_int *code)
{
    return nsd_layer_admit(BELOW(clCreateImage)(context, flags, format, shape, host, code), code);
}

static cl_mem create_image_with(cl_context context, const cl_mem_properties *properties,
                                cl_mem_flags flags, const cl_image_format *format,
                                const cl_image_desc *shape, void *host, cl_int *code)
{
    return nsd_layer_admit(
        BELOW(clCreateImageWithProperties)(context, properties, flags, format, shape, host, code),
        code);
}

static cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t row, void *host, cl_int *code)
{
    return nsd_layer_admit(
        BELOW(clCreateImage2D)(context, flags, format, width, height, row, host, code), code);
}

static cl_mem create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t depth, size_t row, size_t slice,
                              void *host, cl_int *code)
{
    return nsd_layer_admit(BELOW(clCreateImage3D)(context, flags, format, width, height, depth, row,
                                                  slice, host, code),
                           code);
}

static cl_mem create_pipe(cl_context context, cl_mem_flags flags, cl_uint packet_bytes,
                          cl_uint packets, const cl_pipe_properties *properties, cl_int *code)
{
    return nsd_layer_admit(
        BELOW(clCreatePipe)(context, flags, packet_bytes, packets, properties, code), code);
}

static void keep_pointer_charged(void *pointer, charge *taken)
{
    if (taken && (!pointer || nsd_handles_add(&svm_charges, pointer, taken) != taken))
        refund(NULL, taken);
}

bool nsd_layer_admit_pointer(cl_context context, void *pointer, size_t bytes)
{
    charge *taken;
    const bool fits = take(context, bytes, &taken) == CL_SUCCESS;
    keep_pointer_charged(pointer, taken);
    return fits;
}

void nsd_layer_refund_pointer(const void *pointer)
{
    refund(NULL, nsd_handles_remove(&svm_charges, pointer));
}

static void *allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t bytes,
                          cl_uint alignment)
{
    charge *taken;
    if (take(context, bytes, &taken) != CL_SUCCESS)
        return NULL;
    void *pointer = BELOW(clSVMAlloc)(context, flags, bytes, alignment);
    keep_pointer_charged(pointer, taken);
    return pointer;
}

static void free_svm(cl_context context, void *pointer)
{
    nsd_layer_refund_pointer(pointer);
    BELOW(clSVMFree)(context, pointer);
}

/* With a callback, the program frees the memory itself. */
static cl_int enqueue_free(cl_command_queue queue, cl_uint count, void *pointers[],
                           free_callback callback, void *data, cl_uint wait_count,
                           const cl_event *wait_list, cl_event *event)
{
    const cl_int code = BELOW(clEnqueueSVMFree)(queue, count, pointers, callback, data, wait_count,
                                                wait_list, event);
    for (cl_uint i = 0; code == CL_SUCCESS && !callback && i < count; i++)
        nsd_layer_refund_pointer(pointers[i]);
    return code;
}

void nsd_layer_stack_budget(cl_icd_dispatch *table)
{
    if (!nsd_layer_settings_get()->memory && !nsd_layer_settings_get()->parts)
        return;
    below = *table;
    table->clCreateBuffer = create_buffer;
    table->clCreateBufferWithProperties = create_buffer_with;
    table->clCreateImage = create_image;
    table->clCreateImageWithProperties = create_image_with;
    table->clCreateImage2D = create_image_2d;
    table->clCreateImage3D = create_image_3d;
    table->clCreatePipe = create_pipe;
    table->clSVMAlloc = allocate_svm;
    table->clSVMFree = free_svm;
    table->clEnqueueSVMFree = enqueue_free;
}
