/* The threads that call the store. Transfers are named by their places in one array. */
#ifndef NSD_PAGING_WORKERS_H
#define NSD_PAGING_WORKERS_H

#include "host/paging/store.h"

typedef struct nsd_workers nsd_workers;

nsd_status nsd_workers_start(const nsd_store *store, nsd_transfer *transfers, uint32_t count,
                             nsd_workers **workers);

/* No transfer may be under way. */
void nsd_workers_stop(nsd_workers *workers);

void nsd_workers_submit(nsd_workers *workers, const uint32_t *places, uint32_t count);

/* Takes all that have finished; `places` has room for every transfer. */
uint32_t nsd_workers_collect(nsd_workers *workers, uint32_t *places);

/* Returns when there is something to collect, or after `seconds`. */
void nsd_workers_await(nsd_workers *workers, double seconds);

#endif
