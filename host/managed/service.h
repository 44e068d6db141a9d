/* The thread that resolves host faults and completes transfers. It polls and never blocks on one of
 * them, so a fault that waits for a long kernel delays no other allocation. */
#ifndef NSD_MANAGED_SERVICE_H
#define NSD_MANAGED_SERVICE_H

#include <nearside/status.h>

/* Call with the lock. The thread is started once, and sleeps when there is nothing to do. */
nsd_status nsd_service_start(void);

#endif
