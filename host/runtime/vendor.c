#include "host/runtime/vendor.h"

#include "cl/runtime/self_test.clh"
#include "host/runtime/commands.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Older headers lack these names. */
enum {
    MEMORY_LOCATION_HOST_NV = 1,
    TOPOLOGY_PCIE_AMD = 1,
    QUERY_UUID_KHR = 0x106a,
    QUERY_KERNEL_TIMEOUT_NV = 0x4005,
    QUERY_TOPOLOGY_AMD = 0x4037,
    QUERY_BOARD_NAME_AMD = 0x4038,
    QUERY_PCI_BUS_INFO_KHR = 0x410f
};

/* AMD's CL_DEVICE_NAME is only the architecture, such as "gfx90a:xnack-". */
static void prepend_board_name(cl_device_id id, nsd_device_info *info)
{
    char board[129] = "", architecture[120];
    if (clGetDeviceInfo(id, QUERY_BOARD_NAME_AMD, sizeof board - 1, board, NULL) || !*board)
        return;
    snprintf(architecture, sizeof architecture, "%.119s", info->name);
    snprintf(info->name, sizeof info->name, "%s (%s)", board, architecture);
}

/* AMD's topology lacks the PCI domain, so the card is looked for among those of the amdgpu driver.
 * If several domains have one at that place, no address is better than another card's. */
static void query_amd_address(cl_device_id id, nsd_device_info *info)
{
    struct {
        cl_uint type;
        cl_uchar unused[17], bus, device, function;
    } topology = {0};
    if (clGetDeviceInfo(id, QUERY_TOPOLOGY_AMD, sizeof topology, &topology, NULL) ||
        topology.type != TOPOLOGY_PCIE_AMD)
        return;
    char place[12], pattern[PATH_MAX];
    snprintf(place, sizeof place, "%02x:%02x.%x", topology.bus, topology.device,
             topology.function & 0xf);
    snprintf(pattern, sizeof pattern, "%s/bus/pci/drivers/amdgpu/*:%s", nsd_sysfs_root(), place);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0) {
        snprintf(info->pci_address, sizeof info->pci_address, "0000:%.10s", place);
        return;
    }
    if (found.gl_pathc == 1)
        snprintf(info->pci_address, sizeof info->pci_address, "%s",
                 strrchr(*found.gl_pathv, '/') + 1);
    globfree(&found);
}

void nsd_vendor_query_identity(cl_device_id id, nsd_device_info *info)
{
    prepend_board_name(id, info);
    cl_uint pci[4];
    if (clGetDeviceInfo(id, QUERY_PCI_BUS_INFO_KHR, sizeof pci, pci, NULL) == CL_SUCCESS)
        snprintf(info->pci_address, sizeof info->pci_address, "%04x:%02x:%02x.%x", pci[0] & 0xffff,
                 pci[1] & 0xff, pci[2] & 0xff, pci[3] & 0xf);
    else
        query_amd_address(id, info);

    cl_uchar uuid[16];
    if (clGetDeviceInfo(id, QUERY_UUID_KHR, sizeof uuid, uuid, NULL) != CL_SUCCESS)
        return;
    char *next = info->uuid;
    for (size_t i = 0; i < sizeof uuid; i++) {
        const bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        next += sprintf(next, "%s%02x", starts_group ? "-" : "", uuid[i]);
    }
}

bool nsd_vendor_reports_watchdog(cl_device_id id)
{
    cl_bool limited = CL_FALSE;
    clGetDeviceInfo(id, QUERY_KERNEL_TIMEOUT_NV, sizeof limited, &limited, NULL);
    return limited;
}

static nsd_status run_self_test(nsd_device *device, cl_kernel kernel, nsd_buffer *buffer,
                                nsd_self_test *test)
{
    cl_mem memory = nsd_buffer_mem(buffer);
    NSD_TRY(nsd_buffer_write(buffer, 0, sizeof *test, test));
    NSD_TRY(NSD_SET_ARGS(kernel, NSD_ARG(memory)));
    NSD_TRY(nsd_kernel_launch(device, kernel, 1, 1));
    return nsd_buffer_read(buffer, 0, sizeof *test, test);
}

static bool passes_self_test(nsd_device *device, nsd_self_test *test)
{
    cl_kernel kernel = NULL;
    nsd_buffer *buffer = NULL;
    *test = (nsd_self_test){.sent = {1.5F, -2, 3.25F, 4}};
    bool passed = nsd_kernel_build(device, "#include <nearside/runtime/self_test.cl>", NULL,
                                   "self_test", &kernel) == NSD_OK &&
                  nsd_buffer_create(device, sizeof *test, &buffer) == NSD_OK &&
                  run_self_test(device, kernel, buffer, test) == NSD_OK;
    nsd_buffer_destroy(buffer);
    nsd_release_kernel(kernel);
    for (size_t i = 0; i < NSD_COUNT_OF(test->sent); i++)
        passed = passed && test->received[i] == test->sent[i];
    return passed && test->has_streaming_hints;
}

void nsd_vendor_enable_extras(nsd_device *device)
{
    static const char *const options[] = {
        [NSD_EXTRAS_CPU_BUILTINS] = "-DNSD_CPU_BUILTINS", [NSD_EXTRAS_PTX] = "-DNSD_PTX"};
    const char *extras = options[device->traits.extras];
    snprintf(device->defines, sizeof device->defines, "%s", extras ? extras : "");
    nsd_self_test test;
    if (!extras || nsd_switched_on("NEARSIDE_PORTABLE") || !passes_self_test(device, &test)) {
        nsd_device_forgo_extras(device);
        return;
    }
    device->info.streaming_hints = true;
    /* Tables by unit rely on ids that run from 0 to the number of units. */
    device->info.unit_ids = test.unit_id_limit == device->info.compute_units &&
                            test.unit_id < test.unit_id_limit && test.cycles > 0;
    if (device->info.unit_ids)
        snprintf(device->defines, sizeof device->defines, "%s -DNSD_UNIT_IDS", extras);
}

const char *nsd_vendor_sharing_option(const nsd_device *device)
{
    return device->traits.extras == NSD_EXTRAS_PTX ? "-DNSD_PTX_SHARING" : NULL;
}

nsd_status nsd_vendor_create_host_resident(const nsd_device *device, size_t bytes, cl_mem *memory)
{
    typedef cl_mem (*creator)(cl_context, cl_mem_flags, cl_bitfield, size_t, void *, cl_int *);
    cl_platform_id platform = NULL;
    clGetDeviceInfo(device->id, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    const creator create =
        (creator)clGetExtensionFunctionAddressForPlatform(platform, "clCreateBufferNV");
    NSD_REQUIRE(create, NSD_UNSUPPORTED, "%s cannot reach host memory", device->info.name);
    cl_int code;
    *memory =
        create(device->context, CL_MEM_READ_WRITE, MEMORY_LOCATION_HOST_NV, bytes, NULL, &code);
    return nsd_opencl(code, "allocate host memory for the device");
}
