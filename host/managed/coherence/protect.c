#include "host/managed/coherence/protect.h"

#include "host/managed/coherence/allocation.h"
#include "host/runtime/system.h"

/* An extra value of nsd_protection: the address maps the device's copy. */
enum {
    EXPOSED = NSD_DEVICE_VIEW
};

_Static_assert(+NSD_PROT_READ == +NSD_READ_VIEW && +NSD_PROT_READ_WRITE == +NSD_WRITE_VIEW,
               "protections are numbered as their views");

typedef unsigned (*protection_rule)(const nsd_allocation *allocation, const nsd_page *page);

/* At least the splits of all allocations. Those of freed ones go at the next recount. */
static size_t all_splits;

static size_t count_splits(nsd_pages run)
{
    const nsd_page *pages = run.allocation->pages;
    size_t splits = 0;
    for (size_t i = nsd_max(run.first, 1); i < nsd_min(run.end + 1, run.allocation->page_count);
         i++)
        splits += pages[i - 1].protection != pages[i].protection;
    return splits;
}

static nsd_status set_protection(nsd_pages run, unsigned protection)
{
    static uint64_t changes;
    nsd_allocation *allocation = run.allocation;
    const double start = nsd_now();
    NSD_TRY(nsd_storage_show(&allocation->storage, allocation->pages[run.first].protection,
                             protection, nsd_pages_offset(run), nsd_pages_bytes(run)));
    nsd_count(NSD_COUNT_MANAGED_PROTECTIONS, 1);
    nsd_count_time_since(NSD_COUNT_MANAGED_PROTECT_NS, start);
    allocation->protection_version = ++changes;
    const size_t splits_before = count_splits(run);
    for (size_t i = run.first; i < run.end; i++)
        allocation->pages[i].protection = (uint8_t)protection;
    const size_t gained = count_splits(run) - splits_before; /* a loss wraps around */
    allocation->splits += gained;
    all_splits += gained;
    return NSD_OK;
}

/* Advances `run` to the next pages below `end` that need the same change. */
static bool next_change(nsd_pages *run, size_t end, protection_rule rule, unsigned *protection)
{
    const nsd_allocation *allocation = run->allocation;
    const nsd_page *pages = allocation->pages;
    size_t i = run->end;
    while (i < end && (*protection = rule(allocation, &pages[i])) == pages[i].protection)
        i++;
    run->first = i;
    while (i < end && rule(allocation, &pages[i]) == *protection &&
           pages[i].protection == pages[run->first].protection)
        i++;
    run->end = i;
    return run->first < end;
}

static unsigned strictest_protection(const nsd_allocation *allocation, const nsd_page *page)
{
    (void)allocation;
    return page->holds || page->protection == EXPOSED ? page->protection : NSD_PROT_NONE;
}

/* Removing all access is always safe, and lets the system merge the mappings. */
static nsd_status merge_mappings(nsd_allocation *allocation)
{
    unsigned protection = 0;
    for (nsd_pages run = {allocation, 0, 0};
         next_change(&run, allocation->page_count, strictest_protection, &protection);)
        NSD_TRY(set_protection(run, protection));
    nsd_coarsen_faults(allocation);
    return NSD_OK;
}

/* Each split costs a mapping. Three quarters of the system's limit are left to the application. */
static nsd_status limit_splits(void)
{
    static size_t limit;
    if (!limit)
        limit = nsd_min(nsd_mapping_limit(), 1 << 16) / 4;
    if (all_splits <= limit)
        return NSD_OK;
    nsd_allocation *worst = nsd_allocation_at(0);
    all_splits = 0;
    for (size_t i = 0; i < nsd_allocation_total(); i++) {
        nsd_allocation *each = nsd_allocation_at(i);
        all_splits += each->splits;
        if (each->splits > worst->splits)
            worst = each;
    }
    return all_splits > limit ? merge_mappings(worst) : NSD_OK;
}

static unsigned target_protection(const nsd_allocation *allocation, const nsd_page *page)
{
    if (page->exposures && (page->protection == EXPOSED || page->resident & NSD_DEVICE))
        return EXPOSED;
    const unsigned allowed = page->unclaimed ? NSD_PROT_NONE : nsd_page_allowed_protection(page);
    const unsigned kept = page->protection == EXPOSED ? NSD_PROT_NONE : page->protection;
    return page->transfer > allocation->transfers.completed && kept < allowed ? kept : allowed;
}

static unsigned restricted_protection(const nsd_allocation *allocation, const nsd_page *page)
{
    return (unsigned)nsd_min(page->protection, target_protection(allocation, page));
}

static unsigned protection_if_loaded(const nsd_allocation *allocation, const nsd_page *page)
{
    const unsigned restricted = restricted_protection(allocation, page);
    if (page->holds)
        return restricted;
    return page->read_mostly ? (unsigned)nsd_min(restricted, NSD_PROT_READ) : NSD_PROT_NONE;
}

static nsd_status apply(nsd_pages pages, protection_rule rule)
{
    if (pages.allocation->info.kind == NSD_SHARED_MEMORY)
        return NSD_OK;
    unsigned protection = 0;
    for (nsd_pages run = nsd_before(pages); next_change(&run, pages.end, rule, &protection);) {
        NSD_TRY(nsd_keep_failure(pages.allocation, set_protection(run, protection)));
        NSD_TRY(limit_splits());
    }
    return NSD_OK;
}

nsd_status nsd_update_protection(nsd_pages pages)
{
    return apply(pages, target_protection);
}

nsd_status nsd_restrict_protection(nsd_pages pages)
{
    return apply(pages, restricted_protection);
}

nsd_status nsd_restrict_protection_around(nsd_pages pages)
{
    return apply(nsd_whole_tables(pages), protection_if_loaded);
}

nsd_status nsd_expose(nsd_pages pages)
{
    for (size_t i = pages.first; i < pages.end; i++)
        pages.allocation->pages[i].exposures++;
    return nsd_update_protection(pages);
}

nsd_status nsd_conceal(nsd_pages pages)
{
    for (size_t i = pages.first; i < pages.end; i++)
        pages.allocation->pages[i].exposures--;
    return nsd_update_protection(pages);
}
