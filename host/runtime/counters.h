/* The library's own running totals, for the whole process. */
#ifndef NSD_RUNTIME_COUNTERS_H
#define NSD_RUNTIME_COUNTERS_H

#include <stdint.h>

typedef enum {
    NSD_COUNT_LAUNCHES,
    NSD_COUNT_BYTES_TO_DEVICE,
    NSD_COUNT_BYTES_TO_HOST,
    NSD_COUNT_HALO_BYTES,
    NSD_COUNT_PROGRAMS_COMPILED,
    NSD_COUNT_PAGE_MISSES,
    NSD_COUNT_PAGE_EVICTIONS,
    NSD_COUNT_PAGE_BYTES_READ,
    NSD_COUNT_PAGE_BYTES_WRITTEN,
    NSD_COUNT_MANAGED_HOST_FAULTS,
    NSD_COUNT_MANAGED_HOST_WAITS,
    NSD_COUNT_MANAGED_DEVICE_FAULTS,
    NSD_COUNT_MANAGED_MIGRATIONS,
    NSD_COUNT_MANAGED_COPIES,
    NSD_COUNT_MANAGED_EVICTIONS,
    NSD_COUNT_MANAGED_PINS,
    NSD_COUNT_MANAGED_BYTES_TO_DEVICE,
    NSD_COUNT_MANAGED_BYTES_TO_HOST,
    NSD_COUNT_MANAGED_PROTECTIONS,
    NSD_COUNT_MANAGED_PROTECT_NS,
    NSD_COUNT_MANAGED_ENQUEUE_NS,
    NSD_COUNT_MANAGED_TRAP_NS,
    NSD_COUNT_COMMANDS,
    NSD_COUNT_BYTES_ON_DEVICE,
    NSD_COUNT_KINDS
} nsd_count_kind;

void nsd_count(nsd_count_kind kind, uint64_t amount);
uint64_t nsd_count_total(nsd_count_kind kind);
const char *nsd_count_name(nsd_count_kind kind);
const char *nsd_count_description(nsd_count_kind kind);

#endif
