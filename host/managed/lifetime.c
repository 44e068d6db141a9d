#include "host/managed/lifetime.h"

#include "host/managed/cache/cache.h"
#include "host/managed/service.h"
#include "host/managed/vm/faults.h"
#include "host/managed/vm/svm_test.h"
#include "host/runtime/buffer.h"
#include "host/runtime/device.h"
#include "host/runtime/system.h"

#include <stdlib.h>
#include <string.h>

nsd_status nsd_take_managed_options(const nsd_managed_options *given, nsd_managed_options *options)
{
    NSD_TRY(nsd_take_options(options, sizeof *options, given));
    options->separate_copies |= nsd_switched_on("NEARSIDE_SEPARATE_COPIES");
    if (!options->page_bytes)
        return NSD_OK;
    const size_t page = options->page_bytes, least = nsd_storage_padding();
    NSD_REQUIRE(page >= least && page <= NSD_HUGE_PAGE_BYTES && !(page & (page - 1)),
                NSD_BAD_ARGUMENT, "a managed page is a power of two from %s to 2 MiB, not %zu",
                nsd_bytes_label(least).chars, page);
    return NSD_OK;
}

static nsd_managed_info of_kind(nsd_managed_kind kind, const char *reason)
{
    return (nsd_managed_info){.kind = kind, .reason = reason};
}

static nsd_managed_info choose_kind(nsd_device *device, size_t bytes,
                                    const nsd_managed_options *options)
{
    const nsd_device_info *info = &device->info;
    if (options->paged_only)
        return of_kind(NSD_PAGED_ONLY, "it was allocated as paged only");
    if (!info->coarse_svm)
        return of_kind(NSD_PAGED_ONLY, "the device has no shared virtual memory");
    const size_t rounded = nsd_divide_up(bytes, options->page_bytes) * options->page_bytes;
    if (nsd_device_require_room(device, rounded, rounded + nsd_storage_padding(), "it") != NSD_OK)
        return of_kind(NSD_PAGED_ONLY, "it is larger than the device has room for");
    const bool on_host = device->traits.on_host && info->shares_host_memory;
    if (on_host && (options->separate_copies || !info->fine_svm))
        return of_kind(NSD_EMULATED_COPIES, "two copies are kept in the host's memory");
    if (info->shares_host_memory && (info->fine_svm || nsd_svm_has_one_copy(device)))
        return of_kind(NSD_SHARED_MEMORY, "the device uses the host's memory");
    if (nsd_svm_min_page(device))
        return of_kind(NSD_SEPARATE_COPIES, "the driver keeps a copy on each side");
    return of_kind(NSD_PAGED_ONLY, "the driver's shared virtual memory failed the self-test");
}

static nsd_status describe(nsd_allocation *allocation, size_t bytes,
                           const nsd_managed_options *options)
{
    nsd_managed_info *info = &allocation->info;
    NSD_TRY(nsd_catch_faults());
    *info = choose_kind(allocation->device, bytes, options);
    info->bytes = bytes;
    info->page_bytes = options->page_bytes;
    if (info->kind == NSD_SEPARATE_COPIES)
        info->page_bytes = nsd_max(info->page_bytes, nsd_svm_min_page(allocation->device));
    allocation->page_count = nsd_divide_up(bytes, info->page_bytes);
    return info->kind == NSD_SHARED_MEMORY ? NSD_OK : nsd_service_start();
}

static nsd_status create_pages(nsd_allocation *allocation)
{
    const bool shared = allocation->info.kind == NSD_SHARED_MEMORY;
    const nsd_page fresh = {.resident = shared ? NSD_BOTH_SIDES : 0, .current = NSD_BOTH_SIDES};
    allocation->pages = malloc(allocation->page_count * sizeof fresh);
    allocation->ready =
        calloc(nsd_divide_up(allocation->page_count, NSD_READY_PAGES), sizeof *allocation->ready);
    NSD_REQUIRE_MEMORY(allocation->pages && allocation->ready);
    for (size_t i = 0; i < allocation->page_count; i++)
        allocation->pages[i] = fresh;
    return NSD_OK;
}

static nsd_status set_up(nsd_allocation *allocation, size_t bytes,
                         const nsd_managed_options *options)
{
    NSD_TRY_LOCKED(describe(allocation, bytes, options));
    NSD_TRY(create_pages(allocation));
    NSD_TRY(nsd_device_create_queue(allocation->device, &allocation->transfers.queue));
    NSD_TRY(nsd_storage_create(allocation->device, allocation->info.kind,
                               nsd_pages_bytes(nsd_all_pages(allocation)),
                               allocation->transfers.queue, &allocation->storage));
    if (options->never_map)
        allocation->storage.device_address = 0;
    allocation->info.start = allocation->storage.start;
    allocation->info.maps =
        allocation->info.kind == NSD_SHARED_MEMORY || allocation->storage.device_address;
    NSD_TRY_LOCKED(nsd_register_allocation(allocation));
    return NSD_OK;
}

static void destroy(nsd_allocation *allocation)
{
    nsd_close_transfers(allocation);
    nsd_storage_destroy(&allocation->storage);
    nsd_device_close(allocation->device);
    free(allocation->pages);
    free(allocation->ready);
    free(allocation->slabs);
    free(allocation);
}

static nsd_status require_host_room(size_t bytes)
{
    const uint64_t available =
        bytes >= NSD_HUGE_PAGE_BYTES ? nsd_host_bytes_available() : UINT64_MAX;
    NSD_REQUIRE(bytes <= available && bytes <= SIZE_MAX / 4, NSD_OUT_OF_MEMORY,
                "managed memory needs %s on the host, where %s is available",
                nsd_bytes_label(bytes).chars, nsd_bytes_label(available).chars);
    return NSD_OK;
}

nsd_status nsd_create_allocation(nsd_device *device, size_t bytes,
                                 const nsd_managed_options *options, void **pointer)
{
    nsd_managed_options taken = {0};
    NSD_TRY(nsd_take_managed_options(options, &taken));
    if (!taken.page_bytes)
        taken.page_bytes = NSD_DEFAULT_PAGE_BYTES;
    NSD_TRY(require_host_room(bytes));

    nsd_allocation *allocation = calloc(1, sizeof *allocation);
    NSD_REQUIRE_MEMORY(allocation);
    allocation->device = nsd_device_retain(device);
    const nsd_status status = set_up(allocation, bytes, &taken);
    if (status != NSD_OK) {
        destroy(allocation);
        return status;
    }
    *pointer = allocation->info.start;
    return NSD_OK;
}

static nsd_status unregister(void *pointer, nsd_allocation **allocation)
{
    for (;;) {
        nsd_allocation *found = *allocation = nsd_find_allocation(pointer);
        NSD_REQUIRE(found && found->info.start == pointer, NSD_BAD_ARGUMENT,
                    "%p is not a managed allocation, or is already free", pointer);
        NSD_REQUIRE(!found->held_pages, NSD_BAD_ARGUMENT,
                    "%zu pages of this managed memory are held: release them first",
                    found->held_pages);
        if (found->references || found->requests)
            nsd_managed_wait();
        else if (found->member)
            nsd_leave_cache(found, false);
        else
            break;
    }
    nsd_unregister_allocation(*allocation);
    return NSD_OK;
}

nsd_status nsd_destroy_allocation(void *pointer)
{
    if (!pointer)
        return NSD_OK;
    nsd_allocation *allocation;
    nsd_managed_lock();
    const nsd_status status = unregister(pointer, &allocation);
    nsd_managed_unlock();
    if (status == NSD_OK)
        destroy(allocation);
    return status;
}
