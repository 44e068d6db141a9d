/* What the played cards say of themselves, and how they split. The facts are from ROCm/clr's
 * cl_device.cpp and intel/compute-runtime's cl_device_caps.cpp and context.cpp. */
#include "tests/shim/inside.h"

#include <CL/cl_ext.h>
#include <string.h>

#define AMD "AMD Accelerated Parallel Processing"
#define INTEL "Intel(R) OpenCL Graphics"

/* AMD gives its preferred group size as the largest, and counts a pair of RDNA's CUs as a unit. */
const shim_card_facts shim_cards[SHIM_CARDS] = {
    [SHIM_MI210] = {"mi210", AMD, "gfx90a:sramecc+:xnack-", "AMD Instinct MI210", SHIM_AMD, 104,
                    1700, 256, .fp64 = true},
    [SHIM_RX6800] = {"rx6800", AMD, "gfx1030", "AMD Radeon RX 6800", SHIM_AMD, 30, 2475, 256,
                     .fp64 = true},
    [SHIM_A770] = {"a770", INTEL, "Intel(R) Arc(TM) A770 Graphics", NULL, SHIM_INTEL, 512, 2400,
                   1024, .fp64 = false},
    [SHIM_MAX1550] = {"max1550", INTEL, "Intel(R) Data Center GPU Max 1550", NULL, SHIM_INTEL, 1024,
                      1600, 1024, .fp64 = true, .two_tiles = true},
    [SHIM_IRIS_XE] = {"iris-xe", INTEL, "Intel(R) Iris(R) Xe Graphics", NULL, SHIM_INTEL, 96, 1300,
                      512, .integrated = true},
    [SHIM_H100] = {"h100", "NVIDIA CUDA", "NVIDIA H100 80GB HBM3", NULL, SHIM_NVIDIA, 132, 1980,
                   1024, .fp64 = true},
};

enum {
    FIRST_BUS = 0x43,
    SECOND_BUS = 0xc3,
    QUERY_PCI_BUS_INFO_KHR = 0x410f,
    QUERY_UUID_KHR = 0x106a
};

/* A real sub-device stands for the second card. */
static cl_device_id second_device;

/* All cards are on one real platform, which is named for the card that was last asked for it. */
static _Thread_local const shim_card_facts *last_asked;

static bool is_sub_device(cl_device_id device)
{
    cl_device_id parent = NULL;
    REAL(clGetDeviceInfo)(device, CL_DEVICE_PARENT_DEVICE, sizeof parent, &parent, NULL);
    return parent && device != second_device;
}

static cl_int halve(cl_device_id device, cl_uint count, cl_device_id *halves, cl_uint *count_ret)
{
    const cl_device_partition_property how[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0};
    return REAL(clCreateSubDevices)(device, how, count, halves, count_ret);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count)
{
    const cl_int code = REAL(clGetDeviceIDs)(platform, shim_played.card ? CL_DEVICE_TYPE_CPU : type,
                                             room, devices, count);
    if (code != CL_SUCCESS || !shim_played.second_card || room < 2 || !count)
        return code;
    cl_device_id halves[2];
    if (!second_device && halve(*devices, 2, halves, NULL) == CL_SUCCESS)
        second_device = *halves;
    devices[1] = second_device;
    *count = 2;
    return code;
}

typedef struct {
    size_t size;
    void *value;
    size_t *size_ret;
    cl_int *code;
} query;

/* NULL for a query that the driver does not know. */
static bool answer(query asked, const void *data, size_t bytes)
{
    *asked.code = !data || (asked.value && asked.size < bytes) ? CL_INVALID_VALUE : CL_SUCCESS;
    if (data && asked.value && asked.size >= bytes)
        memcpy(asked.value, data, bytes);
    if (data && asked.size_ret)
        *asked.size_ret = bytes;
    return true;
}

#define ANSWER(type, value) answer(asked, &(type){value}, sizeof(type))

static bool answer_text(query asked, const char *text)
{
    return answer(asked, text, text ? strlen(text) + 1 : 0);
}

static bool answer_identity(query asked, cl_device_info key, const shim_card_facts *card,
                            cl_uchar bus)
{
    const bool amd = card->vendor == SHIM_AMD;
    const cl_uchar topology[24] = {CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD, [21] = bus};
    const cl_uint pci[4] = {0, bus};
    switch (key) {
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_VENDOR_ID:
        return ANSWER(cl_uint, card->vendor);
    case CL_DEVICE_NAME:
        return answer_text(asked, card->name);
    case CL_DEVICE_BOARD_NAME_AMD:
        return answer_text(asked, card->board);
    case CL_DEVICE_TOPOLOGY_AMD:
        return answer(asked, amd ? topology : NULL, sizeof topology);
    case QUERY_PCI_BUS_INFO_KHR:
        return answer(asked, amd ? NULL : pci, sizeof pci);
    case QUERY_UUID_KHR:
        return amd && answer(asked, NULL, 0);
    case CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV:
        return card->vendor == SHIM_NVIDIA && ANSWER(cl_bool, shim_played.display);
    default:
        return false;
    }
}

bool shim_card_answers(cl_device_id device, cl_device_info key, size_t size, void *value,
                       size_t *size_ret, cl_int *code)
{
    if (!shim_played.card)
        return false;
    const bool second = device == second_device, tile = is_sub_device(device);
    const shim_card_facts *card = &shim_cards[second ? shim_played.second_card : shim_played.card];
    const bool amd = card->vendor == SHIM_AMD, splits = card->two_tiles && !tile;
    const query asked = {size, value, size_ret, code};
    switch (key) {
    case CL_DEVICE_PLATFORM:
        last_asked = card;
        return false;
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(cl_uint, tile ? card->units / 2 : card->units);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
        return ANSWER(cl_uint, card->mhz);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
        return ANSWER(cl_uint, 1);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(cl_bool, card->integrated);
    case CL_DEVICE_SVM_CAPABILITIES:
        return ANSWER(cl_bitfield, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
                                       (amd ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0));
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
        return ANSWER(cl_uint, amd ? card->units : 2U * splits);
    case CL_DEVICE_PARTITION_PROPERTIES:
        return ANSWER(cl_device_partition_property,
                      splits ? CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN : 0);
    default:
        return answer_identity(asked, key, card, second ? SECOND_BUS : FIRST_BUS);
    }
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info key, size_t size, void *value,
                         size_t *size_ret)
{
    if (!shim_played.card || !last_asked || key != CL_PLATFORM_NAME)
        return REAL(clGetPlatformInfo)(platform, key, size, value, size_ret);
    cl_int code;
    answer_text((query){size, value, size_ret, &code}, last_asked->platform);
    return code;
}

cl_int shim_create_sub_devices(cl_device_id device, const cl_device_partition_property *properties,
                               cl_uint count, cl_device_id *devices, cl_uint *count_ret)
{
    if (!shim_played.card)
        return REAL(clCreateSubDevices)(device, properties, count, devices, count_ret);
    if (!shim_cards[shim_played.card].two_tiles ||
        *properties != CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN)
        return CL_INVALID_VALUE;
    return halve(device, count, devices, count_ret);
}

/* The latest contexts. PoCL's own record names a sub-device's root. */
static struct {
    cl_context context;
    cl_device_id device;
} contexts[64];
static _Atomic size_t context_count;

#define CONTEXT(number) contexts[(number) % (sizeof contexts / sizeof *contexts)]

void shim_note_context(cl_context context, cl_device_id device)
{
    const size_t number = context_count++;
    CONTEXT(number).context = context;
    CONTEXT(number).device = device;
}

/* Intel's context serves only the devices that it was made with. */
bool shim_context_serves(cl_context context, cl_device_id device)
{
    if (shim_cards[shim_played.card].vendor != SHIM_INTEL)
        return true;
    for (size_t number = context_count; number-- > 0;)
        if (CONTEXT(number).context == context)
            return CONTEXT(number).device == device;
    return true;
}

/* Intel takes as much of a value as the parameter holds (kernel.cpp). */
cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    const bool lenient = shim_cards[shim_played.card].vendor == SHIM_INTEL;
    cl_int code = REAL(clSetKernelArg)(kernel, index, size, value);
    cl_kernel_arg_address_qualifier space = 0;
    if (lenient && code == CL_INVALID_ARG_SIZE)
        clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                           NULL);
    while (space == CL_KERNEL_ARG_ADDRESS_PRIVATE && code == CL_INVALID_ARG_SIZE && size-- > 1)
        code = REAL(clSetKernelArg)(kernel, index, size, value);
    return code;
}
