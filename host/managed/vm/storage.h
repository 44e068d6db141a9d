/* The memory behind an allocation: the host's copy, the device's, and moving bytes between them. */
#ifndef NSD_MANAGED_STORAGE_H
#define NSD_MANAGED_STORAGE_H

#include "host/managed/vm/views.h"
#include "host/paging/area.h"
#include "host/runtime/commands.h"

#include <nearside/managed.h>

/* Host memory of a paged-only allocation that the driver has pinned, for faster copies. */
typedef struct {
    char *start;             /* NULL if there is none */
    uint64_t device_address; /* where kernels reach it, or 0 */
    nsd_area reachable;
    nsd_pinned pinned;
} nsd_host_memory;

typedef struct {
    nsd_device *device;
    nsd_managed_kind kind;
    char *start;
    size_t bytes; /* in whole pages */
    void *svm;    /* as the driver gave it */
    char *alias;  /* the host's copy at addresses that are never protected; NULL if it cannot be */
    size_t alias_bytes;      /* to unmap with the storage */
    uint64_t device_address; /* at which kernels reach the host's copy, or 0 */
    nsd_views views;

    int file; /* a memfd with the host's copy, followed by an emulated device's; or -1 */
    cl_mem device_copy;
    nsd_host_memory pinned;
} nsd_storage;

/* The bytes beyond its pages that an allocation in SVM takes, to be aligned. */
size_t nsd_storage_padding(void);

/* Both copies start as zeros, and the host has no access unless the memory is shared. The caller
 * destroys it after a failure too. */
nsd_status nsd_storage_create(nsd_device *device, nsd_managed_kind kind, size_t bytes,
                              cl_command_queue queue, nsd_storage *storage);
void nsd_storage_destroy(nsd_storage *storage);

/* Puts ordinary memory, unprotected, at the allocation's addresses. */
bool nsd_storage_map_zeros(const nsd_storage *storage);

/* Enqueues a copy from one side to the other, whatever the pages' protection. */
nsd_status nsd_storage_copy(const nsd_storage *storage, nsd_location to, size_t offset,
                            size_t bytes, const nsd_ordering *ordering);

/* Switches a range of the allocation's addresses from one view to another. */
nsd_status nsd_storage_show(nsd_storage *storage, nsd_view from, nsd_view to, size_t offset,
                            size_t bytes);

#endif
