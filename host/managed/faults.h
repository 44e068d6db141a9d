/* The SIGSEGV handler. It only asks the service thread and waits for the answer. */
#ifndef NSD_MANAGED_FAULTS_H
#define NSD_MANAGED_FAULTS_H

#include <nearside/status.h>

#include <stdbool.h>
#include <stddef.h>

/* Call with the lock. Installs the handler, again if another has replaced it since. */
nsd_status nsd_catch_faults(void);

/* For a self-test: a fault in this one range makes it accessible, without the service thread. */
void nsd_forgive_faults(void *start, size_t bytes);

/* Returns whether there was one. */
bool nsd_stop_forgiving_faults(void);

#endif
