#include "host/runtime/system.h"

#include "host/runtime/error.h"
#include "host/runtime/text.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

double nsd_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool nsd_switched_on(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value && strcmp(value, "0") != 0;
}

/* The number after `key` in a file of the kernel's, in bytes; UINT64_MAX where there is none. */
static uint64_t read_limit(const char *path, const char *key, uint64_t unit)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return UINT64_MAX;
    uint64_t limit = UINT64_MAX;
    char line[128];
    while (limit == UINT64_MAX && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *end = NULL;
        const uint64_t number = strtoull(line + strlen(key), &end, 10);
        if (end != line + strlen(key))
            limit = number * unit;
    }
    fclose(file);
    return limit;
}

uint64_t nsd_host_bytes_available(void)
{
    uint64_t bytes = nsd_min(read_limit("/proc/meminfo", "MemAvailable:", 1024),
                             read_limit("/sys/fs/cgroup/memory.max", "", 1));
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0)
        bytes = nsd_min(bytes, address_space.rlim_cur);
    return bytes;
}

nsd_status nsd_require_descriptors(void)
{
    /* PoCL's linker opens about ten. */
    const int needed = 12;
    const long limit = sysconf(_SC_OPEN_MAX);
    int unused = 0;
    for (int descriptor = 0; descriptor < limit && unused < needed; descriptor++)
        unused += fcntl(descriptor, F_GETFD) < 0;
    NSD_REQUIRE(unused == needed, NSD_IO_ERROR,
                "too many open files: %d file descriptors are needed and %d of %ld are free "
                "(raise 'ulimit -n')",
                needed, unused, limit);
    return NSD_OK;
}

const char *nsd_sysfs_root(void)
{
    const char *root = getenv("NEARSIDE_SYSFS");
    return root && *root ? root : "/sys";
}

unsigned nsd_host_clock_mhz(void)
{
    const uint64_t top_khz =
        read_limit("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", "", 1);
    const uint64_t mhz =
        top_khz != UINT64_MAX ? top_khz / 1000 : read_limit("/proc/cpuinfo", "cpu MHz\t\t:", 1);
    return mhz == UINT64_MAX ? 0 : (unsigned)mhz;
}

size_t nsd_mapping_limit(void)
{
    const uint64_t limit = read_limit("/proc/sys/vm/max_map_count", "", 1), usual = 65530;
    return limit == UINT64_MAX ? usual : limit;
}

nsd_status nsd_host_allocate(uint64_t bytes, const char *purpose, void **memory)
{
    const bool large = bytes >= NSD_HUGE_PAGE_BYTES;
    *memory = NULL;
    const uint64_t available = large ? nsd_host_bytes_available() : UINT64_MAX;
    NSD_REQUIRE(bytes <= available, NSD_OUT_OF_MEMORY,
                "%s needs %s of host memory and %s is available", purpose,
                nsd_bytes_label(bytes).chars, nsd_bytes_label(available).chars);
    NSD_REQUIRE(posix_memalign(memory, large ? NSD_HUGE_PAGE_BYTES : 128, nsd_max(bytes, 1)) == 0,
                NSD_OUT_OF_MEMORY, "cannot allocate %s of host memory for %s",
                nsd_bytes_label(bytes).chars, purpose);
    /* First touch is several times faster in huge pages. */
    if (large)
        madvise(*memory, bytes, MADV_HUGEPAGE);
    return NSD_OK;
}

typedef struct {
    nsd_range_work work;
    void *context;
    size_t begin, end;
    pthread_t thread;
    unsigned worker;
    bool threaded;
    nsd_failure failure;
} range;

static void *run_range(void *argument)
{
    range *job = argument;
    nsd_failure_note(&job->failure, job->work(job->context, job->begin, job->end, job->worker));
    return NULL;
}

static size_t usable_cores(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return 1;
    return nsd_min((size_t)CPU_COUNT(&cores), NSD_MAX_WORKERS);
}

nsd_status nsd_parallel_for(size_t count, size_t grain, nsd_range_work work, void *context)
{
    const size_t workers = nsd_min(usable_cores(), count / nsd_max(grain, 1));
    if (workers <= 1)
        return work(context, 0, count, 0);

    range jobs[NSD_MAX_WORKERS];
    for (unsigned i = 0; i < workers; i++) {
        jobs[i] = (range){.work = work,
                          .context = context,
                          .begin = count * i / workers,
                          .end = count * (i + 1) / workers,
                          .worker = i};
        jobs[i].threaded = i > 0 && pthread_create(&jobs[i].thread, NULL, run_range, &jobs[i]) == 0;
    }
    for (size_t i = 0; i < workers; i++) {
        if (jobs[i].threaded)
            pthread_join(jobs[i].thread, NULL);
        else
            run_range(&jobs[i]);
    }
    for (size_t i = 0; i < workers; i++)
        NSD_TRY(nsd_failure_take(&jobs[i].failure));
    return NSD_OK;
}
