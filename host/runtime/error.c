#include "host/runtime/error.h"

#include <nearside/version.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[NSD_MESSAGE_BYTES];

const char *nsd_last_error(void)
{
    return message;
}

const char *nsd_version(void)
{
    return NSD_VERSION;
}

void nsd_set_error(const char *format, ...)
{
    char fresh[NSD_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh, sizeof fresh, format, arguments);
    va_end(arguments);
    /* File names and headers end up here, and a message stays one printable line. */
    for (char *c = fresh; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    memcpy(message, fresh, strlen(fresh) + 1);
}

void nsd_failure_note(nsd_failure *failure, nsd_status status)
{
    if (status == NSD_OK || failure->status != NSD_OK)
        return;
    failure->status = status;
    memcpy(failure->message, message, sizeof message);
}

nsd_status nsd_failure_take(nsd_failure *failure)
{
    const nsd_status status = failure->status;
    failure->status = NSD_OK;
    return status == NSD_OK ? NSD_OK : NSD_FAIL(status, "%s", failure->message);
}

static const char *opencl_cause(cl_int code)
{
    switch (code) {
    case CL_DEVICE_NOT_AVAILABLE:
        return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE:
        return "the device has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        return "the device is out of memory";
    case CL_OUT_OF_RESOURCES:
        return "the device ran out of resources";
    case CL_OUT_OF_HOST_MEMORY:
        return "the driver is out of host memory";
    case CL_INVALID_BUILD_OPTIONS:
        return "the compiler options are wrong";
    case CL_INVALID_KERNEL_NAME:
        return "the source has no such kernel";
    case CL_INVALID_KERNEL_ARGS:
        return "a kernel argument is not set";
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
        return "the kernel cannot run with that work-group size";
    case NSD_CL_FORKED:
        return "this process was forked after OpenCL had started, which no driver survives; fork "
               "before the first use of a device, or exec";
    default:
        return "the driver refused";
    }
}

void nsd_set_opencl_error(cl_int code, const char *doing)
{
    nsd_set_error("cannot %s: %s (OpenCL error %d)", doing, opencl_cause(code), code);
}

nsd_status nsd_take_options(void *ours, size_t our_size, const void *theirs)
{
    enum {
        MAX_STRUCT_BYTES = 4096
    };
    memset(ours, 0, our_size);
    if (theirs) {
        const size_t their_size = *(const size_t *)theirs;
        NSD_REQUIRE(their_size >= sizeof(size_t) && their_size <= MAX_STRUCT_BYTES,
                    NSD_BAD_ARGUMENT,
                    "an option struct has no size: start it from its _INIT macro");
        for (size_t i = our_size; i < their_size; i++)
            NSD_REQUIRE(((const char *)theirs)[i] == 0, NSD_UNSUPPORTED,
                        "an option is set that nearside %s does not know", NSD_VERSION);
        memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    }
    memcpy(ours, &our_size, sizeof our_size);
    return NSD_OK;
}
