/* Admission control: how many tasks a launch gets.
 *
 * A stalled step runs again from its top, so it needs all its pages at once. Too many such tasks
 * would evict each other's pages for ever. So new tasks are admitted only as far as their misses
 * fit the frames, and if the cache still thrashes, some parked tasks are moved to a backlog. */
#ifndef NSD_PAGING_ADMISSION_H
#define NSD_PAGING_ADMISSION_H

#include "host/paging/service.h"
#include "host/schedule/backlog.h"

typedef struct {
    nsd_pager *pager;
    nsd_job *job;
    double new_tasks; /* for the next launch */
    double limit;     /* on new plus parked tasks; infinite until the cache thrashes */
    nsd_backlog backlog;
    uint32_t peak; /* the most pages outstanding during the last launch */
    bool recalled; /* the backlog was recalled, and no task has advanced since */
    /* Snapshots of totals: */
    uint64_t ended, refaults; /* before the last launch */
    uint64_t loaded;          /* when a task last advanced, or the limit fell */
} nsd_admission;

nsd_admission nsd_admission_begin(nsd_pager *pager, nsd_job *job);
void nsd_admission_end(nsd_admission *admission);

uint64_t nsd_tasks_ended(const nsd_admission *admission);

/* The number of new tasks for the launch that begins now. */
uint64_t nsd_admit(nsd_admission *admission);

/* Whether the first launch may have more tasks than the cache can serve. If it were live, those
 * that hold a cursor while they wait could pin every frame before any moved to the backlog. */
bool nsd_admission_is_guessing(const nsd_admission *admission);

/* After a launch whose misses have been taken. `starved`: no page could be loaded before it. */
nsd_status nsd_adjust_admission(nsd_admission *admission, bool starved);

#endif
