#include "host/managed/coherence/widen.h"

#include "host/managed/coherence/allocation.h"
#include "host/runtime/system.h"

#include <string.h>

/* A page that is made writable early is later copied as if it had changed, so a stream of writes
 * has a smaller window than one of reads. */
static const struct {
    size_t growth, max_bytes;
} readahead[2] = {{3, (size_t)128 << 20}, {1, (size_t)32 << 20}};

static const size_t dense_block_bytes = (size_t)2 << 20;

static nsd_fault_stream *find_stream(nsd_widening *widening, size_t page, bool writes)
{
    nsd_fault_stream *oldest = widening->streams;
    for (nsd_fault_stream *each = oldest; each < widening->streams + NSD_FAULT_STREAMS; each++) {
        if (each->writes == writes && each->latest < page && page <= each->end)
            return each;
        if (each->age < oldest->age)
            oldest = each;
    }
    *oldest = (nsd_fault_stream){.first = page, .writes = writes};
    return oldest;
}

static nsd_pages aligned_block(nsd_allocation *allocation, size_t page, size_t size)
{
    const size_t first = page / size * size;
    return (nsd_pages){allocation, first, nsd_min(first + size, allocation->page_count)};
}

static bool mostly_present(nsd_pages block, size_t faulted, nsd_protection needed)
{
    size_t present = 0;
    for (size_t i = block.first; i < block.end; i++)
        present +=
            i == faulted || nsd_page_allowed_protection(&block.allocation->pages[i]) >= needed;
    return 2 * present > block.end - block.first;
}

/* Reads that have taken over half of an aligned block will probably want the rest. */
static nsd_pages densest_block(nsd_allocation *allocation, size_t page)
{
    for (size_t size = dense_block_bytes / allocation->info.page_bytes; size > 2; size /= 2) {
        const nsd_pages block = aligned_block(allocation, page, size);
        if (mostly_present(block, page, NSD_PROT_READ))
            return block;
    }
    return (nsd_pages){allocation, page, page + 1};
}

/* Readahead skips pages that prefer the device, unless the faulting page does too. */
static nsd_pages respect_preference(nsd_pages wanted, size_t page)
{
    const nsd_page *pages = wanted.allocation->pages;
    if (pages[page].preferred == NSD_DEVICE)
        return wanted;
    nsd_pages allowed = {wanted.allocation, page, page + 1};
    while (allowed.first > wanted.first && pages[allowed.first - 1].preferred != NSD_DEVICE)
        allowed.first--;
    while (allowed.end < wanted.end && pages[allowed.end].preferred != NSD_DEVICE)
        allowed.end++;
    return allowed;
}

/* The pages from the fault to the stream's end are already in flight. More are requested once half
 * of the window is used, which keeps the transfers large and the bus busy. */
static size_t end_of_window(const nsd_allocation *allocation, const nsd_fault_stream *stream,
                            size_t page)
{
    const size_t max_pages = readahead[stream->writes].max_bytes / allocation->info.page_bytes;
    const size_t ahead =
        nsd_min((page - stream->first) * readahead[stream->writes].growth, max_pages);
    if (stream->end > page + ahead / 2)
        return page + 1;
    const size_t end = page + 1 + ahead, aligned = nsd_table_start(allocation, end);
    return nsd_min(aligned > page + ahead / 2 ? aligned : end, allocation->page_count);
}

nsd_pages nsd_widen_fault(nsd_allocation *allocation, size_t page, bool writes, bool *sequential)
{
    nsd_widening *widening = &allocation->widening;
    nsd_fault_stream *stream = find_stream(widening, page, writes);
    *sequential = stream->first < page;
    nsd_pages pages = {allocation, page, end_of_window(allocation, stream, page)};
    if (!*sequential && !writes)
        pages = densest_block(allocation, page);
    pages = respect_preference(pages, page);

    const nsd_pages least = aligned_block(allocation, page, (size_t)1 << widening->coarseness);
    pages.first = nsd_min(pages.first, least.first);
    pages.end = nsd_max(pages.end, least.end);
    stream->latest = page;
    stream->end = nsd_max(stream->end, pages.end);
    stream->age = ++widening->clock;
    return pages;
}

void nsd_coarsen_faults(nsd_allocation *allocation)
{
    if ((size_t)1 << allocation->widening.coarseness < allocation->page_count)
        allocation->widening.coarseness += 2;
}

void nsd_forget_streams(nsd_allocation *allocation)
{
    memset(allocation->widening.streams, 0, sizeof allocation->widening.streams);
}
