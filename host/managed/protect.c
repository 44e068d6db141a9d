#include "host/managed/protect.h"

#include "host/managed/allocation.h"
#include "host/runtime/system.h"

/* Beyond nsd_rights: the address shows the device's copy. */
enum {
    EXPOSED = NSD_DEVICE_VIEW
};

_Static_assert(+NSD_MAY_READ == +NSD_READ_VIEW && +NSD_MAY_WRITE == +NSD_WRITE_VIEW,
               "rights are numbered as their views");

typedef unsigned (*rights_rule)(const nsd_allocation *allocation, const nsd_page *page);

static size_t count_edges(nsd_pages run)
{
    const nsd_page *pages = run.allocation->pages;
    size_t edges = 0;
    for (size_t i = nsd_max(run.first, 1); i < nsd_min(run.end + 1, run.allocation->page_count);
         i++)
        edges += pages[i - 1].rights != pages[i].rights;
    return edges;
}

static nsd_status set_rights(nsd_pages run, unsigned rights)
{
    static uint64_t changes;
    nsd_allocation *allocation = run.allocation;
    NSD_TRY(nsd_storage_show(&allocation->storage, allocation->pages[run.first].rights, rights,
                             nsd_pages_offset(run), nsd_pages_bytes(run)));
    allocation->rights_changes = ++changes;
    allocation->edges -= count_edges(run);
    for (size_t i = run.first; i < run.end; i++)
        allocation->pages[i].rights = (uint8_t)rights;
    allocation->edges += count_edges(run);
    return NSD_OK;
}

/* Moves `run` on to the next pages below `end` that need the same change. */
static bool next_change(nsd_pages *run, size_t end, rights_rule rule, unsigned *rights)
{
    const nsd_allocation *allocation = run->allocation;
    const nsd_page *pages = allocation->pages;
    size_t i = run->end;
    while (i < end && (*rights = rule(allocation, &pages[i])) == pages[i].rights)
        i++;
    run->first = i;
    while (i < end && rule(allocation, &pages[i]) == *rights &&
           pages[i].rights == pages[run->first].rights)
        i++;
    run->end = i;
    return run->first < end;
}

static unsigned fewest_rights(const nsd_allocation *allocation, const nsd_page *page)
{
    (void)allocation;
    return page->holds || page->rights == EXPOSED ? page->rights : NSD_NO_RIGHTS;
}

/* Taking rights away is always safe, and joins the mappings again. */
static nsd_status shed_rights(nsd_allocation *allocation)
{
    unsigned rights = 0;
    for (nsd_pages run = {allocation, 0, 0};
         next_change(&run, allocation->page_count, fewest_rights, &rights);)
        NSD_TRY(set_rights(run, rights));
    nsd_coarsen_faults(allocation);
    return NSD_OK;
}

/* Each edge costs a mapping. Three quarters of the system's limit are left to the application. */
static nsd_status make_room_for_edges(void)
{
    static size_t limit;
    if (!limit)
        limit = nsd_min(nsd_mapping_limit(), 1 << 16) / 4;
    size_t edges = 0;
    nsd_allocation *worst = NULL;
    for (nsd_allocation *each = nsd_first_allocation(); each; each = each->next) {
        edges += each->edges;
        if (!worst || each->edges > worst->edges)
            worst = each;
    }
    return worst && edges > limit ? shed_rights(worst) : NSD_OK;
}

static unsigned due_rights(const nsd_allocation *allocation, const nsd_page *page)
{
    if (page->exposures && (page->rights == EXPOSED || page->resident & NSD_DEVICE))
        return EXPOSED;
    const unsigned deserved = nsd_page_deserved_rights(page);
    const unsigned kept = page->rights == EXPOSED ? NSD_NO_RIGHTS : page->rights;
    return page->transfer > allocation->transfers.landed && kept < deserved ? kept : deserved;
}

static unsigned lowered_rights(const nsd_allocation *allocation, const nsd_page *page)
{
    return (unsigned)nsd_min(page->rights, due_rights(allocation, page));
}

static unsigned rights_if_loaded(const nsd_allocation *allocation, const nsd_page *page)
{
    const unsigned lowered = lowered_rights(allocation, page);
    if (page->holds)
        return lowered;
    return page->read_mostly ? (unsigned)nsd_min(lowered, NSD_MAY_READ) : NSD_NO_RIGHTS;
}

static nsd_status apply(nsd_pages pages, rights_rule rule)
{
    if (pages.allocation->info.kind == NSD_SHARED_MEMORY)
        return NSD_OK;
    unsigned rights = 0;
    for (nsd_pages run = nsd_before(pages); next_change(&run, pages.end, rule, &rights);) {
        NSD_TRY(nsd_keep_failure(pages.allocation, set_rights(run, rights)));
        NSD_TRY(make_room_for_edges());
    }
    return NSD_OK;
}

nsd_status nsd_update_rights(nsd_pages pages)
{
    return apply(pages, due_rights);
}

nsd_status nsd_lower_rights(nsd_pages pages)
{
    return apply(pages, lowered_rights);
}

nsd_status nsd_lower_rights_around(nsd_pages pages)
{
    return apply(nsd_whole_tables(pages), rights_if_loaded);
}

nsd_status nsd_expose(nsd_pages pages)
{
    for (size_t i = pages.first; i < pages.end; i++)
        pages.allocation->pages[i].exposures++;
    return nsd_update_rights(pages);
}

nsd_status nsd_conceal(nsd_pages pages)
{
    for (size_t i = pages.first; i < pages.end; i++)
        pages.allocation->pages[i].exposures--;
    return nsd_update_rights(pages);
}
