/* Prefetch and advice. */
#include "host/managed/cache/requests.h"
#include "host/managed/coherence/protect.h"
#include "host/managed/vm/faults.h"
#include "host/measure/trace.h"
#include "host/runtime/device.h"

static nsd_status require_location(nsd_location location)
{
    NSD_REQUIRE(location == NSD_HOST || location == NSD_DEVICE, NSD_BAD_ARGUMENT,
                "%d is no location: give NSD_HOST or NSD_DEVICE", location);
    return NSD_OK;
}

static nsd_status move_in_order(nsd_device *device, nsd_pages pages, nsd_location to)
{
    nsd_allocation *allocation = pages.allocation;
    const nsd_touch touch = {.by = to,
                             .writes = to == NSD_HOST && nsd_predict_write(pages),
                             .prefetch = true,
                             .in_device_queue = device == allocation->device};
    NSD_TRY(nsd_catch_faults());
    if (allocation->member)
        return nsd_post_request(pages, touch, device);
    /* Without a cache, a paged-only allocation has no device memory. */
    if (allocation->info.kind == NSD_PAGED_ONLY && to == NSD_DEVICE)
        return NSD_OK;
    if (!touch.in_device_queue)
        NSD_TRY(nsd_add_user(pages, device, true));
    NSD_TRY(nsd_move_pages(pages, touch));
    return nsd_follow_transfers(allocation, device);
}

/* A lone page thrashes under prefetches as it does under faults, and where the device can map it,
 * it is pinned as well. Any other prefetch ends pins. Returns whether the pages are to move. */
static bool update_pins(nsd_pages pages, nsd_location to)
{
    nsd_allocation *allocation = pages.allocation;
    nsd_page *first = &allocation->pages[pages.first];
    if (nsd_is_lone(pages) && allocation->info.maps) {
        if (to == NSD_HOST && nsd_page_note_return(first, allocation->launches))
            nsd_allocation_count(allocation, NSD_MANAGED_PINS, 1);
        return to == NSD_HOST || !first->pinned;
    }
    for (nsd_page *page = first; page < allocation->pages + pages.end; page++) {
        page->pinned = false;
        page->bounces = 0;
    }
    return true;
}

static nsd_status prefetch(nsd_device *device, const void *pointer, size_t bytes, nsd_location to)
{
    nsd_pages pages;
    NSD_TRY(nsd_find_pages(pointer, bytes, &pages));
    /* The allocation may be joining a cache. */
    if (!pages.allocation->member)
        NSD_TRY(nsd_find_idle_pages(pointer, bytes, &pages));
    NSD_TRY(nsd_require_usable_by(pages.allocation, device));
    for (size_t i = pages.first; i < pages.end; i++)
        pages.allocation->pages[i].prefetched = (uint8_t)to;
    if (pages.allocation->info.kind == NSD_SHARED_MEMORY || !update_pins(pages, to))
        return NSD_OK;
    nsd_forget_streams(pages.allocation);
    const nsd_span span = nsd_span_begin("managed", "prefetch");
    const nsd_status status = move_in_order(device, pages, to);
    nsd_span_end(span);
    return status;
}

nsd_status nsd_managed_prefetch(nsd_device *device, const void *pointer, size_t bytes,
                                nsd_location to)
{
    NSD_REQUIRE_GIVEN(device);
    NSD_TRY(require_location(to));
    NSD_TRY_LOCKED(prefetch(device, pointer, bytes, to));
    return NSD_OK;
}

static nsd_status advise(const void *pointer, size_t bytes, nsd_advice advice,
                         nsd_location location, bool set)
{
    NSD_REQUIRE(advice >= NSD_READ_MOSTLY && advice <= NSD_ACCESSED_BY, NSD_BAD_ARGUMENT,
                "%d is no kind of advice", advice);
    if (advice == NSD_ACCESSED_BY || (advice == NSD_PREFERRED_LOCATION && set))
        NSD_TRY(require_location(location));
    nsd_pages pages;
    NSD_TRY(nsd_find_idle_pages(pointer, bytes, &pages));
    const nsd_managed_info *info = &pages.allocation->info;
    nsd_forget_readiness(pages);
    for (size_t i = pages.first; i < pages.end; i++) {
        nsd_page *page = &pages.allocation->pages[i];
        nsd_page_advise(page, advice, location, set, info->maps);
        if (info->kind == NSD_SHARED_MEMORY) {
            page->resident = NSD_BOTH_SIDES;
            page->mapped = false;
        }
    }
    /* Unsetting read-mostly may leave the host without its copy. */
    return advice == NSD_READ_MOSTLY && !set ? nsd_update_protection(pages) : NSD_OK;
}

nsd_status nsd_managed_advise(const void *pointer, size_t bytes, nsd_advice advice,
                              nsd_location location)
{
    NSD_TRY_LOCKED(advise(pointer, bytes, advice, location, true));
    return NSD_OK;
}

nsd_status nsd_managed_unadvise(const void *pointer, size_t bytes, nsd_advice advice,
                                nsd_location location)
{
    NSD_TRY_LOCKED(advise(pointer, bytes, advice, location, false));
    return NSD_OK;
}
