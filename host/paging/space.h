/* The host's record of each space. Pages are numbered over all spaces, as in the page table. */
#ifndef NSD_PAGING_SPACE_H
#define NSD_PAGING_SPACE_H

#include "host/paging/density.h"
#include "host/paging/pager.h"
#include "host/paging/readahead.h"

struct nsd_space {
    nsd_pager *pager;
    nsd_space_options options;
    uint64_t serial; /* unique in the process */
    uint32_t first_page, pages;
    /* These two are indexed by page within the space. */
    uint32_t *frame_of;  /* the frame plus one, from when the load begins; or 0 */
    uint8_t *evicted_in; /* a stamp of the launch in which it was evicted; or 0 */
    nsd_readahead readahead;
    nsd_density density;
    uint64_t misses;
    bool has_pages_in_place;
    nsd_space *next;
};

typedef struct {
    nsd_space *first; /* sorted by first page */
    uint64_t pages;
} nsd_spaces;

/* The first page of the first gap that holds `pages`, which may be after the last space. */
uint32_t nsd_spaces_find_gap(const nsd_spaces *spaces, uint64_t pages);

/* Adds a copy of `fields`, which gives the pager, the options and a range of unused pages. */
nsd_status nsd_spaces_insert(nsd_spaces *spaces, const nsd_space *fields, nsd_space **space);
void nsd_spaces_delete(nsd_spaces *spaces, nsd_space *space);

/* NULL if there is none. */
nsd_space *nsd_space_holding(const nsd_spaces *spaces, uint32_t page);

static inline uint32_t *nsd_frame_of(const nsd_space *space, uint32_t page)
{
    return &space->frame_of[page - space->first_page];
}

#endif
