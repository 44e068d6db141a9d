/* Chooses between live launches and replay, by the pages that each loads in a second. The faster
 * depends on the kernel, the disk and what else the cores are doing, so nothing is saved, and the
 * slower gets a short trial now and then. */
#ifndef NSD_PAGING_MODE_H
#define NSD_PAGING_MODE_H

#include <stdbool.h>

/* Starts as zeros, but for `live_leads`. */
typedef struct {
    bool live_leads, on_trial;
    const void *job;
    /* Of the sample so far: */
    unsigned rounds;
    double pages, seconds;
    double leader_rate; /* pages a second for this job, or 0 */
    double pages_to_go; /* before the next trial */
} nsd_mode_race;

static inline bool nsd_race_picks_live(const nsd_mode_race *race)
{
    return race->live_leads != race->on_trial;
}

/* For a launch in the mode that was picked, and the service after it. */
void nsd_race_note_round(nsd_mode_race *race, const void *job, double pages, double seconds);

#endif
