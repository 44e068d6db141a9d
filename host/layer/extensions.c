#include "host/layer/extensions.h"

#include "host/layer/budget.h"
#include "host/layer/contexts.h"
#include "host/layer/kernels.h"
#include "host/layer/parts.h"
#include "host/layer/stage.h"
#include "host/runtime/error.h"

#include <string.h>

typedef cl_mem (*buffer_creator)(cl_context, cl_mem_flags, cl_bitfield, size_t, void *, cl_int *);
typedef void *(*usm_allocator)(cl_context, cl_device_id, const cl_ulong *, size_t, cl_uint,
                               cl_int *);
typedef cl_int (*usm_releaser)(cl_context, void *);

static cl_icd_dispatch below;

/* The function of the driver that `context` belongs to, or NULL. */
static void *function_of(cl_context context, const char *name)
{
    cl_platform_id platform = NULL;
    cl_device_id id = nsd_real_device(nsd_layer_first_device(context));
    if (!id || clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL))
        return NULL;
    return clGetExtensionFunctionAddressForPlatform(platform, name);
}

static cl_mem create_buffer_nv(cl_context context, cl_mem_flags flags, cl_bitfield nvidia_flags,
                               size_t bytes, void *host, cl_int *code)
{
    const buffer_creator create = (buffer_creator)function_of(context, "clCreateBufferNV");
    if (!create)
        return nsd_layer_refuse(CL_INVALID_CONTEXT, code);
    return nsd_layer_admit(create(context, flags, nvidia_flags, bytes, host, code), code);
}

static cl_int free_usm_by(const char *name, cl_context context, void *pointer)
{
    const usm_releaser release = (usm_releaser)function_of(context, name);
    nsd_layer_refund_pointer(pointer);
    return release ? release(context, pointer) : CL_INVALID_CONTEXT;
}

static cl_int free_usm(cl_context context, void *pointer)
{
    return free_usm_by("clMemFreeINTEL", context, pointer);
}

static cl_int free_usm_blocking(cl_context context, void *pointer)
{
    return free_usm_by("clMemBlockingFreeINTEL", context, pointer);
}

#define USM_PARAMETERS                                                                             \
    cl_context context, cl_device_id shown, const cl_ulong *properties, size_t bytes,              \
        cl_uint alignment, cl_int *code

static void *allocate_usm_by(const char *name, USM_PARAMETERS)
{
    const usm_allocator allocate = (usm_allocator)function_of(context, name);
    if (!allocate)
        return nsd_layer_refuse(CL_INVALID_CONTEXT, code);
    void *pointer = allocate(context, nsd_real_device(shown), properties, bytes, alignment, code);
    if (!pointer || nsd_layer_admit_pointer(context, pointer, bytes))
        return pointer;
    free_usm(context, pointer);
    return nsd_layer_refuse(CL_OUT_OF_RESOURCES, code);
}

static void *allocate_device_usm(USM_PARAMETERS)
{
    return allocate_usm_by("clDeviceMemAllocINTEL", context, shown, properties, bytes, alignment,
                           code);
}

static void *allocate_shared_usm(USM_PARAMETERS)
{
    return allocate_usm_by("clSharedMemAllocINTEL", context, shown, properties, bytes, alignment,
                           code);
}

/* Functions that allocate or launch, and that the layer has no stage for. */
static void note_bypass(const char *name)
{
    static const char *const bypassing[] = {"clCreateBufferWithPropertiesINTEL", "clSVMAllocARM",
                                            "clEnqueueCommandBufferKHR"};
    for (size_t i = 0; i < NSD_COUNT_OF(bypassing); i++)
        if (strcmp(name, bypassing[i]) == 0)
            nsd_ledger_note("The program looked up %s, whose calls the layer does not see.", name);
    if (strncmp(name, "clSetKernelArg", strlen("clSetKernelArg")) == 0)
        nsd_distrust_arguments();
}

/* The function to give the program in place of the driver's `found`. */
static void *stand_in(const char *name, void *found)
{
    const struct {
        const char *name;
        void *function;
    } ours[] = {
        {"clCreateBufferNV", (void *)create_buffer_nv},
        {"clCreateCommandQueueWithPropertiesKHR", (void *)below.clCreateCommandQueueWithProperties},
        {"clCreateSubDevicesEXT", (void *)below.clCreateSubDevicesEXT},
        {"clDeviceMemAllocINTEL", (void *)allocate_device_usm},
        {"clGetKernelSubGroupInfoKHR", (void *)below.clGetKernelSubGroupInfoKHR},
        {"clMemBlockingFreeINTEL", (void *)free_usm_blocking},
        {"clMemFreeINTEL", (void *)free_usm},
        {"clReleaseDeviceEXT", (void *)below.clReleaseDeviceEXT},
        {"clRetainDeviceEXT", (void *)below.clRetainDeviceEXT},
        {"clSharedMemAllocINTEL", (void *)allocate_shared_usm},
    };
    if (!found)
        return NULL;
    for (size_t i = 0; i < NSD_COUNT_OF(ours); i++)
        if (strcmp(name, ours[i].name) == 0)
            return ours[i].function;
    note_bypass(name);
    return found;
}

static void *look_up(const char *name)
{
    return stand_in(name, BELOW(clGetExtensionFunctionAddress)(name));
}

static void *look_up_for_platform(cl_platform_id platform, const char *name)
{
    return stand_in(name, BELOW(clGetExtensionFunctionAddressForPlatform)(platform, name));
}

void nsd_layer_stack_extensions(cl_icd_dispatch *table)
{
    below = *table;
    table->clGetExtensionFunctionAddress = look_up;
    table->clGetExtensionFunctionAddressForPlatform = look_up_for_platform;
}
