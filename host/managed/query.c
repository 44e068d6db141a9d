/* Queries of residency, advice and counters. Results are stored after the lock is released, since
 * their destination may be managed memory. */
#include "host/managed/coherence/allocation.h"

const nsd_managed_info *nsd_managed_get_info(const void *pointer)
{
    nsd_managed_lock();
    const nsd_allocation *allocation = nsd_find_allocation(pointer);
    const nsd_managed_info *info = allocation ? &allocation->info : NULL;
    if (allocation && allocation->slabs) {
        const nsd_slot *slot = nsd_slot_at(allocation, pointer);
        info = slot ? nsd_slot_info(nsd_slab_at(allocation, pointer), slot, info) : NULL;
    }
    nsd_managed_unlock();
    return info;
}

static bool has_property(const nsd_page *page, nsd_page_property property)
{
    const bool has[] = {
        [NSD_PAGES_IN_RANGE] = true,
        [NSD_PAGES_UNTOUCHED] = !page->resident,
        [NSD_PAGES_ON_HOST] = page->resident & NSD_HOST,
        [NSD_PAGES_ON_DEVICE] = page->resident & NSD_DEVICE,
        [NSD_PAGES_MAPPED] = page->mapped,
        [NSD_PAGES_PINNED] = page->pinned,
        [NSD_PAGES_HELD] = page->holds,
        [NSD_PAGES_READ_MOSTLY] = page->read_mostly,
        [NSD_PAGES_PREFERRING_HOST] = page->preferred == NSD_HOST,
        [NSD_PAGES_PREFERRING_DEVICE] = page->preferred == NSD_DEVICE,
        [NSD_PAGES_ACCESSED_BY_HOST] = page->accessed_by & NSD_HOST,
        [NSD_PAGES_ACCESSED_BY_DEVICE] = page->accessed_by & NSD_DEVICE,
        [NSD_PAGES_LAST_PREFETCHED_TO_HOST] = page->prefetched == NSD_HOST,
        [NSD_PAGES_LAST_PREFETCHED_TO_DEVICE] = page->prefetched == NSD_DEVICE,
    };
    return has[property];
}

static nsd_status count_pages(const void *pointer, size_t bytes, nsd_page_property property,
                              size_t *count)
{
    nsd_pages pages;
    NSD_TRY(nsd_find_idle_pages(pointer, bytes, &pages));
    for (size_t i = pages.first; i < pages.end; i++)
        *count += has_property(&pages.allocation->pages[i], property);
    return NSD_OK;
}

nsd_status nsd_managed_query(const void *pointer, size_t bytes, nsd_page_property property,
                             size_t *pages)
{
    NSD_REQUIRE_GIVEN(pages);
    NSD_REQUIRE((unsigned)property <= NSD_PAGES_LAST_PREFETCHED_TO_DEVICE, NSD_BAD_ARGUMENT,
                "%d is no property of pages", property);
    size_t count = 0;
    NSD_TRY_LOCKED(count_pages(pointer, bytes, property, &count));
    *pages = count;
    return NSD_OK;
}

static nsd_status read_counter(const void *pointer, nsd_managed_counter counter, uint64_t *value)
{
    nsd_pages pages;
    NSD_TRY(nsd_locate_pages(pointer, 1, &pages));
    *value = pages.allocation->counts[counter];
    return NSD_OK;
}

nsd_status nsd_managed_count(const void *pointer, nsd_managed_counter counter, uint64_t *value)
{
    NSD_REQUIRE_GIVEN(value);
    NSD_REQUIRE((unsigned)counter < NSD_MANAGED_COUNTERS, NSD_BAD_ARGUMENT,
                "%d is no counter of managed memory", counter);
    uint64_t count = 0;
    NSD_TRY_LOCKED(read_counter(pointer, counter, &count));
    *value = count;
    return NSD_OK;
}
