/* The service joins the four parts of a pager, which do not know of each other. It runs on the
 * caller's thread. After a failure it starts no new work, and nsd_pager_drain() reports it. */
#ifndef NSD_PAGING_SERVICE_H
#define NSD_PAGING_SERVICE_H

#include "host/paging/coherence.h"
#include "host/paging/commands.h"
#include "host/paging/frames.h"
#include "host/paging/io_queue.h"
#include "host/paging/miss_queue.h"
#include "host/paging/mode.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

struct nsd_pager {
    nsd_device *device;
    nsd_pager_options options;
    nsd_coherence_mode coherence;
    bool live, last_launch_missed;
    bool prefetches;    /* the pages that are loaded ahead are those that the caller asked for */
    nsd_mode_race race; /* where the mode is auto, and can be live */
    nsd_spaces spaces;

    nsd_frames frames;
    nsd_miss_queue misses;
    nsd_io_queue io;
    nsd_page_commands commands;

    uint32_t loading; /* pages that have a frame and are not yet installed */
    nsd_paging_counts counts;
    uint64_t live_launches;
    nsd_failure failure; /* the first of the current call */
};

static inline uint32_t nsd_pages_outstanding(const nsd_pager *pager)
{
    return pager->misses.waiting.count + pager->loading;
}

/* The target for nsd_pages_outstanding(), which leaves frames for the pages in use. */
static inline uint32_t nsd_max_outstanding(const nsd_pager *pager)
{
    return (uint32_t)nsd_min(nsd_divide_up(pager->frames.pool.size, 4), NSD_MAX_WAITING / 2);
}

static inline void nsd_pager_note_failure(nsd_pager *pager, nsd_status status)
{
    nsd_failure_note(&pager->failure, status);
}

/* intake.c: turns posts into waiting pages, and reads ahead. Returns the number of posts. */
uint32_t nsd_take_misses(nsd_pager *pager);

/* Adds to the batch, and first executes it if it is full. */
void nsd_add_command(nsd_pager *pager, nsd_page_command command);
void nsd_execute_commands(nsd_pager *pager);

/* One round: collects completed transfers, starts new ones and executes commands. Returns false if
 * there was nothing to do. */
bool nsd_serve(nsd_pager *pager);

/* Waits up to `seconds` for a transfer. Returns false if the store has timed out. */
bool nsd_wait_for_store(nsd_pager *pager, double seconds);

/* Serves until at most `pages` are outstanding, or until only a launch can free frames. */
void nsd_serve_down_to(nsd_pager *pager, uint32_t pages);

/* Adds commands that cancel all waiting and posted pages. No kernel may be running. */
void nsd_cancel_waiting(nsd_pager *pager);

/* Ends every call: cancels the waiting pages, finishes all other work and returns the failure. */
nsd_status nsd_pager_drain(nsd_pager *pager);

#endif
