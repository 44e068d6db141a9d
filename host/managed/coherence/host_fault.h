/* What the service thread does for one host fault. */
#ifndef NSD_MANAGED_HOST_FAULT_H
#define NSD_MANAGED_HOST_FAULT_H

#include "host/managed/coherence/page.h"
#include "host/managed/vm/faults.h"

/* Call with the lock, until the result is not NSD_FAULT_PENDING. If the fault needs pages that are
 * dirty in a cache, it sets `write_back` to them, and the caller has the cache move them. */
nsd_fault_result nsd_serve_host_fault(nsd_host_fault *fault, nsd_pages *write_back);

#endif
