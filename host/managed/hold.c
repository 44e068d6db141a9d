/* Keeping pages on the host, for system calls. */
#include "host/managed/hold.h"

#include "host/managed/cache/requests.h"

void nsd_add_holds(nsd_pages pages)
{
    for (size_t i = pages.first; i < pages.end; i++)
        pages.allocation->held_pages += pages.allocation->pages[i].holds++ == 0;
}

void nsd_drop_holds(nsd_pages pages)
{
    for (size_t i = pages.first; i < pages.end; i++)
        pages.allocation->held_pages -= --pages.allocation->pages[i].holds == 0;
}

static bool have_arrived(nsd_pages pages)
{
    const nsd_allocation *allocation = pages.allocation;
    for (size_t i = pages.first; i < pages.end; i++)
        if (allocation->pages[i].transfer > allocation->transfers.completed ||
            allocation->pages[i].exposures)
            return false;
    /* A chunk's requests are launches, which leave a held page where it is. */
    return !allocation->requests || allocation->slabs;
}

static nsd_status bring_and_wait(nsd_pages pages, bool writes)
{
    NSD_TRY(nsd_move_pages(pages, (nsd_touch){.by = NSD_HOST, .writes = writes}));
    const nsd_allocation *allocation = pages.allocation;
    while (!have_arrived(pages) && allocation->failure.status == NSD_OK)
        nsd_managed_wait();
    return nsd_require_intact(allocation);
}

static nsd_status release(const void *pointer, size_t bytes)
{
    nsd_pages pages;
    NSD_TRY(nsd_locate_pages(pointer, bytes, &pages));
    nsd_slot *slot = nsd_slot_at(pages.allocation, pointer);
    for (size_t i = pages.first; i < pages.end; i++)
        NSD_REQUIRE(slot ? slot->holds : pages.allocation->pages[i].holds, NSD_BAD_ARGUMENT,
                    "part of that range of managed memory is not held");
    nsd_drop_holds(pages);
    if (slot)
        slot->holds--;
    return NSD_OK;
}

static nsd_status hold(const void *pointer, size_t bytes, bool writes)
{
    nsd_pages pages;
    NSD_TRY(nsd_find_idle_pages(pointer, bytes, &pages));
    const nsd_allocation *allocation = pages.allocation;
    for (size_t i = pages.first; i < pages.end; i++)
        NSD_REQUIRE(allocation->pages[i].holds < UINT16_MAX, NSD_BAD_ARGUMENT,
                    "a managed page is already held %u times", UINT16_MAX);
    nsd_slot *slot = nsd_slot_at(allocation, pointer);
    nsd_add_holds(pages);
    if (slot)
        slot->holds++;
    const nsd_status status = bring_and_wait(pages, writes);
    if (status != NSD_OK)
        release(pointer, bytes);
    return status;
}

nsd_status nsd_managed_hold(const void *pointer, size_t bytes, nsd_managed_access access)
{
    NSD_REQUIRE(access == NSD_MANAGED_READ || access == NSD_MANAGED_READ_WRITE, NSD_BAD_ARGUMENT,
                "%d is no kind of access", access);
    NSD_TRY_LOCKED(hold(pointer, bytes, access == NSD_MANAGED_READ_WRITE));
    return NSD_OK;
}

nsd_status nsd_managed_release(const void *pointer, size_t bytes)
{
    NSD_TRY_LOCKED(release(pointer, bytes));
    return NSD_OK;
}
