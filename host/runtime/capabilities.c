#include "host/runtime/capabilities.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/runtime/vendor.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_TEXT_BYTES = 2048
};

/* The result of a query of any integer type up to 64 bits, or 0 if the driver does not know it. */
static uint64_t query_number(cl_device_id id, cl_device_info key)
{
    union {
        uint32_t narrow;
        uint64_t wide;
    } value = {.wide = 0};
    size_t bytes = 0;
    if (clGetDeviceInfo(id, key, sizeof value, &value, &bytes) != CL_SUCCESS)
        return 0;
    return bytes == sizeof value.narrow ? value.narrow : value.wide;
}

static void copy_trimmed(char *to, size_t capacity, const char *from)
{
    from += strspn(from, " ");
    size_t length = strnlen(from, capacity - 1);
    while (length > 0 && from[length - 1] == ' ')
        length--;
    memcpy(to, from, length);
    to[length] = '\0';
}

static nsd_status query_text(cl_device_id id, cl_device_info key, char *text, size_t capacity)
{
    char value[MAX_TEXT_BYTES] = "";
    NSD_TRY(nsd_opencl(clGetDeviceInfo(id, key, sizeof value - 1, value, NULL), "query a device"));
    copy_trimmed(text, capacity, value);
    return NSD_OK;
}

static nsd_status query_names(cl_device_id id, nsd_device_info *info)
{
    NSD_TRY(query_text(id, CL_DEVICE_NAME, info->name, sizeof info->name));
    NSD_TRY(query_text(id, CL_DRIVER_VERSION, info->driver, sizeof info->driver));
    NSD_TRY(query_text(id, CL_DEVICE_VERSION, info->opencl_version, sizeof info->opencl_version));
    cl_platform_id platform = NULL;
    char value[MAX_TEXT_BYTES] = "";
    cl_int code = clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    if (code == CL_SUCCESS)
        code = clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof value - 1, value, NULL);
    copy_trimmed(info->platform, sizeof info->platform, value);
    return nsd_opencl(code, "query a platform");
}

static void query_partitioning(cl_device_id id, nsd_device_info *info)
{
    cl_device_partition_property kinds[16] = {0};
    if (query_number(id, CL_DEVICE_PARTITION_MAX_SUB_DEVICES) < 2 ||
        clGetDeviceInfo(id, CL_DEVICE_PARTITION_PROPERTIES, sizeof kinds, kinds, NULL))
        return;
    for (size_t i = 0; i < NSD_COUNT_OF(kinds); i++) {
        info->sub_devices |= kinds[i] == CL_DEVICE_PARTITION_BY_COUNTS;
        info->affinity_domains |= kinds[i] == CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN;
    }
}

static nsd_device_type query_type(cl_device_id id)
{
    const cl_device_type type = query_number(id, CL_DEVICE_TYPE);
    /* A simulator may claim every type; it runs on the host. */
    if (type & CL_DEVICE_TYPE_CPU)
        return NSD_DEVICE_CPU;
    return type & CL_DEVICE_TYPE_GPU ? NSD_DEVICE_GPU : NSD_DEVICE_OTHER;
}

nsd_status nsd_query_capabilities(cl_device_id id, nsd_device_info *info)
{
    const uint64_t svm = query_number(id, CL_DEVICE_SVM_CAPABILITIES);
    *info = (nsd_device_info){
        .type = query_type(id),
        .compute_units = (unsigned)query_number(id, CL_DEVICE_MAX_COMPUTE_UNITS),
        .clock_mhz = (unsigned)query_number(id, CL_DEVICE_MAX_CLOCK_FREQUENCY),
        .float_lanes = (unsigned)query_number(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT),
        .max_group_size = query_number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .memory_bytes = query_number(id, CL_DEVICE_GLOBAL_MEM_SIZE),
        .max_buffer_bytes = query_number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .cache_bytes = query_number(id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
        .fp64 = query_number(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
        .shares_host_memory = query_number(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
        .coarse_svm = svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
        .fine_svm = svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
    };
    /* Intel's CPU runtime gives no clock for other makers' processors. */
    if (info->type == NSD_DEVICE_CPU && !info->clock_mhz)
        info->clock_mhz = nsd_host_clock_mhz();
    query_partitioning(id, info);
    NSD_TRY(query_names(id, info));
    nsd_vendor_query_identity(id, info);
    return NSD_OK;
}

nsd_traits nsd_query_traits(cl_device_id id, const nsd_device_info *info)
{
    nsd_traits traits = nsd_traits_for(info, (cl_uint)query_number(id, CL_DEVICE_VENDOR_ID));
    if (nsd_vendor_reports_watchdog(id))
        traits.max_launch_seconds = NSD_WATCHED_LAUNCH_SECONDS;
    return traits;
}
