/* The host's clock, environment, memory and cores. */
#ifndef NSD_RUNTIME_SYSTEM_H
#define NSD_RUNTIME_SYSTEM_H

#include <nearside/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Seconds on the monotonic clock. */
double nsd_now(void);

/* Whether an environment variable is set to anything but nothing or "0". */
bool nsd_switched_on(const char *variable);

/* What can be allocated and touched without swapping, within the process's limits. */
uint64_t nsd_host_bytes_available(void);

/* Fails if the process can open fewer files than loading a driver or linking a kernel takes. */
nsd_status nsd_require_descriptors(void);

/* The folder "/sys", or NEARSIDE_SYSFS. */
const char *nsd_sysfs_root(void);

/* The clock of the first core, or 0 where the system does not tell. */
unsigned nsd_host_clock_mhz(void);

/* How many mappings a process may have. */
size_t nsd_mapping_limit(void);

#define NSD_HUGE_PAGE_BYTES ((size_t)2 << 20)

/* Allocates a large uninitialised array, to be passed to free(). Refuses at once what the host
 * cannot hold, naming `purpose` ("the gauge field"). */
nsd_status nsd_host_allocate(uint64_t bytes, const char *purpose, void **memory);

enum {
    NSD_MAX_WORKERS = 32
};

/* Handles items [begin, end). `worker` is below NSD_MAX_WORKERS, and differs between calls that
 * run at the same time. */
typedef nsd_status (*nsd_range_work)(void *context, size_t begin, size_t end, unsigned worker);

/* Covers [0, count) with one contiguous range a core, none shorter than `grain`. Returns the
 * failure, and its message, of the earliest range that failed. */
nsd_status nsd_parallel_for(size_t count, size_t grain, nsd_range_work work, void *context);

/* A well-mixed 64-bit function of `value`, for random numbers that depend only on a position. */
static inline uint64_t nsd_mix(uint64_t value)
{
    value += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
    return value ^ (value >> 31);
}

/* Number `index` of the stream `seed`, uniform in [-1, 1). */
static inline double nsd_random_at(uint64_t seed, uint64_t index)
{
    return (double)(nsd_mix(nsd_mix(seed) ^ index) >> 11) * 0x1p-52 - 1;
}

static inline size_t nsd_divide_up(size_t amount, size_t unit)
{
    return (amount + unit - 1) / unit;
}

static inline size_t nsd_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t nsd_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

#endif
