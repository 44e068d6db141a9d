/* Reading ahead. A stream is a run of pages asked for in order. Each time that it advances, or a
 * task reaches the start of the stretch last read ahead, a stretch as long as the run follows. */
#include "host/paging/engine.h"
#include "host/runtime/system.h"

#include <string.h>

enum {
    /* Shorter runs are common by chance among scattered misses. */
    SHORTEST_STREAM = 8,
    LONGEST_STRETCH_BYTES = 8 << 20,
    FRAMES_PER_PAGE_AHEAD = 16
};

static bool covers(const nsd_stream *stream, uint32_t page)
{
    return stream->length > 0 && page <= stream->next && stream->next - page <= stream->length;
}

static bool has_mark_at(const nsd_stream *stream, uint32_t page)
{
    return stream->length > SHORTEST_STREAM && stream->mark == page;
}

/* Streams are kept by how lately they advanced, and a new one replaces the last. */
void nsd_follow_stream(nsd_space *space, uint32_t page)
{
    nsd_stream *streams = space->streams;
    size_t place = 0;
    while (place < NSD_STREAMS - 1 && !covers(&streams[place], page))
        place++;
    nsd_stream stream = streams[place];
    if (!covers(&stream, page))
        stream = (nsd_stream){.next = page, .mark = UINT32_MAX};
    stream.due |= page == stream.next || has_mark_at(&stream, page);
    if (page == stream.next) {
        stream.next++;
        stream.length++;
    }
    memmove(streams + 1, streams, place * sizeof *streams);
    streams[0] = stream;
}

static void extend(nsd_pager *pager, const nsd_space *space, nsd_stream *stream)
{
    const size_t longest = nsd_min(LONGEST_STRETCH_BYTES >> pager->mover.page_shift,
                                   pager->free_frames.size / FRAMES_PER_PAGE_AHEAD);
    const size_t left = space->first_page + space->pages - stream->next;
    const uint32_t stretch = (uint32_t)nsd_min(nsd_min(stream->length, longest), left);
    if (nsd_pages_outstanding(pager) + stretch > nsd_pager_appetite(pager))
        return;
    stream->mark = stream->next;
    stream->length += stretch;
    for (; stream->next < stream->mark + stretch; stream->next++)
        if (!*nsd_frame_of(space, stream->next))
            nsd_fifo_push(&pager->waiting, stream->next | NSD_UNASKED);
}

void nsd_read_ahead(nsd_pager *pager)
{
    for (nsd_space *space = pager->spaces; space; space = space->next)
        for (nsd_stream *stream = space->streams; stream < space->streams + NSD_STREAMS; stream++) {
            if (stream->due && stream->length >= SHORTEST_STREAM && !space->options.no_read_ahead &&
                !space->has_pages_in_place)
                extend(pager, space, stream);
            stream->due = false;
        }
}

bool nsd_is_marked(const nsd_space *space, uint32_t page)
{
    for (size_t i = 0; i < NSD_STREAMS; i++)
        if (has_mark_at(&space->streams[i], page))
            return true;
    return false;
}
