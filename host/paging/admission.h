/* How many tasks a launch gets.
 *
 * A stalled step runs again from its top, so it needs all its pages at once. Too many such tasks
 * would evict each other's pages for ever. So new tasks are admitted as far as their misses fit the
 * frames, and when the cache is crowded all the same, some of the parked ones are set aside. */
#ifndef NSD_PAGING_ADMISSION_H
#define NSD_PAGING_ADMISSION_H

#include "host/paging/engine.h"
#include "host/schedule/backlog.h"

typedef struct {
    nsd_pager *pager;
    nsd_job *job;
    double new_tasks; /* for the next launch */
    double limit;     /* on its tasks, new and parked; infinite until the cache is crowded */
    nsd_backlog backlog;
    uint32_t peak; /* of the pages outstanding, over the last launch */
    bool recalled; /* the backlog was needed, and no task has advanced since */
    /* Totals as they were: */
    uint64_t ended, refaults; /* before the last launch */
    uint64_t loaded;          /* when a task last advanced, or the limit fell */
} nsd_admission;

nsd_admission nsd_admission_begin(nsd_pager *pager, nsd_job *job);
void nsd_admission_end(nsd_admission *admission);

uint64_t nsd_tasks_ended(const nsd_admission *admission);

/* The number of new tasks for the launch that begins now. */
uint64_t nsd_admit(nsd_admission *admission);

/* Whether the first launch may have more tasks than the cache can serve. If it were live, those
 * that hold a cursor while they wait could pin every frame before any was set aside. */
bool nsd_admission_is_guessing(const nsd_admission *admission);

/* After a launch and its intake. `barren` says that no page could come in before it. */
nsd_status nsd_adjust_admission(nsd_admission *admission, bool barren);

#endif
