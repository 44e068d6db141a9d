#include "host/managed/host_copy.h"

#include "host/managed/coherence/allocation.h"
#include "host/managed/vm/faults.h"

#include <string.h>

static nsd_status gain_access(const void *managed, size_t bytes, nsd_protection needed)
{
    for (bool resolved = true;;) {
        nsd_pages pages;
        NSD_TRY(nsd_find_idle_pages(managed, bytes, &pages));
        if (pages.allocation->info.kind == NSD_SHARED_MEMORY ||
            pages.allocation->pages[pages.first].protection >= needed)
            return NSD_OK;
        NSD_REQUIRE(resolved, NSD_UNSUPPORTED, "managed pages cannot move in a forked child");
        nsd_managed_unlock();
        resolved = nsd_queue_fault(managed, needed == NSD_PROT_READ_WRITE);
        nsd_managed_lock();
    }
}

nsd_status nsd_read_on_host(const void *managed, void *to, size_t bytes)
{
    NSD_TRY(gain_access(managed, bytes, NSD_PROT_READ));
    memcpy(to, managed, bytes);
    return NSD_OK;
}

nsd_status nsd_write_on_host(void *managed, const void *from, size_t bytes)
{
    NSD_TRY(gain_access(managed, bytes, NSD_PROT_READ_WRITE));
    if (from)
        memcpy(managed, from, bytes);
    else
        memset(managed, 0, bytes);
    return NSD_OK;
}
