/* The functions that an OpenCL loader looks for in a layer. */
#include "host/layer/stage.h"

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

/* The first stage is the nearest to the driver. */
static void stack_stages(void)
{
    stacked = driver;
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
