/* The threads that call the store. A transfer is identified by its slot in one shared array. */
#ifndef NSD_PAGING_WORKERS_H
#define NSD_PAGING_WORKERS_H

#include "host/paging/store.h"

typedef struct nsd_workers nsd_workers;

nsd_status nsd_workers_start(const nsd_store *store, nsd_transfer *transfers, uint32_t count,
                             nsd_workers **started);

/* No transfer may be in flight. */
void nsd_workers_stop(nsd_workers *workers);

void nsd_workers_submit(nsd_workers *workers, const uint32_t *slots, uint32_t count);

/* Takes all completed transfers; `slots` has room for every transfer. */
uint32_t nsd_workers_collect(nsd_workers *workers, uint32_t *slots);

/* Returns when there is something to collect, or after `seconds`. */
void nsd_workers_wait(nsd_workers *workers, double seconds);

#endif
