#include "host/layer/extensions.h"

#include "host/layer/budget.h"
#include "host/layer/kernels.h"
#include "host/layer/stage.h"
#include "host/runtime/error.h"

#include <string.h>

typedef cl_mem (*buffer_creator)(cl_context, cl_mem_flags, cl_bitfield, size_t, void *, cl_int *);

static cl_icd_dispatch below;
static _Atomic buffer_creator nvidia_create_buffer;

static cl_mem create_buffer_nv(cl_context context, cl_mem_flags flags, cl_bitfield nvidia_flags,
                               size_t bytes, void *host, cl_int *code)
{
    return nsd_layer_admit(nvidia_create_buffer(context, flags, nvidia_flags, bytes, host, code),
                           code);
}

/* Functions that allocate or launch, and that the layer has no stage for. */
static void note_bypass(const char *name)
{
    static const char *const bypassing[] = {"clDeviceMemAllocINTEL", "clSharedMemAllocINTEL",
                                            "clCreateBufferWithPropertiesINTEL", "clSVMAllocARM",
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
        {"clGetKernelSubGroupInfoKHR", (void *)below.clGetKernelSubGroupInfoKHR},
        {"clReleaseDeviceEXT", (void *)below.clReleaseDeviceEXT},
        {"clRetainDeviceEXT", (void *)below.clRetainDeviceEXT},
    };
    if (!found)
        return NULL;
    if (strcmp(name, "clCreateBufferNV") == 0)
        nvidia_create_buffer = (buffer_creator)found;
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
