#include "host/layer/svm_kernels.h"

#include "host/layer/handles.h"
#include "host/layer/svm_commands.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const void **at;
    size_t count;
} pointers;

/* A pointer is looked up at each launch, so it may outlive its allocation. */
typedef struct {
    nsd_handle_record record;
    pointers arguments; /* NULL for one that is not SVM */
    pointers declared;  /* by CL_KERNEL_EXEC_INFO_SVM_PTRS */
} kernel_record;

static nsd_handles kernels = NSD_HANDLES_INIT;

static kernel_record *find(cl_kernel kernel)
{
    return nsd_svm_in_use ? nsd_handles_find(&kernels, kernel) : NULL;
}

static void destroy(kernel_record *record)
{
    if (!record)
        return;
    free(record->arguments.at);
    free(record->declared.at);
    free(record);
}

/* A record starts with the driver's count of references, which may include the driver's own. It
 * then outlives its kernel, and at worst lends a later kernel memory that it does not use. */
static kernel_record *find_or_add(cl_kernel kernel)
{
    kernel_record *record = find(kernel);
    if (record)
        return record;
    cl_uint references = 1;
    BELOW(clGetKernelInfo)(kernel, CL_KERNEL_REFERENCE_COUNT, sizeof references, &references, NULL);
    record = calloc(1, sizeof *record);
    if (!record || nsd_handles_add(&kernels, kernel, record) != record) {
        free(record);
        return NULL;
    }
    while (references-- > 1)
        nsd_handles_retain(&kernels, kernel);
    return record;
}

static bool make_room(pointers *list, size_t count)
{
    if (count <= list->count)
        return true;
    const void **at = reallocarray(list->at, count, sizeof *at);
    if (!at)
        return false;
    memset(at + list->count, 0, (count - list->count) * sizeof *at);
    *list = (pointers){at, count};
    return true;
}

static bool assign(pointers *list, const void *from, size_t count)
{
    if (!make_room(list, count))
        return false;
    if (count)
        memcpy(list->at, from, count * sizeof *list->at);
    list->count = count;
    return true;
}

/* The driver may read an argument under a lock that a fault's copy needs, so the fault comes first.
 */
static void fault_in(const void *value, size_t bytes)
{
    nsd_svm_block *block = bytes ? nsd_svm_find(value) : NULL;
    const volatile char *at = value;
    for (size_t i = 0; block && i < bytes && (const char *)value + i < block->start + block->bytes;
         i++)
        (void)at[i];
    nsd_svm_release(block);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t bytes, const void *value)
{
    if (!nsd_svm_in_use)
        return BELOW(clSetKernelArg)(kernel, index, bytes, value);
    fault_in(value, bytes);
    const cl_int code = BELOW(clSetKernelArg)(kernel, index, bytes, value);
    kernel_record *record = code == CL_SUCCESS ? find(kernel) : NULL;
    if (record && index < record->arguments.count)
        record->arguments.at[index] = NULL;
    return code;
}

static cl_int set_pointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    const cl_int code = BELOW(clSetKernelArgSVMPointer)(kernel, index, pointer);
    if (code != CL_SUCCESS || !nsd_svm_in_use)
        return code;
    kernel_record *record = find_or_add(kernel);
    if (!record || !make_room(&record->arguments, (size_t)index + 1))
        return CL_OUT_OF_HOST_MEMORY;
    record->arguments.at[index] = pointer;
    return CL_SUCCESS;
}

static cl_int set_exec_info(cl_kernel kernel, cl_kernel_exec_info key, size_t bytes,
                            const void *value)
{
    fault_in(value, bytes);
    const cl_int code = BELOW(clSetKernelExecInfo)(kernel, key, bytes, value);
    if (code != CL_SUCCESS || key != CL_KERNEL_EXEC_INFO_SVM_PTRS || !nsd_svm_in_use)
        return code;
    kernel_record *record = find_or_add(kernel);
    return record && assign(&record->declared, value, value ? bytes / sizeof(void *) : 0)
               ? CL_SUCCESS
               : CL_OUT_OF_HOST_MEMORY;
}

static cl_int retain(cl_kernel kernel)
{
    if (nsd_svm_in_use)
        nsd_handles_retain(&kernels, kernel);
    return BELOW(clRetainKernel)(kernel);
}

static cl_int release(cl_kernel kernel)
{
    if (nsd_svm_in_use)
        destroy(nsd_handles_release(&kernels, kernel));
    return BELOW(clReleaseKernel)(kernel);
}

static cl_kernel clone_kernel(cl_kernel source, cl_int *code)
{
    cl_kernel kernel = BELOW(clCloneKernel)(source, code);
    const kernel_record *from = kernel ? find(source) : NULL;
    kernel_record *to = from ? find_or_add(kernel) : NULL;
    if (!from || (to && assign(&to->arguments, from->arguments.at, from->arguments.count) &&
                  assign(&to->declared, from->declared.at, from->declared.count)))
        return kernel;
    release(kernel);
    return nsd_layer_refuse(CL_OUT_OF_HOST_MEMORY, code);
}

static void use_memory_of(const kernel_record *record, nsd_svm_command *command)
{
    for (size_t i = 0; record && i < record->arguments.count; i++)
        nsd_svm_use_all(command, record->arguments.at[i]);
    for (size_t i = 0; record && i < record->declared.count; i++)
        nsd_svm_use_all(command, record->declared.at[i]);
}

/* A launch's sizes may be in the memory that it is about to borrow. */
static const size_t *copy_sizes(size_t copy[3], const size_t *sizes, cl_uint dimensions)
{
    return sizes && dimensions <= 3 ? memcpy(copy, sizes, dimensions * sizeof *sizes) : sizes;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *items, const size_t *group, cl_uint waits,
                     const cl_event *list, cl_event *event)
{
    const kernel_record *record = find(kernel);
    if (!record)
        return BELOW(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group, waits,
                                             list, event);
    size_t copies[3][3];
    offset = copy_sizes(copies[0], offset, dimensions);
    items = copy_sizes(copies[1], items, dimensions);
    group = copy_sizes(copies[2], group, dimensions);
    nsd_svm_command command = NSD_SVM_COMMAND(NSD_DEVICE, queue, CL_FALSE, waits, list, event);
    use_memory_of(record, &command);
    if (nsd_svm_begin(&command))
        command.code = BELOW(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items,
                                                     group, NSD_SVM_ORDERING(command));
    return nsd_svm_end(&command);
}

static cl_int launch_task(cl_command_queue queue, cl_kernel kernel, cl_uint waits,
                          const cl_event *list, cl_event *event)
{
    nsd_svm_command command = NSD_SVM_COMMAND(NSD_DEVICE, queue, CL_FALSE, waits, list, event);
    use_memory_of(find(kernel), &command);
    if (nsd_svm_begin(&command))
        command.code = BELOW(clEnqueueTask)(queue, kernel, NSD_SVM_ORDERING(command));
    return nsd_svm_end(&command);
}

void nsd_svm_stack_kernels(cl_icd_dispatch *table)
{
    table->clSetKernelArg = set_argument;
    table->clSetKernelArgSVMPointer = set_pointer;
    table->clSetKernelExecInfo = set_exec_info;
    table->clRetainKernel = retain;
    table->clReleaseKernel = release;
    table->clCloneKernel = clone_kernel;
    table->clEnqueueNDRangeKernel = launch;
    table->clEnqueueTask = launch_task;
}
