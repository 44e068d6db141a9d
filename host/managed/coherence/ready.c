#include "host/managed/coherence/ready.h"

#include "host/managed/coherence/allocation.h"

static uint64_t bit_of(size_t page)
{
    return (uint64_t)1 << page % NSD_READY_PAGES;
}

void nsd_note_ready(nsd_pages pages, bool writes)
{
    for (size_t i = pages.first; i < pages.end; i++) {
        nsd_readiness *ready = &pages.allocation->ready[i / NSD_READY_PAGES];
        const uint64_t bit = pages.allocation->pages[i].pinned ? 0 : bit_of(i);
        ready->to[false] |= bit;
        ready->to[writes] |= bit;
    }
}

void nsd_forget_readiness(nsd_pages pages)
{
    for (size_t i = pages.first; i < pages.end; i++) {
        nsd_readiness *ready = &pages.allocation->ready[i / NSD_READY_PAGES];
        ready->to[false] &= ~bit_of(i);
        ready->to[true] &= ~bit_of(i);
    }
}

/* The first page from `page` on whose readiness is `wanted`, or `end`. */
static size_t find(const nsd_readiness *ready, size_t page, size_t end, bool writes, bool wanted)
{
    for (; page < end; page += NSD_READY_PAGES - page % NSD_READY_PAGES) {
        const uint64_t bits = ready[page / NSD_READY_PAGES].to[writes];
        const uint64_t matches = (wanted ? bits : ~bits) >> page % NSD_READY_PAGES;
        if (matches)
            return nsd_min(page + (size_t)__builtin_ctzll(matches), end);
    }
    return end;
}

bool nsd_next_unready(nsd_pages *run, size_t end, bool writes)
{
    run->first = find(run->allocation->ready, run->end, end, writes, false);
    run->end = find(run->allocation->ready, run->first, end, writes, true);
    return run->first < end;
}
