#include "host/managed/coherence/host_fault.h"

#include "host/managed/coherence/allocation.h"
#include "host/managed/coherence/migrate.h"
#include "host/managed/coherence/protect.h"
#include "host/measure/trace.h"

static nsd_protection protection_needed(const nsd_host_fault *fault)
{
    return fault->writes ? NSD_PROT_READ_WRITE : NSD_PROT_READ;
}

/* The thread faulted at the same address as last time, and no protection has changed since. */
static bool is_repeat(const nsd_host_fault *fault, const nsd_allocation *allocation)
{
    return fault->history.address == fault->address &&
           fault->history.protection_version == allocation->protection_version;
}

static nsd_status migrate_to_host(nsd_pages pages, bool writes, nsd_pages *write_back)
{
    const nsd_touch touch = {.by = NSD_HOST,
                             .writes = writes,
                             .in_device_queue =
                                 nsd_is_lone(pages) && nsd_waits_only_for_device_queue(pages)};
    bool needs_write_back;
    NSD_TRY(nsd_migrate(pages, touch, &needs_write_back));
    if (needs_write_back)
        *write_back = pages;
    return NSD_OK;
}

static nsd_status begin(nsd_host_fault *fault, nsd_allocation *allocation, size_t index,
                        bool counted_already, nsd_pages *write_back)
{
    nsd_page *page = &allocation->pages[index];
    const bool changes_page = nsd_page_allowed_protection(page) < protection_needed(fault);
    if (!counted_already)
        nsd_allocation_count(allocation,
                             changes_page ? NSD_MANAGED_HOST_FAULTS : NSD_MANAGED_HOST_WAITS, 1);
    fault->history.counted = changes_page;
    fault->begun = true;

    /* A cache restricts a whole page table at once, so one fault restores all of it. */
    if (allocation->member && !changes_page)
        return nsd_update_protection(nsd_whole_tables((nsd_pages){allocation, index, index + 1}));

    bool sequential;
    const nsd_pages wide = nsd_widen_fault(allocation, index, fault->writes, &sequential);
    if (!sequential && nsd_page_note_return(page, allocation->launches))
        nsd_allocation_count(allocation, NSD_MANAGED_PINS, 1);
    if (fault->writes)
        nsd_note_write(allocation, index);
    const bool writes = fault->writes || (!sequential && nsd_predict_write(wide));
    const nsd_span span = nsd_span_begin("managed", fault->writes ? "write fault" : "read fault");
    const nsd_status status = migrate_to_host(wide, writes, write_back);
    nsd_span_end(span);
    return status;
}

nsd_fault_result nsd_serve_host_fault(nsd_host_fault *fault, nsd_pages *write_back)
{
    nsd_allocation *allocation = nsd_find_allocation(fault->address);
    if (!allocation || allocation->info.kind == NSD_SHARED_MEMORY ||
        allocation->failure.status != NSD_OK)
        return NSD_FAULT_FOREIGN;
    if (allocation->requests || (allocation->loans && allocation->lent_to == NSD_DEVICE)) {
        allocation->has_waiter = true;
        return NSD_FAULT_PENDING;
    }
    const size_t index = (size_t)((const char *)fault->address - allocation->storage.start) /
                         allocation->info.page_bytes;
    const nsd_page *page = &allocation->pages[index];

    /* A repeat on a writable page is not a data access: a jump, for example. On any other page it
     * is a write that the system did not report as one. */
    const bool repeat = !fault->begun && is_repeat(fault, allocation);
    if (repeat && page->protection >= NSD_PROT_READ_WRITE)
        return NSD_FAULT_FOREIGN;
    const bool inferred_write = repeat && !fault->writes;
    fault->writes |= inferred_write;

    /* While it waits, a prefetch may take the page away again. */
    const nsd_status status =
        fault->begun
            ? migrate_to_host((nsd_pages){allocation, index, index + 1}, fault->writes, write_back)
            : begin(fault, allocation, index, inferred_write && fault->history.counted, write_back);
    if (status != NSD_OK)
        return NSD_FAULT_FOREIGN;
    if (page->protection < protection_needed(fault)) {
        allocation->has_waiter = true;
        return NSD_FAULT_PENDING;
    }
    fault->history.address = fault->address;
    fault->history.protection_version = allocation->protection_version;
    return NSD_FAULT_RESOLVED;
}
