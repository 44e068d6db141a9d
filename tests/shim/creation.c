/* The calls that create something. */
#include "tests/shim/inside.h"

#include <stdlib.h>

static void *refused(cl_int *code, cl_int cause)
{
    if (code)
        *code = cause;
    return NULL;
}

#define CREATE(kind, function, ...)                                                                \
    (shim_fails(#function) ? refused(errcode_ret, CL_OUT_OF_HOST_MEMORY)                           \
                           : shim_counted(kind, REAL(function)(__VA_ARGS__, errcode_ret)))

static bool too_large(size_t bytes)
{
    return shim_played.buffer_bytes && bytes > shim_played.buffer_bytes;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *data,
                           cl_int *errcode_ret)
{
    cl_context context =
        CREATE(CONTEXTS, clCreateContext, properties, count, devices, notify, data);
    shim_note_context(context, *devices);
    return context;
}

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property *properties,
                          cl_uint count, cl_device_id *devices, cl_uint *count_ret)
{
    if (shim_played.no_sub_devices || shim_fails(__func__))
        return CL_DEVICE_PARTITION_FAILED;
    return shim_create_sub_devices(device, properties, count, devices, count_ret);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret)
{
    if (!shim_context_serves(context, device))
        return refused(errcode_ret, CL_INVALID_DEVICE);
    return CREATE(QUEUES, clCreateCommandQueue, context, device, properties);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *errcode_ret)
{
    if (too_large(size))
        return refused(errcode_ret, CL_INVALID_BUFFER_SIZE);
    return CREATE(BUFFERS, clCreateBuffer, context, flags, size, host);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    if (shim_played.no_svm || too_large(size) || shim_fails(__func__))
        return NULL;
    return shim_counted(SVM_BLOCKS, shim_svm_alloc(context, flags, size, alignment));
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    static const char without_doubles[] = "#undef cl_khr_fp64\n#undef __opencl_c_fp64\n"
                                          "#define double no_fp64\n#define double2 no_fp64\n"
                                          "#define double4 no_fp64\n#define double8 no_fp64\n"
                                          "#define double16 no_fp64\n";
    if (!shim_played.no_fp64)
        return CREATE(PROGRAMS, clCreateProgramWithSource, context, count, strings, lengths);
    if (count != 1)
        abort();
    const char *both[] = {without_doubles, *strings};
    const size_t both_lengths[] = {0, lengths ? *lengths : 0};
    return CREATE(PROGRAMS, clCreateProgramWithSource, context, 2, both, both_lengths);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *status, cl_int *errcode_ret)
{
    return CREATE(PROGRAMS, clCreateProgramWithBinary, context, count, devices, lengths, binaries,
                  status);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *errcode_ret)
{
    return CREATE(KERNELS, clCreateKernel, program, name);
}
