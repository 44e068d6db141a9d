#include "tests/offline/recorder.h"

#include "host/runtime/dispatch.h"
#include "host/runtime/self_check.h"
#include "host/runtime/text.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

enum {
    QUERY_BOARD_NAME_AMD = 0x4038
};

static const absent_gpu *played;
static const char *file_prefix = "open";
static unsigned program_count;
static nsd_text recorded_files;

static cl_int answer(const void *value, size_t bytes, size_t room, void *to, size_t *size)
{
    if (to && room < bytes)
        return CL_INVALID_VALUE;
    if (to)
        memcpy(to, value, bytes);
    if (size)
        *size = bytes;
    return CL_SUCCESS;
}

#define ANSWER(type, value) answer(&(type){value}, sizeof(type), room, to, size)
#define ANSWER_TEXT(text) answer(text, strlen(text) + 1, room, to, size)

static cl_int platform_info(cl_platform_id id, cl_platform_info key, size_t room, void *to,
                            size_t *size)
{
    return key == CL_PLATFORM_NAME ? ANSWER_TEXT(played->platform)
                                   : (clGetPlatformInfo)(id, key, room, to, size);
}

static cl_int device_info(cl_device_id id, cl_device_info key, size_t room, void *to, size_t *size)
{
    switch (key) {
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_NAME:
        return ANSWER_TEXT(played->name);
    case QUERY_BOARD_NAME_AMD:
        return played->board ? ANSWER_TEXT(played->board) : CL_INVALID_VALUE;
    case CL_DEVICE_VENDOR_ID:
        return ANSWER(cl_uint, played->vendor);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(cl_uint, played->units);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return ANSWER(size_t, played->max_group_size);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        return ANSWER(cl_device_fp_config, played->fp64 ? CL_FP_FMA | CL_FP_DENORM : 0);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
        return ANSWER(cl_uint, 1);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
        return ANSWER(cl_uint, 0);
    default:
        return (clGetDeviceInfo)(id, key, room, to, size);
    }
}

/* The handle of a program is a copy of its source, and so is that of each of its kernels. */
static cl_program create_program(cl_context context, cl_uint count, const char **sources,
                                 const size_t *lengths, cl_int *code)
{
    assert_true(count == 1 && !lengths);
    *code = CL_SUCCESS;
    return (cl_program)strdup(sources[0]);
}

/* The expanded source names each file that it includes in a #line directive. */
static void find_kernel_file(const char *source, char *name, size_t room)
{
    const char *end = strstr(source, ".cl\"\n"), *start = end;
    assert_that(end, "a program includes no kernel source of the library's");
    while (start[-1] != '"')
        start--;
    snprintf(name, room, "%.*s", (int)(end - start), start);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *ids,
                            const char *options, void (*notify)(cl_program, void *), void *data)
{
    char name[128], path[PATH_MAX];
    find_kernel_file((const char *)program, name, sizeof name);
    nsd_text_printf(&recorded_files, "%s.cl\n", name);
    for (char *slash; (slash = strchr(name, '/'));)
        *slash = '_';
    snprintf(path, sizeof path, "%s-%s-%u.cl", file_prefix, name, ++program_count);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "// %s\n%s", options, (const char *)program);
    assert_int_equal(fclose(file), 0);
    return CL_SUCCESS;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *code)
{
    *code = CL_SUCCESS;
    return (cl_kernel)program;
}

static cl_int kernel_info(cl_kernel kernel, cl_kernel_info key, size_t room, void *to, size_t *size)
{
    return key == CL_KERNEL_NUM_ARGS ? ANSWER(cl_uint, 64) : CL_INVALID_VALUE;
}

static cl_int parameter_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info key, size_t room,
                             void *to, size_t *size)
{
    return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
}

static cl_int group_info(cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info key,
                         size_t room, void *to, size_t *size)
{
    return key == CL_KERNEL_WORK_GROUP_SIZE ? ANSWER(size_t, played->max_group_size)
                                            : CL_INVALID_VALUE;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t bytes, const void *value)
{
    return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset,
                     const size_t *items, const size_t *group, cl_uint waits,
                     const cl_event *wait_list, cl_event *event)
{
    return clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
}

static cl_int keep_program(cl_program program)
{
    return CL_SUCCESS;
}

static cl_int keep_kernel(cl_kernel kernel)
{
    return CL_SUCCESS;
}

/* The linker sends the library's calls here. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__typeof__(nsd_self_check) __wrap_nsd_self_check;
__typeof__(nsd_self_check_passed) __wrap_nsd_self_check_passed;

nsd_status __wrap_nsd_self_check(nsd_device *device, const char *family, const char *code,
                                 nsd_status (*check)(void *), void *context)
{
    return NSD_OK;
}

bool __wrap_nsd_self_check_passed(nsd_device *device, const char *family, const char *code)
{
    return true;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

// NOLINTEND(misc-unused-parameters)

void pose_as(const absent_gpu *gpu)
{
    static cl_icd_dispatch table;
    played = gpu;
    table = *nsd_dispatch;
    table.clGetPlatformInfo = platform_info;
    table.clGetDeviceInfo = device_info;
    table.clCreateProgramWithSource = create_program;
    table.clBuildProgram = build_program;
    table.clCreateKernel = create_kernel;
    table.clGetKernelInfo = kernel_info;
    table.clGetKernelArgInfo = parameter_info;
    table.clGetKernelWorkGroupInfo = group_info;
    table.clSetKernelArg = set_argument;
    table.clEnqueueNDRangeKernel = launch;
    table.clRetainProgram = table.clReleaseProgram = keep_program;
    table.clRetainKernel = table.clReleaseKernel = keep_kernel;
    nsd_use_dispatch(&table);
}

void record_as(const char *prefix)
{
    file_prefix = prefix;
    program_count = 0;
}

bool was_recorded(const char *file)
{
    return recorded_files.chars && strstr(recorded_files.chars, file);
}
