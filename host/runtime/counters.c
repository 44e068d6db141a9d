#include "host/runtime/counters.h"

#include <stdatomic.h>

static struct {
    const char *name;
    const char *description;
    _Atomic uint64_t total;
} counters[NSD_COUNT_KINDS] = {
    [NSD_COUNT_LAUNCHES] = {"launches", "Kernels enqueued", 0},
    [NSD_COUNT_BYTES_TO_DEVICE] = {"bytes_to_device", "Bytes copied from the host to a device", 0},
    [NSD_COUNT_BYTES_TO_HOST] = {"bytes_to_host", "Bytes copied from a device to the host", 0},
    [NSD_COUNT_HALO_BYTES] = {"halo_bytes", "Bytes of halo sent to partitions and ranks", 0},
    [NSD_COUNT_PROGRAMS_COMPILED] = {"programs_compiled", "Programs compiled from source", 0},
    [NSD_COUNT_PAGE_MISSES] = {"page_misses", "Absent pages that kernels asked for", 0},
    [NSD_COUNT_PAGE_EVICTIONS] = {"page_evictions", "Pages that gave up their frames", 0},
    [NSD_COUNT_PAGE_BYTES_READ] = {"page_bytes_read", "Bytes paged in from a backing store", 0},
    [NSD_COUNT_PAGE_BYTES_WRITTEN] = {"page_bytes_written", "Bytes of dirty pages written back", 0},
    [NSD_COUNT_MANAGED_HOST_FAULTS] = {"managed_host_faults",
                                       "Host accesses that moved or first changed a managed page",
                                       0},
    [NSD_COUNT_MANAGED_HOST_WAITS] = {"managed_host_waits",
                                      "Other trapped host accesses to managed pages", 0},
    [NSD_COUNT_MANAGED_DEVICE_FAULTS] = {"managed_device_faults",
                                         "Managed pages that a kernel needed and lacked", 0},
    [NSD_COUNT_MANAGED_MIGRATIONS] = {"managed_migrations", "Managed pages that changed sides", 0},
    [NSD_COUNT_MANAGED_COPIES] = {"managed_copies", "Read-mostly pages that were duplicated", 0},
    [NSD_COUNT_MANAGED_EVICTIONS] = {"managed_evictions",
                                     "Managed pages that left a device to make room", 0},
    [NSD_COUNT_MANAGED_PINS] = {"managed_pins", "Managed pages pinned for bouncing", 0},
    [NSD_COUNT_MANAGED_BYTES_TO_DEVICE] = {"managed_bytes_to_device",
                                           "Bytes of managed memory copied to a device", 0},
    [NSD_COUNT_MANAGED_BYTES_TO_HOST] = {"managed_bytes_to_host",
                                         "Bytes of managed memory copied to the host", 0},
    [NSD_COUNT_MANAGED_PROTECTIONS] = {"managed_protections",
                                       "Changes of a managed range's protection", 0},
    [NSD_COUNT_MANAGED_PROTECT_NS] = {"managed_protect_ns", "Nanoseconds that those changes took",
                                      0},
    [NSD_COUNT_MANAGED_ENQUEUE_NS] = {"managed_enqueue_ns",
                                      "Nanoseconds spent enqueuing copies of managed pages", 0},
    [NSD_COUNT_MANAGED_TRAP_NS] = {"managed_trap_ns",
                                   "Nanoseconds that trapped host accesses waited", 0},
    [NSD_COUNT_COMMANDS] = {"commands", "Commands of any kind enqueued", 0},
    [NSD_COUNT_BYTES_ON_DEVICE] = {"bytes_on_device", "Bytes copied or filled within a device", 0},
};

void nsd_count(nsd_count_kind kind, uint64_t amount)
{
    atomic_fetch_add_explicit(&counters[kind].total, amount, memory_order_relaxed);
}

uint64_t nsd_count_total(nsd_count_kind kind)
{
    return atomic_load_explicit(&counters[kind].total, memory_order_relaxed);
}

const char *nsd_count_name(nsd_count_kind kind)
{
    return counters[kind].name;
}

const char *nsd_count_description(nsd_count_kind kind)
{
    return counters[kind].description;
}
