#include "host/paging/readahead.h"

#include "host/runtime/system.h"

#include <string.h>

enum {
    /* Shorter runs are common by chance among scattered misses. */
    MIN_STREAM = 8
};

static bool covers(const nsd_stream *stream, uint32_t page)
{
    return stream->length > 0 && page <= stream->next && stream->next - page <= stream->length;
}

static bool has_mark_at(const nsd_stream *stream, uint32_t page)
{
    return stream->length > MIN_STREAM && stream->mark == page;
}

/* Streams are kept most recently used first, and a new one replaces the last. */
void nsd_readahead_note_miss(nsd_readahead *readahead, uint32_t page)
{
    nsd_stream *streams = readahead->streams;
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

bool nsd_readahead_is_marked(const nsd_readahead *readahead, uint32_t page)
{
    for (size_t i = 0; i < NSD_STREAMS; i++)
        if (has_mark_at(&readahead->streams[i], page))
            return true;
    return false;
}

uint32_t nsd_stream_extend(nsd_stream *stream, size_t max_pages, int64_t room)
{
    const uint32_t window = (uint32_t)nsd_min(stream->length, max_pages);
    if (stream->length < MIN_STREAM || window > room)
        return 0;
    stream->mark = stream->next;
    stream->length += window;
    stream->next += window;
    return window;
}
