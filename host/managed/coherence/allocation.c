#include "host/managed/coherence/allocation.h"

#include "host/measure/trace.h"
#include "host/runtime/counters.h"
#include "host/runtime/device.h"

static nsd_allocation *allocations;

nsd_allocation *nsd_first_allocation(void)
{
    return allocations;
}

void nsd_register_allocation(nsd_allocation *allocation)
{
    allocation->next = allocations;
    allocations = allocation;
}

void nsd_unregister_allocation(nsd_allocation *allocation)
{
    nsd_allocation **link = &allocations;
    while (*link != allocation)
        link = &(*link)->next;
    *link = allocation->next;
}

static size_t offset_in(const nsd_allocation *allocation, const void *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)allocation->info.start;
}

nsd_allocation *nsd_find_allocation(const void *pointer)
{
    nsd_allocation *each = allocations;
    while (each && offset_in(each, pointer) >= each->storage.bytes)
        each = each->next;
    return each;
}

nsd_status nsd_locate_pages(const void *pointer, size_t bytes, nsd_pages *pages)
{
    nsd_allocation *found = nsd_find_allocation(pointer);
    NSD_REQUIRE(found, NSD_BAD_ARGUMENT, "%p is not in managed memory", pointer);
    NSD_REQUIRE(bytes > 0, NSD_BAD_ARGUMENT, "a range of managed memory cannot be empty");
    const size_t offset = offset_in(found, pointer), size = found->info.bytes;
    NSD_REQUIRE(offset < size && bytes <= size - offset, NSD_BAD_ARGUMENT,
                "%zu bytes at offset %zu do not fit a managed allocation of %zu", bytes, offset,
                size);
    const size_t page_bytes = found->info.page_bytes;
    *pages = (nsd_pages){found, offset / page_bytes, (offset + bytes - 1) / page_bytes + 1};
    return NSD_OK;
}

nsd_status nsd_find_pages(const void *pointer, size_t bytes, nsd_pages *pages)
{
    NSD_TRY(nsd_locate_pages(pointer, bytes, pages));
    return nsd_require_intact(pages->allocation);
}

nsd_status nsd_find_idle_pages(const void *pointer, size_t bytes, nsd_pages *pages)
{
    for (const nsd_allocation *found; (found = nsd_find_allocation(pointer)) && found->requests;)
        nsd_managed_wait();
    return nsd_find_pages(pointer, bytes, pages);
}

nsd_status nsd_require_intact(const nsd_allocation *allocation)
{
    NSD_REQUIRE(allocation->failure.status == NSD_OK, allocation->failure.status,
                "this managed memory is lost: %s", allocation->failure.message);
    return NSD_OK;
}

nsd_status nsd_require_usable_by(const nsd_allocation *allocation, const nsd_device *device)
{
    NSD_REQUIRE(device->context == allocation->device->context, NSD_BAD_ARGUMENT,
                "this managed memory was allocated for a device with another context%s",
                device->parent ? ": allocate it for the partition, if the driver gives each its own"
                               : "");
    return NSD_OK;
}

nsd_status nsd_keep_failure(nsd_allocation *allocation, nsd_status status)
{
    nsd_failure_note(&allocation->failure, status);
    return status;
}

_Static_assert(NSD_COUNT_MANAGED_BYTES_TO_HOST - NSD_COUNT_MANAGED_HOST_FAULTS ==
                   NSD_MANAGED_BYTES_TO_HOST,
               "the totals follow the order of nsd_managed_counter");

void nsd_allocation_count(nsd_allocation *allocation, nsd_managed_counter counter, uint64_t amount)
{
    if (amount == 0)
        return;
    const nsd_count_kind total = (nsd_count_kind)(NSD_COUNT_MANAGED_HOST_FAULTS + counter);
    allocation->counts[counter] += amount;
    nsd_count(total, amount);
    nsd_trace_total(total);
}
