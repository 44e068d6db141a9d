#include "host/managed/coherence/allocation.h"

#include "host/measure/trace.h"
#include "host/runtime/counters.h"
#include "host/runtime/device.h"

#include <stdlib.h>
#include <string.h>

static struct {
    nsd_allocation **sorted;
    size_t count, capacity;
} all;

static LIST_HEAD(, nsd_allocation) lists[NSD_LISTS];

nsd_allocation *nsd_allocation_at(size_t index)
{
    return index < all.count ? all.sorted[index] : NULL;
}

size_t nsd_allocation_total(void)
{
    return all.count;
}

/* How many allocations start at `pointer` or below it. */
static size_t count_up_to(const void *pointer)
{
    size_t low = 0, high = all.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if ((uintptr_t)all.sorted[middle]->info.start <= (uintptr_t)pointer)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

nsd_status nsd_register_allocation(nsd_allocation *allocation)
{
    if (all.count == all.capacity) {
        const size_t capacity = 2 * all.capacity + 16;
        nsd_allocation **grown = reallocarray(all.sorted, capacity, sizeof allocation);
        NSD_REQUIRE_MEMORY(grown);
        all.sorted = grown;
        all.capacity = capacity;
    }
    const size_t place = count_up_to(allocation->info.start);
    memmove(all.sorted + place + 1, all.sorted + place, (all.count++ - place) * sizeof allocation);
    all.sorted[place] = allocation;
    return NSD_OK;
}

void nsd_unregister_allocation(nsd_allocation *allocation)
{
    const size_t after = count_up_to(allocation->info.start);
    memmove(all.sorted + after - 1, all.sorted + after, (all.count-- - after) * sizeof allocation);
    for (nsd_list list = 0; list < NSD_LISTS; list++)
        nsd_delist(allocation, list);
}

bool nsd_enlist(nsd_allocation *allocation, nsd_list list)
{
    if (allocation->in[list].le_prev)
        return false;
    LIST_INSERT_HEAD(&lists[list], allocation, in[list]);
    return true;
}

void nsd_delist(nsd_allocation *allocation, nsd_list list)
{
    if (allocation->in[list].le_prev)
        LIST_REMOVE(allocation, in[list]);
    allocation->in[list].le_prev = NULL;
}

nsd_allocation *nsd_first_in(nsd_list list)
{
    return LIST_FIRST(&lists[list]);
}

static size_t offset_in(const nsd_allocation *allocation, const void *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)allocation->info.start;
}

nsd_allocation *nsd_find_allocation(const void *pointer)
{
    const size_t below = count_up_to(pointer);
    nsd_allocation *last = below ? all.sorted[below - 1] : NULL;
    return last && offset_in(last, pointer) < last->storage.bytes ? last : NULL;
}

nsd_slot *nsd_slot_at(const nsd_allocation *allocation, const void *pointer)
{
    return allocation->slabs ? nsd_slab_find(nsd_slab_at(allocation, pointer), pointer) : NULL;
}

nsd_managed_info nsd_extent_at(const nsd_allocation *allocation, const void *pointer)
{
    nsd_managed_info extent = allocation->info;
    const nsd_slot *slot = nsd_slot_at(allocation, pointer);
    if (slot)
        extent.start = nsd_slot_start(nsd_slab_at(allocation, pointer), slot);
    if (allocation->slabs)
        extent.bytes = slot ? slot->bytes : 0;
    return extent;
}

nsd_status nsd_locate_pages(const void *pointer, size_t bytes, nsd_pages *pages)
{
    nsd_allocation *found = nsd_find_allocation(pointer);
    const nsd_managed_info extent = found ? nsd_extent_at(found, pointer) : (nsd_managed_info){0};
    NSD_REQUIRE(found && extent.bytes, NSD_BAD_ARGUMENT, "%p is not in managed memory", pointer);
    NSD_REQUIRE(bytes > 0, NSD_BAD_ARGUMENT, "a range of managed memory cannot be empty");
    const size_t inside = (uintptr_t)pointer - (uintptr_t)extent.start;
    NSD_REQUIRE(inside < extent.bytes && bytes <= extent.bytes - inside, NSD_BAD_ARGUMENT,
                "%zu bytes at offset %zu do not fit a managed allocation of %zu", bytes, inside,
                extent.bytes);
    const size_t offset = offset_in(found, pointer), page_bytes = found->info.page_bytes;
    *pages = (nsd_pages){found, offset / page_bytes, (offset + bytes - 1) / page_bytes + 1};
    return NSD_OK;
}

nsd_status nsd_find_pages(const void *pointer, size_t bytes, nsd_pages *pages)
{
    NSD_TRY(nsd_locate_pages(pointer, bytes, pages));
    return nsd_require_intact(pages->allocation);
}

void nsd_await_requests(nsd_allocation *allocation)
{
    allocation->references++;
    allocation->waiting_calls++;
    while (allocation->requests)
        nsd_managed_wait();
    allocation->waiting_calls--;
    allocation->references--;
    nsd_managed_broadcast();
}

nsd_status nsd_find_idle_pages(const void *pointer, size_t bytes, nsd_pages *pages)
{
    nsd_allocation *found = nsd_find_allocation(pointer);
    if (found && found->requests)
        nsd_await_requests(found);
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
