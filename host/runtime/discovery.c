#include "host/runtime/discovery.h"

#include "host/runtime/cache_folder.h"
#include "host/runtime/capabilities.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Fails if the platform offers no device because it lacks its cache folder. */
static nsd_status explain_empty_platform(cl_platform_id platform)
{
    nsd_device_info info = {.type = NSD_DEVICE_CPU};
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof info.platform, info.platform, NULL);
    return nsd_traits_for(&info, 0).compiles_on_disk ? nsd_driver_cache_check() : NSD_OK;
}

/* The CUDA toolkit's loader splits OCL_ICD_FILENAMES in place. Unless its colons are put back, a
 * child process has only the first driver. */
static cl_uint find_platforms(cl_platform_id platforms[NSD_MAX_DEVICES])
{
    char *drivers = getenv("OCL_ICD_FILENAMES");
    const size_t length = drivers ? strlen(drivers) : 0;
    cl_uint count = 0;
    const cl_int code = clGetPlatformIDs(NSD_MAX_DEVICES, platforms, &count);
    for (size_t i = 0; i < length; i++)
        if (drivers[i] == '\0')
            drivers[i] = ':';
    return code == CL_SUCCESS ? (cl_uint)nsd_min(count, NSD_MAX_DEVICES) : 0;
}

static nsd_status ask_platforms(nsd_device_list *all)
{
    cl_platform_id platforms[NSD_MAX_DEVICES];
    const cl_uint platform_count = find_platforms(platforms);
    /* A platform whose hardware is absent answers with an error, and is skipped. */
    for (cl_uint i = 0; i < platform_count; i++) {
        const cl_uint room = NSD_MAX_DEVICES - all->count;
        cl_uint count = 0;
        if (!clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, all->ids + all->count, &count))
            all->count += count < room ? count : room;
    }
    if (all->count > 0)
        return NSD_OK;
    NSD_REQUIRE(nsd_require_descriptors() == NSD_OK, NSD_NO_DEVICE,
                "cannot load an OpenCL driver: %s", nsd_last_error());
    for (cl_uint i = 0; i < platform_count; i++)
        NSD_REQUIRE(explain_empty_platform(platforms[i]) == NSD_OK, NSD_NO_DEVICE,
                    "no OpenCL platform has a device: %s", nsd_last_error());
    NSD_REQUIRE(platform_count > 0, NSD_NO_DEVICE,
                "no OpenCL platform found: install your GPU's OpenCL driver, or pocl-opencl-icd "
                "to run on the CPU");
    return NSD_FAIL(NSD_NO_DEVICE, "no OpenCL platform has a device: check the driver, or install "
                                   "pocl-opencl-icd to run on the CPU");
}

/* One thread at a time: PoCL hands a second caller its devices while the first still sets them up.
 */
static nsd_status list_all(nsd_device_list *all)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    all->count = 0;
    NSD_TRY(nsd_opencl(nsd_enter_opencl(), "look for devices"));
    pthread_mutex_lock(&lock);
    const nsd_status status = ask_platforms(all);
    pthread_mutex_unlock(&lock);
    return status;
}

nsd_status nsd_device_count(unsigned *count)
{
    NSD_REQUIRE_GIVEN(count);
    nsd_device_list all;
    const nsd_status status = list_all(&all);
    *count = all.count;
    return status;
}

static bool is_number(const char *text)
{
    return *text && text[strspn(text, "0123456789")] == '\0';
}

/* A number that is no index can still be part of a name, as in "4090". */
static bool matches(const char *choice, unsigned index, const nsd_device_info *info)
{
    if (strcasecmp(choice, "gpu") == 0)
        return info->type == NSD_DEVICE_GPU;
    if (strcasecmp(choice, "cpu") == 0)
        return info->type == NSD_DEVICE_CPU;
    if (is_number(choice) && strtoul(choice, NULL, 10) < NSD_MAX_DEVICES)
        return strtoul(choice, NULL, 10) == index;
    return strcasestr(info->name, choice) || strcasestr(info->platform, choice) ||
           (strcasecmp(choice, "pocl") == 0 && strcasestr(info->opencl_version, choice));
}

/* Discrete GPUs, then integrated ones, then the rest; within each, lanes times clock. */
static uint64_t merit(cl_device_id id, const nsd_device_info *info)
{
    const uint64_t kind = info->type != NSD_DEVICE_GPU ? 1 : info->shares_host_memory ? 2 : 3;
    const uint64_t lanes =
        (uint64_t)info->compute_units * nsd_query_traits(id, info).lanes_per_unit;
    return (kind << 48) + lanes * info->clock_mhz;
}

nsd_status nsd_find_devices(const char *choice, nsd_device_list *found)
{
    nsd_device_list all;
    NSD_TRY(list_all(&all));
    if (!choice)
        choice = getenv("NEARSIDE_DEVICE");
    if (!choice)
        choice = "";

    nsd_device_info best = {0}, info;
    uint64_t best_merit = 0;
    found->count = 0;
    for (unsigned i = 0; i < all.count; i++) {
        if (nsd_query_capabilities(all.ids[i], &info) != NSD_OK || !matches(choice, i, &info))
            continue;
        const uint64_t own_merit = merit(all.ids[i], &info);
        if (own_merit > best_merit) {
            best = info;
            best_merit = own_merit;
            found->count = 0;
        }
        if (strcmp(info.name, best.name) == 0 && strcmp(info.platform, best.platform) == 0)
            found->ids[found->count++] = all.ids[i];
    }
    NSD_REQUIRE(found->count > 0, NSD_NO_DEVICE,
                "no OpenCL device matches '%s': 'nearside devices' lists them", choice);
    return NSD_OK;
}

nsd_status nsd_device_open(const char *choice, nsd_device **device)
{
    NSD_REQUIRE_GIVEN(device);
    *device = NULL;
    nsd_device_list found;
    NSD_TRY(nsd_find_devices(choice, &found));
    return nsd_device_open_id(found.ids[0], device);
}
