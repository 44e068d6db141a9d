/* The library's own accesses to a caller's memory, within one page. They bring the page as a fault
 * would, but raise no signal, which the caller's thread may block. Call them with the lock, which
 * they may release for a while. */
#ifndef NSD_MANAGED_HOST_COPY_H
#define NSD_MANAGED_HOST_COPY_H

#include <nearside/status.h>

#include <stddef.h>

nsd_status nsd_read_on_host(const void *managed, void *to, size_t bytes);

/* Writes zeros if `from` is NULL. */
nsd_status nsd_write_on_host(void *managed, const void *from, size_t bytes);

#endif
