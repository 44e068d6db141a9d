#include "host/managed/vm/storage.h"

#include "host/paging/coherence.h"
#include "host/runtime/buffer.h"
#include "host/runtime/device.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A page's view changes while other threads use it: an access meets the old view or the new one, or
 * it faults. ThreadSanitizer would count mmap() as a write. */
#ifdef __SANITIZE_THREAD__
#define CHANGE_VIEW(...) (syscall(SYS_mmap, __VA_ARGS__) != -1)
#else
#define CHANGE_VIEW(...) (mmap(__VA_ARGS__) != MAP_FAILED)
#endif

#define REQUIRE_SYSTEM(condition)                                                                  \
    NSD_REQUIRE(condition, NSD_OUT_OF_MEMORY, "cannot map managed memory: %s", strerror(errno))

size_t nsd_storage_padding(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* Drivers do not align to system pages, and a protected page must hold none of their data.
 * While other threads are at work, NVIDIA's can refuse a block that it has room for. */
static nsd_status allocate_svm(nsd_storage *storage, cl_svm_mem_flags flags)
{
    const size_t padding = nsd_storage_padding(), max_tries = 16;
    for (size_t tries = 0; !storage->svm && tries < max_tries; tries++)
        storage->svm = clSVMAlloc(storage->device->context, CL_MEM_READ_WRITE | flags,
                                  storage->bytes + padding, 0);
    NSD_REQUIRE(storage->svm, NSD_OUT_OF_MEMORY, "%s cannot allocate %s of shared virtual memory",
                storage->device->info.name, nsd_bytes_label(storage->bytes).chars);
    storage->start = (char *)storage->svm + -(uintptr_t)storage->svm % padding;
    nsd_device_charge(storage->device, storage->bytes);
    return NSD_OK;
}

bool nsd_storage_map_zeros(const nsd_storage *storage)
{
    return mmap(storage->start, storage->bytes, PROT_READ | PROT_WRITE,
                MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

/* For memory that a driver has pinned. */
static nsd_status protect_pinned(nsd_storage *storage)
{
    nsd_create_views(storage->start, storage->bytes, NULL, &storage->views);
    REQUIRE_SYSTEM(mprotect(storage->start, storage->bytes, PROT_READ | PROT_WRITE) == 0);
    NSD_TRY(nsd_storage_show(storage, NSD_WRITE_VIEW, NSD_NO_VIEW, 0, storage->bytes));
    nsd_fill_views(&storage->views);
    return NSD_OK;
}

/* A CPU device's kernels run in this process and can use the alias. A simulator's (no SVM) cannot.
 */
static void set_alias(nsd_storage *storage, char *alias, size_t mapped_bytes)
{
    const nsd_device *device = storage->device;
    storage->alias = alias;
    storage->alias_bytes = alias ? mapped_bytes : 0;
    if (device->traits.on_host && device->info.coarse_svm && storage->kind != NSD_SEPARATE_COPIES)
        storage->device_address = (uintptr_t)alias;
}

static nsd_status create_shared(nsd_storage *storage)
{
    const bool fine = storage->device->info.fine_svm;
    NSD_TRY(allocate_svm(storage, fine ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0));
    if (storage->bytes >= NSD_HUGE_PAGE_BYTES)
        madvise(storage->start, storage->bytes, MADV_HUGEPAGE);
    memset(storage->start, 0, storage->bytes);
    set_alias(storage, storage->start, 0);
    return NSD_OK;
}

/* A file starts as zeros. The driver's own host copy gets them from the device. */
static nsd_status zero_both_copies(const nsd_storage *storage, cl_command_queue queue)
{
    static const cl_uint4 zeros;
    const nsd_ordering ordering = {.queue = queue};
    nsd_status status = nsd_enqueue_svm_fill(storage->device, storage->start, storage->bytes,
                                             NSD_ARG(zeros), &ordering);
    if (status == NSD_OK && storage->file < 0)
        status = nsd_storage_copy(storage, NSD_HOST, 0, storage->bytes, &ordering);
    const cl_int code = clFinish(queue);
    return status == NSD_OK ? nsd_opencl(code, "allocate managed memory") : status;
}

static nsd_status create_mapped(nsd_storage *storage, cl_command_queue queue)
{
    NSD_TRY(allocate_svm(storage, 0));
    NSD_TRY(zero_both_copies(storage, queue));
    set_alias(storage, nsd_map_again(storage->start, storage->bytes, NULL), storage->bytes);
    return protect_pinned(storage);
}

static nsd_status create_file(nsd_storage *storage, size_t bytes)
{
    storage->file = memfd_create("nearside-managed", MFD_CLOEXEC);
    REQUIRE_SYSTEM(storage->file >= 0 && ftruncate(storage->file, (off_t)bytes) == 0);
    void *alias = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, storage->file, 0);
    REQUIRE_SYSTEM(alias != MAP_FAILED);
    set_alias(storage, alias, bytes);
    return NSD_OK;
}

static nsd_status map_side(const nsd_storage *storage, nsd_location side, size_t offset,
                           size_t bytes, int protection)
{
    const size_t in_file = offset + (side == NSD_DEVICE ? storage->bytes : 0);
    REQUIRE_SYSTEM(CHANGE_VIEW(storage->start + offset, bytes, protection, MAP_FIXED | MAP_SHARED,
                               storage->file, (off_t)in_file));
    return NSD_OK;
}

/* The host's copy is a file, which takes the place of the driver's own at the allocation's
 * addresses. Copies go through the alias, so the driver never meets a protected page. */
static nsd_status create_copied(nsd_storage *storage, cl_command_queue queue)
{
    NSD_TRY(allocate_svm(storage, 0));
    NSD_TRY(create_file(storage, storage->bytes));
    NSD_TRY(zero_both_copies(storage, queue));
    NSD_TRY(map_side(storage, NSD_HOST, 0, storage->bytes, PROT_NONE));
    nsd_create_views(storage->start, storage->bytes, NULL, &storage->views);
    return NSD_OK;
}

static nsd_status create_emulated(nsd_storage *storage)
{
    NSD_TRY(allocate_svm(storage, 0));
    NSD_TRY(create_file(storage, 2 * storage->bytes));
    cl_int code;
    storage->device_copy = clCreateBuffer(storage->device->context, CL_MEM_USE_HOST_PTR,
                                          storage->bytes, storage->alias + storage->bytes, &code);
    NSD_TRY(nsd_opencl(code, "allocate managed memory"));
    NSD_TRY(map_side(storage, NSD_HOST, 0, storage->bytes, PROT_NONE));
    nsd_create_views(storage->start, storage->bytes, storage->alias + storage->bytes,
                     &storage->views);
    return NSD_OK;
}

static nsd_status find_address(const nsd_area *area, uint64_t *address)
{
    cl_kernel kernel;
    NSD_TRY(nsd_kernel_build(area->device, "#include <nearside/managed/host_memory.cl>", NULL,
                             "write_own_address", &kernel));
    nsd_status status = NSD_SET_ARGS(kernel, NSD_ARG(area->memory));
    if (status == NSD_OK)
        status = nsd_kernel_launch(area->device, kernel, 1, 1);
    if (status == NSD_OK)
        status = nsd_device_finish(area->device);
    clReleaseKernel(kernel);
    memcpy(address, area->host, sizeof *address);
    memset(area->host, 0, sizeof *address);
    return status;
}

static nsd_status create_reachable(nsd_device *device, size_t bytes, nsd_host_memory *memory)
{
    NSD_TRY(nsd_area_create(device, NSD_AREA_HOST_RESIDENT, bytes, false, &memory->reachable));
    memory->start = memory->reachable.host;
    return find_address(&memory->reachable, &memory->device_address);
}

static nsd_status pin_host_memory(nsd_device *device, size_t bytes, nsd_host_memory *memory)
{
    NSD_TRY(nsd_pinned_create(device, bytes, &memory->pinned));
    memory->start = memset(memory->pinned.host, 0, bytes);
    return NSD_OK;
}

static void destroy_host_memory(nsd_host_memory *memory)
{
    nsd_area_destroy(&memory->reachable);
    nsd_pinned_destroy(&memory->pinned);
    *memory = (nsd_host_memory){0};
}

/* Allocates zeros, unless the driver cannot pin them or nothing would be gained. */
static void create_host_memory(nsd_device *device, size_t bytes, nsd_host_memory *memory)
{
    nsd_coherence_mode coherence;
    *memory = (nsd_host_memory){0};
    if (device->info.shares_host_memory || device->traits.on_host ||
        bytes > device->info.max_buffer_bytes ||
        nsd_coherence_mode_of(device, &coherence) != NSD_OK)
        return;
    const nsd_status status = coherence.kind == NSD_AREA_HOST_RESIDENT
                                  ? create_reachable(device, bytes, memory)
                                  : pin_host_memory(device, bytes, memory);
    if (status != NSD_OK)
        destroy_host_memory(memory);
}

/* The driver's addresses are never protected. The application gets a second mapping. */
static bool create_pinned(nsd_storage *storage)
{
    nsd_host_memory *pinned = &storage->pinned;
    create_host_memory(storage->device, storage->bytes, pinned);
    storage->start = pinned->start ? nsd_map_again(pinned->start, storage->bytes, NULL) : NULL;
    if (!storage->start)
        destroy_host_memory(pinned);
    storage->alias = pinned->start;
    storage->device_address = pinned->device_address;
    return storage->start;
}

static nsd_status create_paged(nsd_storage *storage)
{
    if (create_pinned(storage))
        return protect_pinned(storage);
    NSD_TRY(create_file(storage, storage->bytes));
    void *start = mmap(NULL, storage->bytes, PROT_NONE, MAP_SHARED, storage->file, 0);
    REQUIRE_SYSTEM(start != MAP_FAILED);
    storage->start = start;
    nsd_create_views(start, storage->bytes, NULL, &storage->views);
    return NSD_OK;
}

nsd_status nsd_storage_create(nsd_device *device, nsd_managed_kind kind, size_t bytes,
                              cl_command_queue queue, nsd_storage *storage)
{
    *storage = (nsd_storage){.device = device, .kind = kind, .bytes = bytes, .file = -1};
    switch (kind) {
    case NSD_SHARED_MEMORY:
        return create_shared(storage);
    case NSD_SEPARATE_COPIES:
        return device->traits.svm_maps_by_dma ? create_mapped(storage, queue)
                                              : create_copied(storage, queue);
    case NSD_EMULATED_COPIES:
        return create_emulated(storage);
    default:
        return create_paged(storage);
    }
}

/* The driver must get back ordinary memory. If that cannot be restored, the block is leaked. */
static void free_svm(const nsd_storage *storage)
{
    const bool restored = storage->file >= 0
                              ? nsd_storage_map_zeros(storage)
                              : !mprotect(storage->start, storage->bytes, PROT_READ | PROT_WRITE);
    if (restored || storage->file < 0)
        clSVMFree(storage->device->context, storage->svm);
    nsd_device_refund(storage->device, storage->bytes);
}

void nsd_storage_destroy(nsd_storage *storage)
{
    if (!storage->device)
        return;
    nsd_destroy_views(&storage->views);
    if (storage->svm)
        free_svm(storage);
    else if (storage->start)
        munmap(storage->start, storage->bytes);
    if (storage->device_copy)
        clReleaseMemObject(storage->device_copy);
    if (storage->alias_bytes)
        munmap(storage->alias, storage->alias_bytes);
    destroy_host_memory(&storage->pinned);
    if (storage->file >= 0)
        close(storage->file);
    *storage = (nsd_storage){0};
}

nsd_status nsd_storage_copy(const nsd_storage *storage, nsd_location to, size_t offset,
                            size_t bytes, const nsd_ordering *ordering)
{
    if (storage->kind == NSD_SEPARATE_COPIES && storage->file < 0)
        return nsd_enqueue_svm_refresh(storage->device, storage->start + offset, bytes,
                                       to == NSD_HOST, ordering);
    char *host = storage->alias + offset;
    if (storage->kind == NSD_SEPARATE_COPIES)
        return nsd_enqueue_svm_copy(storage->device, storage->start + offset, bytes, host,
                                    to == NSD_HOST, ordering);
    if (to == NSD_HOST)
        return nsd_enqueue_read(storage->device, storage->device_copy, offset, bytes, host,
                                ordering);
    return nsd_enqueue_write(storage->device, storage->device_copy, offset, bytes, host, ordering);
}

nsd_status nsd_storage_show(nsd_storage *storage, nsd_view from, nsd_view to, size_t offset,
                            size_t bytes)
{
    static const int protections[NSD_VIEWS] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE,
                                               PROT_READ | PROT_WRITE};
    const bool changes_side = from == NSD_DEVICE_VIEW || to == NSD_DEVICE_VIEW;
    if (changes_side || bytes > NSD_MAX_BYTES_WITHOUT_VIEWS) {
        nsd_hide_view(&storage->views, from, offset, bytes);
        if (nsd_show_view(&storage->views, to, offset, bytes))
            return NSD_OK;
    }
    if (changes_side)
        return map_side(storage, to == NSD_DEVICE_VIEW ? NSD_DEVICE : NSD_HOST, offset, bytes,
                        protections[to]);
    NSD_REQUIRE(mprotect(storage->start + offset, bytes, protections[to]) == 0, NSD_OUT_OF_MEMORY,
                "cannot protect managed memory: %s", strerror(errno));
    return NSD_OK;
}
