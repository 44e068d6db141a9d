/* The SIGSEGV handler, which queues each fault for the service thread and waits for the result. */
#ifndef NSD_MANAGED_FAULTS_H
#define NSD_MANAGED_FAULTS_H

#include <nearside/status.h>

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    NSD_FAULT_PENDING,
    NSD_FAULT_ASLEEP,   /* pending, and its thread has stopped spinning */
    NSD_FAULT_RESOLVED, /* the access can be retried */
    NSD_FAULT_FOREIGN   /* it goes to the previous handler */
} nsd_fault_result;

/* A thread's previous fault, as of when it was resolved. */
typedef struct {
    const void *address;
    uint64_t protection_version;
    bool counted; /* as a fault rather than a wait */
} nsd_fault_history;

/* It lives on the stack of the thread that faulted. */
typedef struct nsd_host_fault {
    const void *address;
    bool writes;
    nsd_fault_history history;
    bool begun;
    atomic_uint result; /* an nsd_fault_result */
    struct nsd_host_fault *next;
} nsd_host_fault;

/* Call with the lock. Installs the handler, again if another has replaced it since. */
nsd_status nsd_catch_faults(void);

/* Faults are queued only in a process that has a service thread, which a forked child does not. */
void nsd_open_fault_queue(void);
bool nsd_fault_queue_is_open(void);

/* Has the service thread resolve a fault of this thread, which does not hold the lock. Returns true
 * if the access can be retried. */
bool nsd_queue_fault(const void *address, bool writes);

/* Empties the queue into a list. A fault is invalid once it is completed. */
nsd_host_fault *nsd_take_faults(void);
void nsd_complete_fault(nsd_host_fault *fault, nsd_fault_result result);

/* The doorbell wakes the service thread. It rings for each fault, and for any other new work. */
void nsd_ring_doorbell(void);
unsigned nsd_doorbell_count(void);

/* Both return once the count is not `seen`. The second also does after `seconds`, less than 1. */
void nsd_wait_for_doorbell(unsigned seen);
void nsd_sleep_on_doorbell(unsigned seen, double seconds);

/* For a self-test: a fault in this one range makes it accessible, without the service thread. */
void nsd_tolerate_faults(void *start, size_t bytes);

/* Returns whether there was such a fault. */
bool nsd_stop_tolerating_faults(void);

#endif
