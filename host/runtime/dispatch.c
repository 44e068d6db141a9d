#include "host/runtime/dispatch.h"

#include <pthread.h>

#define LOADER_ENTRY(function) .function = (function),

static const cl_icd_dispatch loader = {NSD_OPENCL_FUNCTIONS(LOADER_ENTRY)};

const cl_icd_dispatch *nsd_dispatch = &loader;

void nsd_use_dispatch(const cl_icd_dispatch *table)
{
    nsd_dispatch = table ? table : &loader;
}

/* A forked child lacks the driver's threads, and would wait for them for ever. It gets a table in
 * which every function fails. */

static cl_int refuse(void)
{
    return NSD_CL_FORKED;
}

static void *refuse_pointer(void)
{
    return NULL;
}

/* For a function that returns an object, and its code through the last parameter. */
#define DEFINE_REFUSAL(name, type, ...)                                                            \
    static type name(__VA_ARGS__, cl_int *code)                                                    \
    {                                                                                              \
        if (code)                                                                                  \
            *code = NSD_CL_FORKED;                                                                 \
        return NULL;                                                                               \
    }

// clang-format off
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)
DEFINE_REFUSAL(no_buffer, cl_mem, cl_context context, cl_mem_flags flags, size_t bytes, void *host)
DEFINE_REFUSAL(no_queue, cl_command_queue, cl_context context, cl_device_id id,
               cl_command_queue_properties properties)
DEFINE_REFUSAL(no_context, cl_context, const cl_context_properties *properties, cl_uint count,
               const cl_device_id *ids, void (*notify)(const char *, const void *, size_t, void *),
               void *data)
DEFINE_REFUSAL(no_kernel, cl_kernel, cl_program program, const char *name)
DEFINE_REFUSAL(no_binary, cl_program, cl_context context, cl_uint count, const cl_device_id *ids,
               const size_t *sizes, const unsigned char **binaries, cl_int *codes)
DEFINE_REFUSAL(no_program, cl_program, cl_context context, cl_uint count, const char **sources,
               const size_t *lengths)
DEFINE_REFUSAL(no_mapping, void *, cl_command_queue queue, cl_mem memory, cl_bool blocks,
               cl_map_flags flags, size_t offset, size_t bytes, cl_uint waits,
               const cl_event *wait_list, cl_event *event)
// NOLINTEND(misc-unused-parameters)
// clang-format on

static cl_icd_dispatch forked;

/* Every calling convention of Linux lets a function ignore its arguments. */
#define ASSIGN(function, stand_in)                                                                 \
    forked.function = (__typeof__(forked.function))(void (*)(void))(stand_in)
#define ASSIGN_REFUSAL(function) ASSIGN(function, refuse);

static void enter_child(void)
{
    NSD_OPENCL_FUNCTIONS(ASSIGN_REFUSAL)
    ASSIGN(clSVMAlloc, refuse_pointer);
    ASSIGN(clGetExtensionFunctionAddressForPlatform, refuse_pointer);
    forked.clCreateBuffer = no_buffer;
    forked.clCreateCommandQueue = no_queue;
    forked.clCreateContext = no_context;
    forked.clCreateKernel = no_kernel;
    forked.clCreateProgramWithBinary = no_binary;
    forked.clCreateProgramWithSource = no_program;
    forked.clEnqueueMapBuffer = no_mapping;
    nsd_dispatch = &forked;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, enter_child);
}

cl_int nsd_enter_opencl(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (nsd_dispatch == &forked)
        return NSD_CL_FORKED;
    pthread_once(&once, watch_forks);
    return CL_SUCCESS;
}
