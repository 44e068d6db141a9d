#include "host/layer/svm_memory.h"

#include "host/layer/ledger.h"
#include "host/managed/loan.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

struct nsd_svm_context {
    nsd_device *device;
    size_t blocks;
    bool released;
    nsd_svm_context *next;
};

cl_icd_dispatch nsd_svm_below;
atomic_bool nsd_svm_in_use;

/* The first lock is held while the driver allocates, so a search has a lock of its own. */
static pthread_mutex_t contexts_lock = PTHREAD_MUTEX_INITIALIZER;
static nsd_svm_context *contexts;
static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks;

#define QUERY(device, key, value) BELOW(clGetDeviceInfo)(device, key, sizeof(value), &(value), NULL)

/* The handle may be a lower stage's, which the library's own queries cannot take. */
static nsd_traits traits_of(cl_device_id device)
{
    cl_device_type type = 0;
    cl_uint vendor = 0;
    cl_platform_id platform = NULL;
    QUERY(device, CL_DEVICE_TYPE, type);
    QUERY(device, CL_DEVICE_VENDOR_ID, vendor);
    nsd_device_info info = {.type = type & CL_DEVICE_TYPE_CPU ? NSD_DEVICE_CPU : NSD_DEVICE_GPU};
    if (QUERY(device, CL_DEVICE_PLATFORM, platform) == CL_SUCCESS)
        clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof info.platform, info.platform, NULL);
    return nsd_traits_for(&info, vendor);
}

/* A capability is a promise, so it is not made where only a later self-test could tell. */
bool nsd_svm_is_emulated_on(cl_device_id device)
{
    cl_device_svm_capabilities svm = 0;
    QUERY(device, CL_DEVICE_SVM_CAPABILITIES, svm);
    if (!(svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER))
        return false;
    const nsd_traits traits = traits_of(device);
    if (traits.on_host)
        return nsd_switched_on("NEARSIDE_SEPARATE_COPIES");
    return traits.svm_maps_by_dma && !(svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
}

/* Returns how many of the driver's devices the context has, or 0. */
static size_t first_device(cl_context context, cl_device_id *first)
{
    size_t bytes = 0;
    clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &bytes);
    cl_device_id *devices = bytes ? malloc(bytes) : NULL;
    if (!devices || clGetContextInfo(context, CL_CONTEXT_DEVICES, bytes, devices, &bytes))
        bytes = 0;
    *first = bytes ? devices[0] : NULL;
    free(devices);
    return bytes / sizeof *first;
}

bool nsd_svm_is_emulated_in(cl_context context)
{
    cl_device_id device;
    return first_device(context, &device) && nsd_svm_is_emulated_on(device);
}

static nsd_status open_device(cl_context context, nsd_device **device)
{
    cl_device_id id;
    NSD_REQUIRE(first_device(context, &id) == 1, NSD_UNSUPPORTED,
                "the context has several devices");
    cl_int code;
    cl_command_queue queue = clCreateCommandQueue(context, id, 0, &code);
    NSD_TRY(nsd_opencl(code, "create a queue"));
    const nsd_status status = nsd_device_wrap(context, queue, device);
    clReleaseCommandQueue(queue);
    return status;
}

static nsd_svm_context **link_of(cl_context context)
{
    nsd_svm_context **link = &contexts;
    while (*link && (*link)->device->context != context)
        link = &(*link)->next;
    return link;
}

static nsd_status enter_context(cl_context context, nsd_svm_context **entered)
{
    nsd_svm_context **link = link_of(context);
    if (!*link) {
        nsd_device *device;
        NSD_TRY(open_device(context, &device));
        *link = calloc(1, sizeof **link);
        if (!*link)
            nsd_device_close(device);
        NSD_REQUIRE_MEMORY(*link);
        (*link)->device = device;
        nsd_svm_in_use = true;
    }
    *entered = *link;
    return NSD_OK;
}

static void close_if_unused(nsd_svm_context *context)
{
    if (context->blocks || !context->released)
        return;
    *link_of(context->device->context) = context->next;
    nsd_device_close(context->device);
    free(context);
}

void nsd_svm_leave_context(cl_context context)
{
    pthread_mutex_lock(&contexts_lock);
    nsd_svm_context *found = *link_of(context);
    if (found) {
        found->released = true;
        close_if_unused(found);
    }
    pthread_mutex_unlock(&contexts_lock);
}

static nsd_status check_request(cl_svm_mem_flags flags, cl_uint alignment)
{
    const cl_svm_mem_flags access = flags & ~(cl_svm_mem_flags)CL_MEM_SVM_FINE_GRAIN_BUFFER;
    NSD_REQUIRE(!(flags & CL_MEM_SVM_ATOMICS), NSD_UNSUPPORTED, "SVM atomics are not emulated");
    NSD_REQUIRE(!access || access == CL_MEM_READ_WRITE || access == CL_MEM_READ_ONLY ||
                    access == CL_MEM_WRITE_ONLY,
                NSD_BAD_ARGUMENT, "its flags are not valid");
    NSD_REQUIRE(!(alignment & (alignment - 1)) && alignment <= sysconf(_SC_PAGESIZE),
                NSD_BAD_ARGUMENT, "an alignment is a power of two up to the system's page");
    return NSD_OK;
}

/* Blocks are padded, so one never ends where another starts. */
static int compare(const void *first, const void *second)
{
    const nsd_svm_block *a = first, *b = second;
    return ((uintptr_t)a->start > (uintptr_t)b->start + b->bytes) -
           ((uintptr_t)b->start > (uintptr_t)a->start + a->bytes);
}

static nsd_status create_memory(nsd_svm_block *block)
{
    nsd_device *device = block->context->device;
    NSD_REQUIRE(block->bytes <= device->info.max_buffer_bytes, NSD_OUT_OF_MEMORY,
                "it is larger than the device's largest buffer");
    /* A loan is of a whole allocation, so a size of page keeps it out of the pools. */
    const nsd_managed_options options = {
        .size = sizeof options, .page_bytes = 64 << 10, .never_map = true};
    NSD_TRY(nsd_managed_alloc(device, block->bytes, &options, (void **)&block->start));
    const nsd_managed_info *info = nsd_managed_get_info(block->start);
    NSD_REQUIRE(info->kind != NSD_PAGED_ONLY, NSD_UNSUPPORTED, "%s", info->reason);
    block->alias = nsd_managed_alias(block->start);
    NSD_REQUIRE(block->alias, NSD_UNSUPPORTED, "the system cannot map the host's copy twice");
    if (block->read_only)
        NSD_TRY(nsd_managed_advise(block->start, block->bytes, NSD_READ_MOSTLY, NSD_HOST));
    /* A system call may be the first to fill it. */
    NSD_TRY(nsd_managed_hold(block->start, block->bytes, NSD_MANAGED_READ_WRITE));
    return nsd_managed_release(block->start, block->bytes);
}

static nsd_status create(cl_context context, nsd_svm_block *block)
{
    NSD_TRY(enter_context(context, &block->context));
    NSD_TRY(create_memory(block));
    pthread_mutex_lock(&blocks_lock);
    const void *node = tsearch(block, &blocks, compare);
    pthread_mutex_unlock(&blocks_lock);
    NSD_REQUIRE_MEMORY(node);
    block->context->blocks++;
    return NSD_OK;
}

void *nsd_svm_allocate(cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment)
{
    nsd_svm_block *block = malloc(sizeof *block);
    if (!block)
        return NULL;
    *block =
        (nsd_svm_block){.bytes = bytes, .read_only = flags & CL_MEM_READ_ONLY, .references = 1};
    pthread_mutex_lock(&contexts_lock);
    const bool made = check_request(flags, alignment) == NSD_OK && create(context, block) == NSD_OK;
    pthread_mutex_unlock(&contexts_lock);
    if (made) {
        nsd_ledger_note("Fine-grained SVM was emulated with managed memory.");
        return block->start;
    }
    nsd_ledger_note("A fine-grained SVM allocation was refused: %s.", nsd_last_error());
    nsd_managed_free(block->start);
    free(block);
    return NULL;
}

static nsd_svm_block *find_locked(const void *pointer)
{
    nsd_svm_block **node = tfind(&(nsd_svm_block){.start = (char *)pointer}, &blocks, compare);
    return node ? *node : NULL;
}

nsd_svm_block *nsd_svm_find(const void *pointer)
{
    if (!nsd_svm_in_use)
        return NULL;
    pthread_mutex_lock(&blocks_lock);
    nsd_svm_block *block = find_locked(pointer);
    if (block)
        block->references++;
    pthread_mutex_unlock(&blocks_lock);
    return block;
}

nsd_svm_block *nsd_svm_remove(const void *start)
{
    pthread_mutex_lock(&blocks_lock);
    nsd_svm_block *block = find_locked(start);
    if (block && block->start == start)
        tdelete(block, &blocks, compare);
    else
        block = NULL;
    pthread_mutex_unlock(&blocks_lock);
    return block;
}

void nsd_svm_release(nsd_svm_block *block)
{
    if (!block || --block->references)
        return;
    pthread_mutex_lock(&contexts_lock);
    nsd_managed_free(block->start);
    block->context->blocks--;
    close_if_unused(block->context);
    pthread_mutex_unlock(&contexts_lock);
    free(block);
}
