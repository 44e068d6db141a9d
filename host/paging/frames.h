/* Which page each frame holds, and replacement by a two-handed clock. The hands are on the host.
 * The referenced and dirty bits are on the device, so each visit of a hand is a command. */
#ifndef NSD_PAGING_FRAMES_H
#define NSD_PAGING_FRAMES_H

#include "cl/paging/protocol.clh"
#include "host/paging/pool.h"
#include "host/paging/space.h"

typedef enum {
    NSD_FRAME_FREE,
    NSD_FRAME_IDLE, /* holds a page, and the clock may visit it */
    NSD_FRAME_BUSY  /* a transfer or a command for it is pending or in flight */
} nsd_frame_use;

typedef struct {
    nsd_space *space;
    uint32_t page;
    uint8_t use;
    bool evict_when_clean;
    bool speculative; /* it is being loaded, and neither a task nor the caller has asked for it */
    bool unproven;    /* loaded before any task wanted it, and not yet seen to be used */
    /* Not evicted before it is used or this many launches have ended, so the task that missed sees
     * it once. */
    uint64_t protected_until;
} nsd_frame;

typedef struct {
    nsd_frame *at;             /* by frame number */
    nsd_pool pool;             /* of free frames; its size is the number of frames */
    uint32_t hand;             /* evicts */
    uint32_t front_hand;       /* half a turn ahead; it only clears referenced bits */
    uint32_t passed_unchanged; /* frames since the hand last changed one; it stops after a turn */
    nsd_fifo dirty;            /* frames that wait to be cleaned */
    uint32_t cleaning;         /* their number, plus the frames being written */
    uint64_t launches_begun, launches_ended;
    uint64_t refaults; /* misses of pages that were evicted during this launch or the last */
} nsd_frames;

/* The caller destroys them after a failure too. */
nsd_status nsd_frames_create(uint32_t count, nsd_frames *frames);
void nsd_frames_destroy(nsd_frames *frames);

/* Gives the page a busy frame. One must be free. */
uint32_t nsd_frames_assign(nsd_frames *frames, nsd_space *space, uint32_t page);
void nsd_frames_end_load(nsd_frames *frames, uint32_t frame);
void nsd_frames_free(nsd_frames *frames, uint32_t frame);

/* For a miss of a page that has no frame. */
void nsd_frames_count_refault(nsd_frames *frames, const nsd_space *space, uint32_t page);

void nsd_frames_queue_cleaning(nsd_frames *frames, uint32_t frame, bool then_evict);
void nsd_frames_end_cleaning(nsd_frames *frames, uint32_t frame);

/* Empties `dirty`. Those pages keep their dirty bits. */
void nsd_frames_cancel_cleaning(nsd_frames *frames);

/* How many frames the hand should visit so that `wanted` become free. */
size_t nsd_clock_visits(const nsd_frames *frames, size_t wanted);

/* Moves the hand past the next idle frame, marks that busy and gives the command that visits it.
 * Returns false once a whole turn has changed nothing. */
bool nsd_clock_advance(nsd_frames *frames, nsd_page_command *visit);

/* The same for the front hand, until it has caught up. A single hand would have to clear the bits
 * of a whole scan before it evicted any page, and the store would idle meanwhile. */
bool nsd_clock_advance_front(nsd_frames *frames, nsd_page_command *visit);

/* Acts on a completed visit. Returns true if the page was evicted. */
bool nsd_clock_complete(nsd_frames *frames, const nsd_page_command *visit);

/* Lets a hand that has stopped move again, since tasks may have unpinned pages. */
static inline void nsd_clock_restart(nsd_frames *frames)
{
    frames->passed_unchanged = 0;
}

#endif
