#include "host/managed/host_fault.h"

#include "host/managed/allocation.h"
#include "host/managed/migrate.h"
#include "host/managed/protect.h"
#include "host/measure/trace.h"

static nsd_rights rights_needed(const nsd_host_fault *fault)
{
    return fault->writes ? NSD_MAY_WRITE : NSD_MAY_READ;
}

/* The thread faulted again where its last fault had ended, and no protection has changed since. */
static bool is_repeat(const nsd_host_fault *fault, const nsd_allocation *allocation)
{
    return fault->history.address == fault->address &&
           fault->history.rights_changes == allocation->rights_changes;
}

static nsd_status begin(nsd_host_fault *fault, nsd_allocation *allocation, size_t index,
                        bool counted_already)
{
    nsd_page *page = &allocation->pages[index];
    const bool changes_page = nsd_page_deserved_rights(page) < rights_needed(fault);
    if (!counted_already)
        nsd_allocation_count(allocation,
                             changes_page ? NSD_MANAGED_HOST_FAULTS : NSD_MANAGED_HOST_WAITS, 1);
    fault->history.counted = changes_page;
    fault->begun = true;

    /* A cache took the neighbours' rights with this page's, so one fault gives them all back. */
    if (allocation->member && !changes_page)
        return nsd_update_rights(nsd_whole_tables((nsd_pages){allocation, index, index + 1}));

    bool sequential;
    const nsd_pages wide = nsd_widen_fault(allocation, index, fault->writes, &sequential);
    if (!sequential && nsd_page_note_return(page, allocation->launches))
        nsd_allocation_count(allocation, NSD_MANAGED_PINS, 1);
    const nsd_span span = nsd_span_begin("managed", fault->writes ? "write fault" : "read fault");
    const nsd_status status = nsd_migrate(wide, (nsd_touch){NSD_HOST, fault->writes, false});
    nsd_span_end(span);
    return status;
}

nsd_fault_answer nsd_serve_host_fault(nsd_host_fault *fault)
{
    nsd_allocation *allocation = nsd_find_allocation(fault->address);
    if (!allocation || allocation->info.kind == NSD_SHARED_MEMORY ||
        allocation->failure.status != NSD_OK)
        return NSD_FAULT_FOREIGN;
    if (allocation->errands) {
        allocation->awaited = true;
        return NSD_FAULT_WAITS;
    }
    const size_t index = (size_t)((const char *)fault->address - allocation->storage.start) /
                         allocation->info.page_bytes;
    const nsd_page *page = &allocation->pages[index];

    /* With every right it was something else, such as a jump; with fewer, an untold write. */
    const bool repeat = !fault->begun && is_repeat(fault, allocation);
    if (repeat && page->rights >= NSD_MAY_WRITE)
        return NSD_FAULT_FOREIGN;
    const bool untold_write = repeat && !fault->writes;
    fault->writes |= untold_write;

    /* While it waits, a prefetch may take the page away again. */
    const nsd_status status =
        fault->begun ? nsd_migrate((nsd_pages){allocation, index, index + 1},
                                   (nsd_touch){NSD_HOST, fault->writes, false})
                     : begin(fault, allocation, index, untold_write && fault->history.counted);
    if (status != NSD_OK)
        return NSD_FAULT_FOREIGN;
    if (page->rights < rights_needed(fault)) {
        allocation->awaited = true;
        return NSD_FAULT_WAITS;
    }
    fault->history.address = fault->address;
    fault->history.rights_changes = allocation->rights_changes;
    return NSD_FAULT_ENDED;
}
