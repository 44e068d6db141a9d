#include "tests/measure/mock_pmu.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>

pmu_kind mock_pmu;

/* PAPI reaches the kernel through the C library's function of this name. */
long syscall(long number, ...)
{
    long (*real)(long, ...);
    void *address = dlsym(RTLD_NEXT, "syscall");
    memcpy(&real, &address, sizeof real);

    va_list list;
    va_start(list, number);
    void *first = va_arg(list, void *);
    long rest[5];
    for (size_t i = 0; i < 5; i++)
        rest[i] = va_arg(list, long);
    va_end(list);

    struct perf_event_attr event = {0};
    if (number == SYS_perf_event_open) {
        memcpy(&event, first, PERF_ATTR_SIZE_VER0);
        event.size = PERF_ATTR_SIZE_VER0;
        const bool hardware = event.type != PERF_TYPE_SOFTWARE;
        if (mock_pmu == PMU_FORBIDDEN || (mock_pmu == PMU_SOFTWARE_ONLY && hardware)) {
            errno = mock_pmu == PMU_FORBIDDEN ? EACCES : ENOENT;
            return -1;
        }
        event.type = PERF_TYPE_SOFTWARE;
        event.config = hardware ? PERF_COUNT_SW_TASK_CLOCK : event.config;
        first = &event;
    }
    return real(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}
