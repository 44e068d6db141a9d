/* Tells where a space's misses are dense, so that one request for a whole block of pages costs less
 * than one for each miss. Pages are numbered within the space. */
#ifndef NSD_PAGING_DENSITY_H
#define NSD_PAGING_DENSITY_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t first, end;
} nsd_page_run;

typedef struct {
    uint8_t *stamps; /* by page: the launch in which it was missed or added; NULL if not kept */
    /* Pages that are loaded ahead and evicted unused displace useful ones. They run up a debt, and
     * no block is favoured until used ones, or more slowly misses, have repaid it. */
    uint32_t debt;
} nsd_density;

void nsd_density_note_miss(nsd_density *density, uint32_t page, uint64_t launch);

/* Whether to load all of `block`, which has a miss at `page`. A request takes as long as
 * `request_pages` more pages do. */
bool nsd_density_favours(const nsd_density *density, nsd_page_run block, uint32_t page,
                         uint64_t launch, double request_pages);

/* Adds a page of a favoured block. Returns false if it was missed or added of late. */
bool nsd_density_add(nsd_density *density, uint32_t page, uint64_t launch);

/* For a page that was loaded ahead into a cache of `frames`, once its use is known. */
void nsd_density_judge(nsd_density *density, bool used, uint32_t frames);

static inline void nsd_density_repay(nsd_density *density)
{
    density->debt -= density->debt > 0;
}

#endif
