/* What the engine's own files share. Pages are numbered over all spaces, as in the table. */
#ifndef NSD_PAGING_ENGINE_H
#define NSD_PAGING_ENGINE_H

#include "host/paging/link.h"
#include "host/paging/mover.h"
#include "host/paging/pager.h"
#include "host/paging/pool.h"
#include "host/paging/workers.h"
#include "host/runtime/error.h"

enum {
    NSD_MOST_WAITING = NSD_MISS_QUEUES * NSD_MISS_QUEUE_LENGTH,
    NSD_STREAMS = 8
};

/* On a waiting page that no kernel has asked for. */
#define NSD_UNASKED 0x80000000U

/* The pages before `next` that were asked for in order, or read ahead of that. */
typedef struct {
    uint32_t next, length;
    uint32_t mark; /* the first of the latest stretch read ahead */
    bool due;
} nsd_stream;

struct nsd_space {
    nsd_pager *pager;
    nsd_space_options options;
    uint64_t serial; /* unique in the process */
    uint32_t first_page, pages;
    uint32_t *frame_of;  /* by page of the space: its frame plus one, from when its load begins */
    uint8_t *evicted_in; /* likewise: the launch, by nsd_launch_stamp(), or 0 */
    nsd_stream streams[NSD_STREAMS];
    uint64_t misses;
    bool has_pages_in_place;
    nsd_space *next; /* by first page */
};

typedef enum {
    NSD_FRAME_FREE,
    NSD_FRAME_IDLE, /* holds a page, and the clock may visit it */
    NSD_FRAME_BUSY  /* a transfer or an order is under way or due */
} nsd_frame_use;

typedef struct {
    nsd_space *space;
    uint32_t page;
    uint8_t use;
    bool evict_when_clean;
    uint64_t spared_until; /* so many launches have ended, or it is used: its task gets to see it */
} nsd_frame;

struct nsd_pager {
    nsd_device *device;
    nsd_pager_options options;
    nsd_link link;
    nsd_mover mover;
    nsd_space *spaces;
    uint32_t table_pages;
    bool live, last_launch_missed;
    uint64_t pages_in_spaces;
    nsd_paging_counts counts;
    uint64_t launches_begun, launches_ended;
    uint64_t refaults; /* misses of pages evicted since the launch before began */

    nsd_area mailbox;
    uint32_t pulled[NSD_MISS_QUEUES], taken[NSD_MISS_QUEUES], untold;
    uint64_t *posts;  /* of one intake, and as much again to sort them */
    nsd_fifo waiting; /* pages to load */

    nsd_frame *frames;
    nsd_pool free_frames;
    uint32_t hand;
    uint32_t fruitless; /* frames that the hand has passed since it changed anything */
    nsd_fifo dirty;     /* frames to clean */
    uint32_t cleaning;  /* those, and the ones being written */

    nsd_pool slots;          /* of the staging area; a transfer is named by its first */
    nsd_transfer *transfers; /* by slot */
    uint32_t *slot_frames;
    uint32_t *drafts, draft_count; /* transfers yet to be submitted */
    uint32_t *finished;
    uint32_t loading, under_way; /* pages, and transfers */
    double last_heard;           /* from the store */
    nsd_workers *workers;

    nsd_failure failure; /* the first of this call */
};

static inline uint32_t *nsd_frame_of(const nsd_space *space, uint32_t page)
{
    return &space->frame_of[page - space->first_page];
}

static inline uint32_t nsd_pages_outstanding(const nsd_pager *pager)
{
    return pager->waiting.count + pager->loading;
}

static inline uint8_t nsd_launch_stamp(uint64_t launch)
{
    return (uint8_t)(1 + launch % UINT8_MAX);
}

/* pager.c */
nsd_space *nsd_space_holding(const nsd_pager *pager, uint32_t page);

/* How many pages should be outstanding at most, to leave room for those in use. */
uint32_t nsd_pager_appetite(const nsd_pager *pager);

/* Keeps the first failure and its message, so that the engine can still be brought to rest. */
void nsd_pager_note(nsd_pager *pager, nsd_status status);

/* intake.c */

/* After a launch: brings a mirrored mailbox up to date. */
nsd_status nsd_pull_mailbox(nsd_pager *pager);

/* Moves posts to the waiting pages. Returns how many it took. */
uint32_t nsd_take_posts(nsd_pager *pager);

/* ahead.c */
void nsd_follow_stream(nsd_space *space, uint32_t page);
void nsd_read_ahead(nsd_pager *pager);
bool nsd_is_marked(const nsd_space *space, uint32_t page);

/* clock.c */

/* Orders enough visits to free frames for the waiting pages. */
void nsd_turn_clock(nsd_pager *pager);
void nsd_take_clock_answer(nsd_pager *pager, const nsd_order *order);
void nsd_queue_cleaning(nsd_pager *pager, uint32_t frame, bool then_evict);
void nsd_free_frame(nsd_pager *pager, uint32_t frame);

/* service.c. Failures are noted, and stop all new work. */

void nsd_give_order(nsd_pager *pager, nsd_order order);
void nsd_order_frame(nsd_pager *pager, uint32_t kind, uint32_t frame);
void nsd_execute_orders(nsd_pager *pager);

/* One turn: takes in finished transfers, gives orders, starts transfers. False if it found nothing
 * to do. */
bool nsd_serve(nsd_pager *pager);

/* Waits up to `seconds` for a transfer to finish. False if the store has been silent too long. */
bool nsd_await_store(nsd_pager *pager, double seconds);

/* Serves until at most `pages` are outstanding, or only a launch can free frames for them. */
void nsd_serve_down_to(nsd_pager *pager, uint32_t pages);

/* Forgets the pages that wait or are posted, once the orders are executed. No kernel may run. */
void nsd_give_up_waiting(nsd_pager *pager);

/* Ends every call: gives up the waiting pages, finishes the rest and returns the failure. */
nsd_status nsd_come_to_rest(nsd_pager *pager);

#endif
