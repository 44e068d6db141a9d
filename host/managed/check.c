/* The self-check of managed memory, which guards each allocation. It uses the module's
 * own kernels: one tells where an array is, and the other follows that address to copy it. */
#include "host/managed/check.h"

#include "host/managed/lifetime.h"
#include "host/runtime/commands.h"
#include "host/runtime/error.h"
#include "host/runtime/self_check.h"
#include "host/runtime/system.h"

#include <stdio.h>
#include <string.h>

#define SOURCE "#include <nearside/managed/host_memory.cl>"

enum {
    WORDS = 20000 /* each array reaches into another page of the default size */
};

typedef struct {
    cl_ulong4 copy; /* as copy_scattered() reads it */
    uint32_t from[WORDS], to[WORDS];
} check_memory;

typedef struct {
    nsd_device *device;
    const nsd_managed_options *options;
    cl_kernel locate, copy;
    check_memory *memory;
} managed_check;

/* The host holds the pages instead of faulting, because the caller's thread may block SIGSEGV. */
static nsd_status run_and_hold(const managed_check *check, cl_kernel kernel, size_t items)
{
    const nsd_managed_use use = {.pointer = check->memory};
    NSD_TRY(nsd_managed_launch(check->device, kernel, 1, items, &use, 1));
    NSD_TRY(nsd_device_finish(check->device));
    return nsd_managed_hold(check->memory, sizeof *check->memory, NSD_MANAGED_READ_WRITE);
}

static nsd_status round_trip(const managed_check *check)
{
    check_memory *memory = check->memory;
    const size_t items = nsd_min(128, nsd_device_get_info(check->device)->max_group_size);
    cl_ulong address;
    NSD_TRY(run_and_hold(check, check->locate, 1));
    memcpy(&address, memory->from, sizeof address);
    memory->copy = (cl_ulong4){{address, offsetof(check_memory, to), WORDS / 4, false}};
    for (size_t i = 0; i < WORDS; i++)
        memory->from[i] = (uint32_t)nsd_mix(i);
    NSD_TRY(nsd_managed_release(memory, sizeof *memory));
    NSD_REQUIRE(address != 0, NSD_BAD_DATA, "a kernel's write did not reach the host");
    NSD_TRY(run_and_hold(check, check->copy, items));
    size_t right = 0;
    while (right < WORDS && memory->to[right] == (uint32_t)nsd_mix(right))
        right++;
    NSD_TRY(nsd_managed_release(memory, sizeof *memory));
    NSD_REQUIRE(right == WORDS, NSD_BAD_DATA, "word %zu came back wrong from a kernel's copy",
                right);
    return NSD_OK;
}

static nsd_status allocate(managed_check *check)
{
    NSD_TRY(nsd_create_allocation(check->device, sizeof *check->memory, check->options,
                                  (void **)&check->memory));
    const nsd_managed_info *info = nsd_managed_get_info(check->memory);
    NSD_REQUIRE(info->kind != NSD_PAGED_ONLY, NSD_UNSUPPORTED, "%s", info->reason);
    return NSD_OK;
}

static nsd_status run_check(void *context)
{
    managed_check *check = context;
    const cl_uint groups = 1;
    if (!check->memory)
        NSD_TRY(allocate(check));
    NSD_TRY(nsd_kernel_build(check->device, SOURCE, NULL, "write_own_address", &check->locate));
    NSD_TRY(nsd_managed_set_arg(check->locate, 0, check->memory->from));
    NSD_TRY(nsd_kernel_build(check->device, SOURCE, NULL, "copy_scattered", &check->copy));
    NSD_TRY(nsd_managed_set_arg(check->copy, 0, &check->memory->copy));
    NSD_TRY(nsd_set_args(check->copy, 1, &NSD_ARG(groups), 1));
    NSD_TRY(nsd_managed_set_arg(check->copy, 2, check->memory));
    return round_trip(check);
}

/* A pass holds for the kind of memory that `example` has. */
static nsd_status check_kind_of(managed_check *check, const void *example)
{
    char code[sizeof SOURCE + 32];
    snprintf(code, sizeof code, "/* kind %d */\n" SOURCE, nsd_managed_get_info(example)->kind);
    const nsd_status status =
        nsd_self_check(check->device, "managed memory", code, run_check, check);
    nsd_release_kernel(check->locate);
    nsd_release_kernel(check->copy);
    return status;
}

nsd_status nsd_check_managed(nsd_device *device, const nsd_managed_options *options)
{
    managed_check check = {.device = device, .options = options};
    nsd_status status = allocate(&check);
    if (status == NSD_OK)
        status = check_kind_of(&check, check.memory);
    nsd_destroy_allocation(check.memory);
    return status;
}

nsd_status nsd_create_checked_allocation(nsd_device *device, size_t bytes,
                                         const nsd_managed_options *options, void **pointer)
{
    NSD_TRY(nsd_create_allocation(device, bytes, options, pointer));
    if (nsd_managed_get_info(*pointer)->kind == NSD_PAGED_ONLY)
        return NSD_OK;
    managed_check check = {.device = device, .options = options};
    const nsd_status status = check_kind_of(&check, *pointer);
    nsd_destroy_allocation(check.memory);
    /* If the caller's memory left no room for the check's, a later allocation runs it. */
    if (status == NSD_OK || status == NSD_UNSUPPORTED)
        return NSD_OK;
    nsd_destroy_allocation(*pointer);
    *pointer = NULL;
    return status;
}
