#include "host/managed/coherence/page.h"

enum {
    BOUNCE_WITHIN_LAUNCHES = 2,
    BOUNCES_TO_PIN = 3,
    PIN_LAUNCHES = 32
};

bool nsd_page_would_map(const nsd_page *page, bool can_map)
{
    if (!can_map || page->read_mostly || page->resident & NSD_DEVICE)
        return false;
    if (page->mapped || page->preferred == NSD_HOST)
        return true;
    return page->resident && page->preferred != NSD_DEVICE &&
           (page->accessed_by & NSD_DEVICE || page->pinned);
}

/* Accessed-by and pins map a page as soon as it is on the host; a preference waits for a fault. */
static void update_mapping(nsd_page *page, bool can_map)
{
    const bool wanted = page->accessed_by & NSD_DEVICE || page->pinned ||
                        (page->mapped && page->preferred == NSD_HOST);
    page->mapped = wanted && can_map && !page->read_mostly && page->resident == NSD_HOST;
}

static nsd_outcome use_on_host(nsd_page *page, bool writes)
{
    const nsd_outcome outcome = {.faulted = !page->mapped};
    page->resident = NSD_HOST;
    page->mapped = true;
    if (writes)
        page->current = NSD_HOST;
    return outcome;
}

static nsd_outcome bring(nsd_page *page, nsd_touch touch)
{
    const uint8_t side = (uint8_t)touch.by;
    const bool others_stay = page->read_mostly && !touch.writes && page->resident;
    const nsd_outcome outcome = {.faulted = !touch.prefetch,
                                 .migrated = page->resident && !others_stay,
                                 .duplicated = others_stay,
                                 .needs_copy = !(page->current & side)};
    page->resident = others_stay ? NSD_BOTH_SIDES : side;
    page->current |= side;
    return outcome;
}

nsd_outcome nsd_page_touch(nsd_page *page, nsd_touch touch, bool can_map)
{
    page->unclaimed = touch.for_pin;
    page->sampled &= touch.by == NSD_HOST;
    if (touch.by == NSD_DEVICE && !touch.prefetch && nsd_page_would_map(page, can_map))
        return use_on_host(page, touch.writes);

    nsd_outcome outcome = {.faulted = touch.writes && page->resident == NSD_BOTH_SIDES};
    if (!(page->resident & touch.by))
        outcome = bring(page, touch);
    if (touch.writes)
        page->resident = page->current = (uint8_t)touch.by;
    update_mapping(page, can_map);
    return outcome;
}

void nsd_page_evict(nsd_page *page, bool can_map)
{
    page->resident = page->current = NSD_HOST;
    page->unclaimed = false;
    update_mapping(page, can_map);
}

void nsd_page_advise(nsd_page *page, nsd_advice advice, nsd_location location, bool set,
                     bool can_map)
{
    if (advice == NSD_READ_MOSTLY)
        page->read_mostly = set;
    else if (advice == NSD_PREFERRED_LOCATION)
        page->preferred = set ? (uint8_t)location : 0;
    else
        page->accessed_by =
            (uint8_t)(set ? page->accessed_by | location : page->accessed_by & ~(unsigned)location);

    if (!page->read_mostly && page->resident == NSD_BOTH_SIDES)
        page->resident = page->preferred == NSD_DEVICE && !page->holds ? NSD_DEVICE : NSD_HOST;
    page->pinned = false;
    page->bounces = 0;
    update_mapping(page, can_map);
}

/* While the device's copy is up to date, a host write must fault so that the change is seen. */
nsd_protection nsd_page_allowed_protection(const nsd_page *page)
{
    if (!(page->resident & NSD_HOST))
        return NSD_PROT_NONE;
    return page->current == NSD_HOST ? NSD_PROT_READ_WRITE : NSD_PROT_READ;
}

bool nsd_page_note_return(nsd_page *page, uint32_t launches)
{
    if (page->resident != NSD_DEVICE || page->read_mostly || page->preferred == NSD_DEVICE)
        return false;
    const bool soon = launches - page->fault_launch <= BOUNCE_WITHIN_LAUNCHES;
    page->fault_launch = launches;
    page->bounces = (uint8_t)(soon ? page->bounces + 1 : 1);
    page->pinned = page->bounces >= BOUNCES_TO_PIN;
    if (page->pinned)
        page->bounces = 0;
    return page->pinned;
}

void nsd_page_age_pin(nsd_page *page, uint32_t launches, bool can_map)
{
    if (!page->pinned || page->holds)
        return;
    page->bounces = (uint8_t)(page->unclaimed ? page->bounces + 1 : 0);
    if (page->bounces < BOUNCE_WITHIN_LAUNCHES && launches - page->fault_launch <= PIN_LAUNCHES)
        return;
    page->pinned = false;
    page->bounces = 0;
    update_mapping(page, can_map);
}
