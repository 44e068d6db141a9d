/* The one lock that guards all of managed memory, and the start of the module's threads.
 *
 * The service thread needs the lock to resolve a fault. So its holder must not touch a caller's
 * memory, which may be managed, and must not wait for a kernel. */
#ifndef NSD_MANAGED_THREADS_H
#define NSD_MANAGED_THREADS_H

#include "host/runtime/counters.h"
#include "host/runtime/error.h"

#include <pthread.h>

void nsd_managed_lock(void);
void nsd_managed_unlock(void);

/* NSD_TRY() with the lock held. */
#define NSD_TRY_LOCKED(call)                                                                       \
    do {                                                                                           \
        nsd_managed_lock();                                                                        \
        const nsd_status locked_ = (call);                                                         \
        nsd_managed_unlock();                                                                      \
        NSD_TRY(locked_);                                                                          \
    } while (0)

/* Safe in a signal handler. */
bool nsd_managed_locked_here(void);

/* Releases the lock until a broadcast, or for a tenth of a second. */
void nsd_managed_wait(void);
void nsd_managed_broadcast(void);

/* The same for a condition of the caller's, with no timeout. */
void nsd_managed_wait_for(pthread_cond_t *condition);

/* Adds the nanoseconds since `start`, a time of nsd_now(), to a total. Safe in a signal handler. */
void nsd_count_time_since(nsd_count_kind total, double start);

/* Starts a thread that blocks every signal but SIGSEGV. */
nsd_status nsd_managed_start_thread(void *(*work)(void *), void *argument, pthread_t *thread);

#endif
