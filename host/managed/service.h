/* The thread that ends host faults and lands transfers. It never waits for one thing, so a fault
 * that is behind a long kernel delays no other allocation. */
#ifndef NSD_MANAGED_SERVICE_H
#define NSD_MANAGED_SERVICE_H

#include <nearside/status.h>

#include <pthread.h>
#include <stdbool.h>

/* Call with the lock. The thread is started once, and sleeps when there is nothing to do. */
nsd_status nsd_service_start(void);

/* Starts a thread that the application's signals do not go to. */
nsd_status nsd_start_quiet_thread(void *(*work)(void *), void *argument, pthread_t *thread);

void nsd_service_wake(void);

/* Safe in a signal handler. Returns true when the access can be tried again, and false if the fault
 * is not managed memory's to end. */
bool nsd_service_ask(const void *address, bool writes);

#endif
