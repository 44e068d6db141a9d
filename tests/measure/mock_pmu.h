/* Stands between PAPI and perf_event_open(), so that tests need no particular machine. */
#ifndef NSD_TESTS_MEASURE_MOCK_PMU_H
#define NSD_TESTS_MEASURE_MOCK_PMU_H

typedef enum {
    PMU_FORBIDDEN,     /* no event opens */
    PMU_SOFTWARE_ONLY, /* as in most virtual machines */
    PMU_SIMULATED      /* every hardware event counts its thread's nanoseconds on a core */
} pmu_kind;

/* Starts as PMU_FORBIDDEN. */
extern pmu_kind mock_pmu;

#endif
