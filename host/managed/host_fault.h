/* What the service thread does for one fault of the host. */
#ifndef NSD_MANAGED_HOST_FAULT_H
#define NSD_MANAGED_HOST_FAULT_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    NSD_FAULT_WAITS, /* ask again later */
    NSD_FAULT_ENDED,
    NSD_FAULT_FOREIGN
} nsd_fault_answer;

/* Of a thread's previous fault, as it ended. */
typedef struct {
    const void *address;
    uint64_t rights_changes;
    bool counted; /* as a fault rather than a wait */
} nsd_fault_history;

typedef struct {
    const void *address;
    bool writes;
    nsd_fault_history history;
    bool begun;
} nsd_host_fault;

/* Call with the lock, until the answer is not NSD_FAULT_WAITS. */
nsd_fault_answer nsd_serve_host_fault(nsd_host_fault *fault);

#endif
