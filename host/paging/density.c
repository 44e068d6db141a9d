#include "host/paging/density.h"

#include "host/runtime/system.h"

enum {
    ADDED = 0x80, /* a flag on a stamp, whose other bits are never all zero */
    STAMPS = ADDED - 1,
    RECENT_LAUNCHES = 4,
    MIN_RUN = 3,         /* pages that a task has passed on its way to a miss */
    MISSES_PER_PAGE = 8, /* that repay a wasted page */
    GRACE = 256 * MISSES_PER_PAGE
};

static uint8_t stamp_of(uint64_t launch)
{
    return (uint8_t)(1 + launch % STAMPS);
}

static bool is_recent(uint8_t stamp, uint8_t now)
{
    const int age = now - (stamp & STAMPS);
    return stamp && (age < 0 ? age + STAMPS : age) < RECENT_LAUNCHES;
}

void nsd_density_note_miss(nsd_density *density, uint32_t page, uint64_t launch)
{
    density->stamps[page] = stamp_of(launch);
}

/* A long range that one task walks has a single miss in each block. */
static bool continues_run(const nsd_density *density, uint32_t page, uint8_t now)
{
    bool continues = page >= MIN_RUN;
    for (uint32_t back = 1; back <= MIN_RUN && continues; back++)
        continues = is_recent(density->stamps[page - back], now);
    return continues;
}

bool nsd_density_favours(const nsd_density *density, nsd_page_run block, uint32_t page,
                         uint64_t launch, double request_pages)
{
    const uint8_t now = stamp_of(launch);
    if (density->debt > GRACE)
        return false;
    uint32_t missed = 0;
    for (const uint8_t *stamp = density->stamps + block.first; stamp < density->stamps + block.end;
         stamp++)
        missed += *stamp < ADDED && is_recent(*stamp, now);
    return missed * (1 + request_pages) >= block.end - block.first + request_pages ||
           continues_run(density, page, now);
}

bool nsd_density_add(nsd_density *density, uint32_t page, uint64_t launch)
{
    if (is_recent(density->stamps[page], stamp_of(launch)))
        return false;
    density->stamps[page] = stamp_of(launch) | ADDED;
    return true;
}

void nsd_density_judge(nsd_density *density, bool used, uint32_t frames)
{
    if (used)
        density->debt -= (uint32_t)nsd_min(density->debt, MISSES_PER_PAGE);
    else
        density->debt =
            (uint32_t)nsd_min((size_t)density->debt + MISSES_PER_PAGE, GRACE + 2 * (size_t)frames);
}
