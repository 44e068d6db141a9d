#include "host/layer/kernels.h"

#include "host/layer/stage.h"
#include "host/runtime/device.h"
#include "host/runtime/program.h"

#include <stdlib.h>
#include <string.h>

typedef struct code_entry {
    nsd_code *code;
    struct code_entry *next;
} code_entry;

/* It is made when the program is first retained or gives a kernel. */
typedef struct nsd_program_record {
    nsd_handle_record record;
    atomic_uint users; /* the table, and kernels */
    pthread_mutex_t lock;
    code_entry *codes;
} program_record;

typedef void(CL_CALLBACK *build_callback)(cl_program, void *);

static cl_icd_dispatch below;
static nsd_handles kernels = NSD_HANDLES_INIT, programs = NSD_HANDLES_INIT;
static atomic_bool distrusts_arguments;

void nsd_distrust_arguments(void)
{
    distrusts_arguments = true;
}

nsd_kernel_record *nsd_kernel_record_of(cl_kernel kernel)
{
    return nsd_handles_find(&kernels, kernel);
}

static void forget_codes(program_record *program)
{
    for (code_entry *entry = program->codes, *next; entry; entry = next) {
        next = entry->next;
        nsd_code_destroy(entry->code);
        free(entry);
    }
    program->codes = NULL;
}

static void leave_program(program_record *program)
{
    if (!program || atomic_fetch_sub(&program->users, 1) != 1)
        return;
    forget_codes(program);
    free(program);
}

/* Orders a kernel's joining with another thread's release of the program. */
static pthread_mutex_t joining = PTHREAD_MUTEX_INITIALIZER;

static program_record *join_program(cl_program handle)
{
    program_record *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return NULL;
    *fresh = (program_record){.users = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_lock(&joining);
    program_record *program = nsd_handles_add(&programs, handle, fresh);
    if (program)
        program->users++;
    pthread_mutex_unlock(&joining);
    if (program != fresh)
        free(fresh);
    return program;
}

static void forget_program(cl_program handle, bool at_once)
{
    pthread_mutex_lock(&joining);
    program_record *program =
        at_once ? nsd_handles_remove(&programs, handle) : nsd_handles_release(&programs, handle);
    pthread_mutex_unlock(&joining);
    leave_program(program);
}

static nsd_status find_code(const nsd_kernel_record *kernel, nsd_device *device, nsd_code **code)
{
    program_record *program = kernel->program;
    for (const code_entry *entry = program->codes; entry; entry = entry->next)
        if ((*code = entry->code)->id == device->id && strcmp((*code)->name, kernel->name) == 0)
            return NSD_OK;
    NSD_TRY(nsd_code_create(device, kernel->record.handle, code));
    code_entry *entry = malloc(sizeof *entry);
    if (!entry)
        nsd_code_destroy(*code);
    NSD_REQUIRE_MEMORY(entry);
    *entry = (code_entry){*code, program->codes};
    program->codes = entry;
    return NSD_OK;
}

nsd_status nsd_kernel_code(nsd_kernel_record *kernel, nsd_device *device, nsd_code **code)
{
    if (distrusts_arguments)
        kernel->arguments.incomplete = true;
    *code = kernel->latest_code;
    if (*code && (*code)->id == device->id)
        return NSD_OK;
    pthread_mutex_lock(&kernel->program->lock);
    const nsd_status status = find_code(kernel, device, code);
    pthread_mutex_unlock(&kernel->program->lock);
    if (status == NSD_OK)
        kernel->latest_code = *code;
    return status;
}

static void destroy(nsd_kernel_record *kernel)
{
    if (!kernel)
        return;
    nsd_arguments_clear(&kernel->arguments);
    leave_program(kernel->program);
    free(kernel->name);
    free(kernel);
}

/* `original` is the kernel that this one is a clone of, or NULL. */
static void adopt(cl_kernel handle, cl_program program, const nsd_kernel_record *original)
{
    destroy(nsd_handles_remove(&kernels, handle));
    nsd_kernel_record *kernel = handle ? calloc(1, sizeof *kernel) : NULL;
    if (!kernel)
        return;
    kernel->program = original ? original->program : join_program(program);
    if (original) {
        kernel->program->users++;
        nsd_arguments_copy(&original->arguments, &kernel->arguments);
    }
    if (!kernel->program || nsd_kernel_name(handle, &kernel->name) != NSD_OK ||
        !nsd_handles_add(&kernels, handle, kernel))
        destroy(kernel);
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *code)
{
    cl_kernel kernel = BELOW(clCreateKernel)(program, name, code);
    adopt(kernel, program, NULL);
    return kernel;
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *made, cl_uint *count)
{
    cl_uint own_count = 0;
    count = count ? count : &own_count;
    const cl_int code = BELOW(clCreateKernelsInProgram)(program, room, made, count);
    for (cl_uint i = 0; code == CL_SUCCESS && made && i < *count && i < room; i++)
        adopt(made[i], program, NULL);
    return code;
}

static cl_kernel clone_kernel(cl_kernel source, cl_int *code)
{
    cl_kernel kernel = BELOW(clCloneKernel)(source, code);
    const nsd_kernel_record *original = nsd_kernel_record_of(source);
    if (original)
        adopt(kernel, NULL, original);
    return kernel;
}

static cl_int retain_kernel(cl_kernel kernel)
{
    nsd_handles_retain(&kernels, kernel);
    return BELOW(clRetainKernel)(kernel);
}

static cl_int release_kernel(cl_kernel kernel)
{
    destroy(nsd_handles_release(&kernels, kernel));
    return BELOW(clReleaseKernel)(kernel);
}

static cl_int retain_program(cl_program program)
{
    const cl_int code = BELOW(clRetainProgram)(program);
    if (code == CL_SUCCESS) {
        leave_program(join_program(program));
        nsd_handles_retain(&programs, program);
    }
    return code;
}

static cl_int release_program(cl_program program)
{
    forget_program(program, false);
    return BELOW(clReleaseProgram)(program);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *ids,
                            const char *options, build_callback notify, void *data)
{
    /* A program that has kernels cannot be built again. */
    pthread_mutex_lock(&joining);
    program_record *record = nsd_handles_find(&programs, program);
    if (record && record->users == 1)
        forget_codes(record);
    pthread_mutex_unlock(&joining);
    return BELOW(clBuildProgram)(program, count, ids, options, notify, data);
}

static cl_program link_program(cl_context context, cl_uint count, const cl_device_id *ids,
                               const char *options, cl_uint input_count, const cl_program *inputs,
                               build_callback notify, void *data, cl_int *code)
{
    cl_program program =
        BELOW(clLinkProgram)(context, count, ids, options, input_count, inputs, notify, data, code);
    forget_program(program, true);
    return program;
}

static cl_int note(cl_int code, cl_kernel kernel, nsd_argument_kind kind, cl_uint index,
                   size_t bytes, const void *value)
{
    nsd_kernel_record *record = code == CL_SUCCESS ? nsd_kernel_record_of(kernel) : NULL;
    if (record)
        nsd_arguments_note(&record->arguments, kind, index, bytes, value);
    return code;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t bytes, const void *value)
{
    const cl_int code = BELOW(clSetKernelArg)(kernel, index, bytes, value);
    return note(code, kernel, NSD_PLAIN_ARGUMENT, index, bytes, value);
}

static cl_int set_svm_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
    const cl_int code = BELOW(clSetKernelArgSVMPointer)(kernel, index, pointer);
    return note(code, kernel, NSD_SVM_ARGUMENT, index, sizeof pointer, &pointer);
}

static cl_int set_exec_info(cl_kernel kernel, cl_kernel_exec_info key, size_t bytes,
                            const void *value)
{
    const cl_int code = BELOW(clSetKernelExecInfo)(kernel, key, bytes, value);
    return note(code, kernel, NSD_EXEC_INFO, key, bytes, value);
}

void nsd_layer_stack_kernels(cl_icd_dispatch *table)
{
    below = *table;
    table->clCreateKernel = create_kernel;
    table->clCreateKernelsInProgram = create_kernels;
    table->clCloneKernel = clone_kernel;
    table->clRetainKernel = retain_kernel;
    table->clReleaseKernel = release_kernel;
    table->clRetainProgram = retain_program;
    table->clReleaseProgram = release_program;
    table->clBuildProgram = build_program;
    table->clLinkProgram = link_program;
    table->clSetKernelArg = set_argument;
    table->clSetKernelArgSVMPointer = set_svm_argument;
    table->clSetKernelExecInfo = set_exec_info;
}
