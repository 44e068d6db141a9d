/* The functions that an OpenCL loader looks for in a layer. */
#include "host/layer/budget.h"
#include "host/layer/contexts.h"
#include "host/layer/devices.h"
#include "host/layer/events.h"
#include "host/layer/extensions.h"
#include "host/layer/kernels.h"
#include "host/layer/launches.h"
#include "host/layer/queues.h"
#include "host/layer/settings.h"
#include "host/layer/stage.h"
#include "host/layer/svm.h"
#include "host/layer/transfers.h"

#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

/* From CL/cl_layer.h, which older systems lack. */
enum {
    LAYER_API_VERSION = 0x4240,
    LAYER_NAME = 0x4241,
    LAYER_API_VERSION_100 = 100
};

static cl_icd_dispatch driver, stacked;

EXPORTED cl_int clGetLayerInfo(cl_uint key, size_t room, void *value, size_t *needed)
{
    static const cl_uint version = LAYER_API_VERSION_100;
    static const char name[] = "nearside";
    if (key == LAYER_API_VERSION)
        return nsd_layer_answer(&version, sizeof version, room, value, needed);
    return key == LAYER_NAME ? nsd_layer_answer(name, sizeof name, room, value, needed)
                             : CL_INVALID_VALUE;
}

static cl_int find_no_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
                              cl_device_id *ids, cl_uint *count)
{
    (void)platform, (void)type, (void)room, (void)ids;
    if (count)
        *count = 0;
    return CL_DEVICE_NOT_FOUND;
}

static cl_context create_no_context(const cl_context_properties *properties, cl_device_type type,
                                    void(CL_CALLBACK *notify)(const char *, const void *, size_t,
                                                              void *),
                                    void *data, cl_int *code)
{
    (void)properties, (void)type, (void)notify, (void)data;
    return nsd_layer_refuse(CL_DEVICE_NOT_FOUND, code);
}

/* The first stage is the nearest to the driver. */
static void stack_stages(void)
{
    stacked = driver;
    /* A program must not run without the limits that were meant for it. */
    if (nsd_layer_begin() != NSD_OK) {
        stacked.clGetDeviceIDs = find_no_devices;
        stacked.clCreateContextFromType = create_no_context;
        return;
    }
    nsd_layer_stack_events(&stacked);
    nsd_layer_stack_queues(&stacked);
    nsd_layer_stack_kernels(&stacked);
    nsd_layer_stack_launches(&stacked);
    nsd_layer_stack_transfers(&stacked);
    nsd_layer_stack_contexts(&stacked);
    nsd_layer_stack_devices(&stacked);
    nsd_layer_stack_svm(&stacked);
    nsd_layer_stack_budget(&stacked);
    nsd_layer_stack_extensions(&stacked);
}

EXPORTED cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                            const cl_icd_dispatch **own)
{
    const cl_uint needed = sizeof driver / sizeof driver.clFinish;
    if (!target || !own_count || !own || count < needed)
        return CL_INVALID_VALUE;
    /* The layer can serve one loader, once. */
    if (driver.clFinish)
        return CL_INVALID_OPERATION;
    memcpy(&driver, target, sizeof driver);
    nsd_use_dispatch(&driver);
    stack_stages();
    *own_count = needed;
    *own = &stacked;
    return CL_SUCCESS;
}

EXPORTED cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target,
                                          cl_uint *own_count, const cl_icd_dispatch **own,
                                          const cl_ulong *properties)
{
    (void)properties;
    return clInitLayer(count, target, own_count, own);
}
