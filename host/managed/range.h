/* A range of an allocation's pages. */
#ifndef NSD_MANAGED_RANGE_H
#define NSD_MANAGED_RANGE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct nsd_allocation nsd_allocation;

typedef struct {
    nsd_allocation *allocation;
    size_t first, end;
} nsd_pages;

static inline bool nsd_pages_include(nsd_pages outer, nsd_pages inner)
{
    return outer.first <= inner.first && inner.end <= outer.end;
}

/* The empty range from which nsd_next_run() starts on `pages`. */
static inline nsd_pages nsd_before(nsd_pages pages)
{
    return (nsd_pages){pages.allocation, pages.first, pages.first};
}

/* Moves `run` on to the next neighbouring pages below `end` that pass the test, if there are any.
 */
static inline bool nsd_next_run(nsd_pages *run, size_t end,
                                bool (*test)(const nsd_allocation *allocation, size_t page))
{
    for (run->first = run->end; run->first < end && !test(run->allocation, run->first);)
        run->first++;
    for (run->end = run->first; run->end < end && test(run->allocation, run->end);)
        run->end++;
    return run->first < end;
}

#endif
