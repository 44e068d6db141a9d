/* Detects sequential streams among one space's misses. Each time that a stream advances, or a task
 * reaches the start of its last readahead window, the next window is as long as the stream. */
#ifndef NSD_PAGING_READAHEAD_H
#define NSD_PAGING_READAHEAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NSD_STREAMS = 8
};

/* The `length` pages before `next`, which were requested in order or read ahead. */
typedef struct {
    uint32_t next, length;
    uint32_t mark; /* the first page of the latest window */
    bool due;      /* it has advanced, or its mark was reached, since it was last extended */
} nsd_stream;

/* Starts as zeros. */
typedef struct {
    nsd_stream streams[NSD_STREAMS];
} nsd_readahead;

void nsd_readahead_note_miss(nsd_readahead *readahead, uint32_t page);
bool nsd_readahead_is_marked(const nsd_readahead *readahead, uint32_t page);

/* Adds a window of up to `max_pages` at `next` and returns its length. Returns 0 if the stream is
 * too short, or if the window would be longer than `room`. */
uint32_t nsd_stream_extend(nsd_stream *stream, size_t max_pages, int64_t room);

#endif
