#include "host/paging/space.h"

#include "host/runtime/error.h"

#include <stdlib.h>

uint32_t nsd_spaces_find_gap(const nsd_spaces *spaces, uint64_t pages)
{
    uint32_t first_page = 0;
    for (const nsd_space *each = spaces->first; each && each->first_page - first_page < pages;
         each = each->next)
        first_page = each->first_page + each->pages;
    return first_page;
}

static nsd_space **link_at(nsd_spaces *spaces, uint32_t first_page)
{
    nsd_space **link = &spaces->first;
    while (*link && (*link)->first_page < first_page)
        link = &(*link)->next;
    return link;
}

nsd_status nsd_spaces_insert(nsd_spaces *spaces, const nsd_space *fields, nsd_space **space)
{
    static _Atomic uint64_t spaces_made;
    nsd_space **link = link_at(spaces, fields->first_page);
    nsd_space *made = malloc(sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    *made = *fields;
    made->serial = ++spaces_made;
    made->frame_of = calloc(made->pages, sizeof *made->frame_of);
    made->evicted_in = calloc(made->pages, sizeof *made->evicted_in);
    if (made->options.request_bytes)
        made->density.stamps = calloc(made->pages, sizeof *made->density.stamps);
    made->next = *link;
    *link = made;
    spaces->pages += made->pages;
    if (!made->frame_of || !made->evicted_in ||
        (made->options.request_bytes && !made->density.stamps)) {
        nsd_spaces_delete(spaces, made);
        return NSD_FAIL(NSD_OUT_OF_MEMORY, "out of host memory");
    }
    *space = made;
    return NSD_OK;
}

void nsd_spaces_delete(nsd_spaces *spaces, nsd_space *space)
{
    *link_at(spaces, space->first_page) = space->next;
    spaces->pages -= space->pages;
    free(space->frame_of);
    free(space->evicted_in);
    free(space->density.stamps);
    free(space);
}

nsd_space *nsd_space_holding(const nsd_spaces *spaces, uint32_t page)
{
    nsd_space *space = spaces->first;
    while (space && page - space->first_page >= space->pages)
        space = space->next;
    return space;
}
