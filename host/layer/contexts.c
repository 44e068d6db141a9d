/* Several of the program's devices may be one device to the driver. */
#include "host/layer/contexts.h"

#include "host/layer/parts.h"
#include "host/layer/settings.h"
#include "host/layer/stage.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEVICES = 1024
};

/* Only a context whose devices were translated has a record. It stays until another context gets
 * the same handle. */
typedef struct {
    nsd_handle_record record;
    cl_uint count;
    cl_device_id shown[];
} context_record;

typedef struct {
    cl_uint count;
    const cl_device_id *ids; /* the caller's own list if nothing changed */
    cl_device_id real[MAX_DEVICES];
    cl_uint first_shown[MAX_DEVICES]; /* the index of each one in the caller's list */
} device_list;

typedef void(CL_CALLBACK *context_callback)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *build_callback)(cl_program, void *);

static cl_icd_dispatch below;
static nsd_handles contexts = NSD_HANDLES_INIT;

static cl_uint index_of(cl_device_id id, const cl_device_id *ids, cl_uint count)
{
    cl_uint index = 0;
    while (index < count && ids[index] != id)
        index++;
    return index;
}

/* Returns whether any device was translated. */
static bool translate(cl_uint count, const cl_device_id *shown, device_list *list)
{
    bool changed = false;
    list->count = 0;
    for (cl_uint i = 0; shown && i < count && count <= MAX_DEVICES; i++) {
        cl_device_id real = nsd_real_device(shown[i]);
        changed |= real != shown[i];
        if (index_of(real, list->real, list->count) < list->count)
            continue;
        list->first_shown[list->count] = i;
        list->real[list->count++] = real;
    }
    list->ids = changed ? list->real : shown;
    if (!changed)
        list->count = count;
    return changed;
}

static bool are_available(cl_uint count, const cl_device_id *shown)
{
    for (cl_uint i = 0; nsd_layer_settings_get()->parts && shown && i < count; i++) {
        const nsd_part *part = nsd_part_of(shown[i]);
        if (part && part->unavailable)
            return false;
    }
    return true;
}

static bool record_context(cl_context context, cl_uint count, const cl_device_id *shown)
{
    context_record *record = malloc(sizeof *record + count * sizeof *shown);
    if (!record)
        return false;
    record->count = 0;
    for (cl_uint i = 0; i < count; i++)
        if (index_of(shown[i], shown, i) == i)
            record->shown[record->count++] = shown[i];
    if (nsd_handles_add(&contexts, context, record) == record)
        return true;
    free(record);
    return false;
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *shown, context_callback notify, void *data,
                                 cl_int *code)
{
    if (!are_available(count, shown))
        return nsd_layer_refuse(CL_DEVICE_NOT_AVAILABLE, code);
    device_list list;
    const bool changed = translate(count, shown, &list);
    cl_context context =
        BELOW(clCreateContext)(properties, list.count, list.ids, notify, data, code);
    free(nsd_handles_remove(&contexts, context));
    if (!context || !changed || record_context(context, count, shown))
        return context;
    clReleaseContext(context);
    return nsd_layer_refuse(CL_OUT_OF_HOST_MEMORY, code);
}

/* The driver chooses the devices. If they stand for parts, the context is made again of those. */
static cl_context create_context_from_type(const cl_context_properties *properties,
                                           cl_device_type type, context_callback notify, void *data,
                                           cl_int *code)
{
    cl_context context = BELOW(clCreateContextFromType)(properties, type, notify, data, code);
    free(nsd_handles_remove(&contexts, context));
    cl_device_id ids[MAX_DEVICES];
    size_t bytes = 0;
    if (!context || BELOW(clGetContextInfo)(context, CL_CONTEXT_DEVICES, sizeof ids, ids, &bytes))
        return context;
    const cl_uint count = (cl_uint)(bytes / sizeof *ids);
    device_list list;
    if (!translate(count, ids, &list) && are_available(count, ids))
        return context;
    clReleaseContext(context);
    return create_context(properties, count, ids, notify, data, code);
}

static cl_int get_context_info(cl_context context, cl_context_info key, size_t room, void *value,
                               size_t *needed)
{
    const context_record *record = nsd_handles_find(&contexts, context);
    if (record && key == CL_CONTEXT_NUM_DEVICES)
        return nsd_layer_answer(&record->count, sizeof record->count, room, value, needed);
    if (record && key == CL_CONTEXT_DEVICES)
        return nsd_layer_answer(record->shown, record->count * sizeof *record->shown, room, value,
                                needed);
    return BELOW(clGetContextInfo)(context, key, room, value, needed);
}

cl_device_id nsd_layer_first_device(cl_context context)
{
    cl_device_id ids[MAX_DEVICES];
    return get_context_info(context, CL_CONTEXT_DEVICES, sizeof ids, ids, NULL) ? NULL : ids[0];
}

static cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id *shown,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *outcomes, cl_int *code)
{
    device_list list;
    if (!translate(count, shown, &list) || !sizes || !binaries)
        return BELOW(clCreateProgramWithBinary)(context, list.count, list.ids, sizes, binaries,
                                                outcomes, code);
    size_t real_sizes[MAX_DEVICES];
    const unsigned char *real_binaries[MAX_DEVICES];
    cl_int real_outcomes[MAX_DEVICES] = {0};
    for (cl_uint i = 0; i < list.count; i++) {
        real_sizes[i] = sizes[list.first_shown[i]];
        real_binaries[i] = binaries[list.first_shown[i]];
    }
    cl_program program = BELOW(clCreateProgramWithBinary)(context, list.count, list.ids, real_sizes,
                                                          real_binaries, real_outcomes, code);
    for (cl_uint i = 0; outcomes && i < count; i++)
        outcomes[i] = real_outcomes[index_of(nsd_real_device(shown[i]), list.ids, list.count)];
    return program;
}

static cl_program create_from_built_ins(cl_context context, cl_uint count,
                                        const cl_device_id *shown, const char *names, cl_int *code)
{
    device_list list;
    translate(count, shown, &list);
    return BELOW(clCreateProgramWithBuiltInKernels)(context, list.count, list.ids, names, code);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *shown,
                            const char *options, build_callback notify, void *data)
{
    device_list list;
    translate(count, shown, &list);
    return BELOW(clBuildProgram)(program, list.count, list.ids, options, notify, data);
}

static cl_int compile_program(cl_program program, cl_uint count, const cl_device_id *shown,
                              const char *options, cl_uint header_count, const cl_program *headers,
                              const char **names, build_callback notify, void *data)
{
    device_list list;
    translate(count, shown, &list);
    return BELOW(clCompileProgram)(program, list.count, list.ids, options, header_count, headers,
                                   names, notify, data);
}

static cl_program link_program(cl_context context, cl_uint count, const cl_device_id *shown,
                               const char *options, cl_uint input_count, const cl_program *inputs,
                               build_callback notify, void *data, cl_int *code)
{
    device_list list;
    translate(count, shown, &list);
    return BELOW(clLinkProgram)(context, list.count, list.ids, options, input_count, inputs, notify,
                                data, code);
}

/* A program's devices as they are shown, each with its place in the driver's list. */
typedef struct {
    cl_uint count, real_count;
    cl_device_id shown[MAX_DEVICES];
    cl_uint place[MAX_DEVICES];
    size_t sizes[MAX_DEVICES];
} program_devices;

static cl_int list_devices(cl_program program, const context_record *context, program_devices *own)
{
    cl_device_id real[MAX_DEVICES];
    size_t bytes = 0;
    const cl_int code = clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof real, real, &bytes);
    own->count = 0;
    own->real_count = (cl_uint)(bytes / sizeof *real);
    for (cl_uint i = 0; code == CL_SUCCESS && i < context->count; i++) {
        cl_device_id shown = own->shown[own->count] = context->shown[i];
        cl_uint place = index_of(nsd_real_device(shown), real, own->real_count);
        /* PoCL lists the whole device for its sub-device. */
        if (place == own->real_count)
            place = index_of(shown, real, own->real_count);
        if (place < own->real_count)
            own->place[own->count++] = place;
    }
    return code;
}

static cl_int answer_binaries(cl_program program, const program_devices *own, const size_t *sizes,
                              unsigned char **binaries)
{
    unsigned char *fetched[MAX_DEVICES] = {0};
    for (cl_uint i = 0; i < own->count; i++)
        if (binaries[i])
            fetched[own->place[i]] = binaries[i];
    const cl_int code = clGetProgramInfo(program, CL_PROGRAM_BINARIES,
                                         own->real_count * sizeof *fetched, fetched, NULL);
    for (cl_uint i = 0; code == CL_SUCCESS && i < own->count; i++)
        if (binaries[i])
            memmove(binaries[i], fetched[own->place[i]], sizes[own->place[i]]);
    return code;
}

static cl_int answer_by_device(cl_program program, program_devices *own, cl_program_info key,
                               size_t room, void *value, size_t *needed)
{
    if (key == CL_PROGRAM_NUM_DEVICES)
        return nsd_layer_answer(&own->count, sizeof own->count, room, value, needed);
    if (key == CL_PROGRAM_DEVICES)
        return nsd_layer_answer(own->shown, own->count * sizeof *own->shown, room, value, needed);
    size_t sizes[MAX_DEVICES];
    const cl_int code = clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES,
                                         own->real_count * sizeof *sizes, sizes, NULL);
    if (code != CL_SUCCESS)
        return code;
    for (cl_uint i = 0; i < own->count; i++)
        own->sizes[i] = sizes[own->place[i]];
    if (key == CL_PROGRAM_BINARY_SIZES)
        return nsd_layer_answer(own->sizes, own->count * sizeof *sizes, room, value, needed);
    if (needed)
        *needed = own->count * sizeof(void *);
    if (value && room < own->count * sizeof(void *))
        return CL_INVALID_VALUE;
    return value ? answer_binaries(program, own, sizes, value) : CL_SUCCESS;
}

static cl_int get_program_info(cl_program program, cl_program_info key, size_t room, void *value,
                               size_t *needed)
{
    cl_context context = NULL;
    if (key == CL_PROGRAM_NUM_DEVICES || key == CL_PROGRAM_DEVICES ||
        key == CL_PROGRAM_BINARY_SIZES || key == CL_PROGRAM_BINARIES)
        clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
    const context_record *record = context ? nsd_handles_find(&contexts, context) : NULL;
    if (!record)
        return BELOW(clGetProgramInfo)(program, key, room, value, needed);
    program_devices own;
    const cl_int code = list_devices(program, record, &own);
    return code == CL_SUCCESS ? answer_by_device(program, &own, key, room, value, needed) : code;
}

static cl_int get_build_info(cl_program program, cl_device_id shown, cl_program_build_info key,
                             size_t room, void *value, size_t *needed)
{
    return BELOW(clGetProgramBuildInfo)(program, nsd_real_device(shown), key, room, value, needed);
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id shown, cl_kernel_work_group_info key,
                             size_t room, void *value, size_t *needed)
{
    return BELOW(clGetKernelWorkGroupInfo)(kernel, nsd_real_device(shown), key, room, value,
                                           needed);
}

static cl_int get_sub_group_info(cl_kernel kernel, cl_device_id shown, cl_kernel_sub_group_info key,
                                 size_t input_bytes, const void *input, size_t room, void *value,
                                 size_t *needed)
{
    return BELOW(clGetKernelSubGroupInfo)(kernel, nsd_real_device(shown), key, input_bytes, input,
                                          room, value, needed);
}

static cl_int get_sub_group_info_khr(cl_kernel kernel, cl_device_id shown,
                                     cl_kernel_sub_group_info key, size_t input_bytes,
                                     const void *input, size_t room, void *value, size_t *needed)
{
    return BELOW(clGetKernelSubGroupInfoKHR)(kernel, nsd_real_device(shown), key, input_bytes,
                                             input, room, value, needed);
}

void nsd_layer_stack_contexts(cl_icd_dispatch *table)
{
    below = *table;
    table->clCreateContext = create_context;
    table->clCreateContextFromType = create_context_from_type;
    table->clGetContextInfo = get_context_info;
    table->clCreateProgramWithBinary = create_from_binary;
    table->clCreateProgramWithBuiltInKernels = create_from_built_ins;
    table->clBuildProgram = build_program;
    table->clCompileProgram = compile_program;
    table->clLinkProgram = link_program;
    table->clGetProgramInfo = get_program_info;
    table->clGetProgramBuildInfo = get_build_info;
    table->clGetKernelWorkGroupInfo = get_group_info;
    table->clGetKernelSubGroupInfo = get_sub_group_info;
    table->clGetKernelSubGroupInfoKHR = get_sub_group_info_khr;
}
