#include "host/layer/devices.h"

#include "cl/partition/protocol.clh"
#include "host/layer/budget.h"
#include "host/layer/ledger.h"
#include "host/layer/parts.h"
#include "host/layer/settings.h"
#include "host/layer/stage.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

static cl_icd_dispatch below;

#define ANSWER(answer) nsd_layer_answer(&(answer), sizeof(answer), room, value, needed)

/* Whether the layer makes the device's sub-devices. */
static bool is_emulated(const nsd_part *part)
{
    return part && !part->model->info.sub_devices && part->model->info.compute_units > 1;
}

static cl_int answer_splitting(nsd_part *part, cl_device_info key, size_t room, void *value,
                               size_t *needed)
{
    const cl_uint units = (cl_uint)nsd_min(part->model->info.compute_units, NSD_MAX_UNITS);
    if (key == CL_DEVICE_PARTITION_MAX_SUB_DEVICES)
        return ANSWER(units);
    const bool has_domains = nsd_part_has_domains(part);
    const cl_device_affinity_domain domains =
        has_domains ? CL_DEVICE_AFFINITY_DOMAIN_NUMA | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE
                    : 0;
    if (key == CL_DEVICE_PARTITION_AFFINITY_DOMAIN)
        return ANSWER(domains);
    static const cl_device_partition_property kinds[] = {CL_DEVICE_PARTITION_EQUALLY,
                                                         CL_DEVICE_PARTITION_BY_COUNTS,
                                                         CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN};
    return nsd_layer_answer(kinds, (has_domains ? 3 : 2) * sizeof *kinds, room, value, needed);
}

static cl_int answer_lineage(const nsd_part *part, cl_device_info key, size_t room, void *value,
                             size_t *needed)
{
    const cl_uint references = part->references;
    if (key == CL_DEVICE_PARTITION_TYPE)
        return nsd_layer_answer(part->made_by, part->made_by_bytes, room, value, needed);
    return key == CL_DEVICE_PARENT_DEVICE ? ANSWER(part->parent->shown) : ANSWER(references);
}

/* Under --partition, a sub-device of the driver's has the part as its parent. */
static cl_int answer_parent(cl_device_id shown, size_t room, void *value, size_t *needed)
{
    cl_device_id parent = NULL, above = NULL;
    const cl_int code =
        clGetDeviceInfo(shown, CL_DEVICE_PARENT_DEVICE, sizeof parent, &parent, NULL);
    if (parent && nsd_layer_settings_get()->parts)
        clGetDeviceInfo(parent, CL_DEVICE_PARENT_DEVICE, sizeof above, &above, NULL);
    if (above && nsd_real_device(above) == parent)
        parent = above;
    return code == CL_SUCCESS ? ANSWER(parent) : code;
}

static cl_int answer_memory(cl_device_id shown, cl_device_info key, size_t room, void *value,
                            size_t *needed)
{
    cl_ulong bytes = 0;
    const cl_int code = clGetDeviceInfo(nsd_real_device(shown), key, sizeof bytes, &bytes, NULL);
    const uint64_t budget = nsd_layer_budget_of(shown);
    if (budget && budget < bytes)
        bytes = budget;
    return code == CL_SUCCESS ? ANSWER(bytes) : code;
}

static cl_int get_device_info(cl_device_id shown, cl_device_info key, size_t room, void *value,
                              size_t *needed)
{
    static const cl_bool no = CL_FALSE;
    nsd_part *invented = nsd_part_if_invented(shown), *part;
    cl_device_id asked = invented ? invented->real : shown;
    switch (key) {
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        if ((part = nsd_part_of(shown)) && part->model->parent)
            return ANSWER(part->model->info.compute_units);
        break;
    case CL_DEVICE_AVAILABLE:
        if ((part = nsd_part_of(shown)) && part->unavailable)
            return ANSWER(no);
        break;
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return answer_memory(shown, key, room, value, needed);
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
    case CL_DEVICE_PARTITION_PROPERTIES:
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
        if (is_emulated(part = nsd_part_of(shown)))
            return answer_splitting(part, key, room, value, needed);
        asked = nsd_real_device(shown);
        break;
    case CL_DEVICE_PARENT_DEVICE:
    case CL_DEVICE_PARTITION_TYPE:
    case CL_DEVICE_REFERENCE_COUNT:
        if (invented)
            return answer_lineage(invented, key, room, value, needed);
        if (key == CL_DEVICE_PARENT_DEVICE)
            return answer_parent(shown, room, value, needed);
        break;
    default:
        break;
    }
    return BELOW(clGetDeviceInfo)(asked, key, room, value, needed);
}

/* What clCreateSubDevices() was asked for. */
typedef struct {
    unsigned count, units[NSD_MAX_UNITS];
    size_t length; /* of the properties, with their ending zero */
} split_request;

static cl_int read_equally(unsigned available, cl_device_partition_property each,
                           split_request *request)
{
    if (each <= 0)
        return CL_INVALID_VALUE;
    request->count = (unsigned)nsd_min((size_t)(available / each), NSD_MAX_UNITS);
    for (unsigned i = 0; i < request->count; i++)
        request->units[i] = (unsigned)each;
    return request->count ? CL_SUCCESS : CL_DEVICE_PARTITION_FAILED;
}

static cl_int read_counts(unsigned available, const cl_device_partition_property *counts,
                          split_request *request)
{
    for (; *counts != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END; counts++) {
        if (*counts < 0 || *counts > available || request->count == NSD_MAX_UNITS)
            return CL_INVALID_DEVICE_PARTITION_COUNT;
        available -= request->units[request->count++] = (unsigned)*counts;
    }
    request->length += request->count;
    return request->count ? CL_SUCCESS : CL_INVALID_DEVICE_PARTITION_COUNT;
}

static cl_int read_request(nsd_part *part, const cl_device_partition_property *how,
                           split_request *request)
{
    const unsigned available = part->model->info.compute_units;
    *request = (split_request){.length = 3};
    if (how[0] == CL_DEVICE_PARTITION_EQUALLY)
        return read_equally(available, how[1], request);
    if (how[0] == CL_DEVICE_PARTITION_BY_COUNTS)
        return read_counts(available, how + 1, request);
    request->count = 2;
    const bool by_side = how[0] == CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN &&
                         (how[1] == CL_DEVICE_AFFINITY_DOMAIN_NUMA ||
                          how[1] == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE);
    return by_side && nsd_part_has_domains(part) ? CL_SUCCESS : CL_INVALID_VALUE;
}

static cl_int create_sub_devices(cl_device_id shown, const cl_device_partition_property *how,
                                 cl_uint room, cl_device_id *ids, cl_uint *count)
{
    static const cl_device_partition_property numa[] = {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
                                                        CL_DEVICE_AFFINITY_DOMAIN_NUMA, 0};
    nsd_part *part = nsd_part_of(shown);
    const bool by_domain = how && how[0] == CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN;
    if (!is_emulated(part) || (by_domain && part->model->info.affinity_domains))
        return BELOW(clCreateSubDevices)(nsd_real_device(shown), how, room, ids, count);
    split_request request;
    const cl_int code = how ? read_request(part, how, &request) : CL_INVALID_VALUE;
    if (code != CL_SUCCESS || (ids && room < request.count))
        return code != CL_SUCCESS ? code : CL_INVALID_VALUE;
    if (ids &&
        nsd_part_split(part, request.count, by_domain ? NULL : request.units,
                       by_domain ? numa : how, request.length * sizeof *how, ids) != NSD_OK) {
        nsd_ledger_note("A device could not be split: %s.", nsd_last_error());
        return CL_DEVICE_PARTITION_FAILED;
    }
    if (count)
        *count = request.count;
    return CL_SUCCESS;
}

static cl_int retain_device(cl_device_id shown)
{
    nsd_part *part = nsd_part_if_invented(shown);
    if (part)
        part->references++;
    return part ? CL_SUCCESS : BELOW(clRetainDevice)(shown);
}

static cl_int release_device(cl_device_id shown)
{
    nsd_part *part = nsd_part_if_invented(shown);
    if (part)
        part->references--;
    return part ? CL_SUCCESS : BELOW(clReleaseDevice)(shown);
}

static cl_int create_sub_devices_ext(cl_device_id shown,
                                     const cl_device_partition_property_ext *how, cl_uint room,
                                     cl_device_id *ids, cl_uint *count)
{
    if (nsd_part_if_invented(shown))
        return CL_INVALID_VALUE;
    return BELOW(clCreateSubDevicesEXT)(nsd_real_device(shown), how, room, ids, count);
}

static cl_int get_both_timers(cl_device_id shown, cl_ulong *device_time, cl_ulong *host_time)
{
    return BELOW(clGetDeviceAndHostTimer)(nsd_real_device(shown), device_time, host_time);
}

static cl_int get_host_timer(cl_device_id shown, cl_ulong *time)
{
    return BELOW(clGetHostTimer)(nsd_real_device(shown), time);
}

void nsd_layer_stack_devices(cl_icd_dispatch *table)
{
    below = *table;
    table->clGetDeviceInfo = get_device_info;
    table->clCreateSubDevices = create_sub_devices;
    table->clCreateSubDevicesEXT = create_sub_devices_ext;
    table->clRetainDevice = table->clRetainDeviceEXT = retain_device;
    table->clReleaseDevice = table->clReleaseDeviceEXT = release_device;
    table->clGetDeviceAndHostTimer = get_both_timers;
    table->clGetHostTimer = get_host_timer;
}
