/* Small jobs through every module that uses a device. Each releases all that it made, and fails the
 * test if it succeeds with a wrong result. */
#ifndef NSD_TESTS_SHIM_JOBS_H
#define NSD_TESTS_SHIM_JOBS_H

#include "tests/support/support.h"

#include <nearside/solve.h>

typedef nsd_status (*device_job)(nsd_device *device);

/* jobs_kernels.c */
nsd_status measure_a_kernel(nsd_device *device);
nsd_status run_tasks_on_partitions(nsd_device *device);
nsd_status schedule_steps(nsd_device *device);
nsd_status tune_a_kernel(nsd_device *device);

/* jobs_paging.c */
nsd_status count_into_a_file(nsd_device *device);
nsd_status count_into_a_file_by_replay(nsd_device *device);
nsd_status add_and_gather_rows(nsd_device *device);
nsd_status count_into_managed_memory(nsd_device *device);
nsd_status share_a_pointer(nsd_device *device);
nsd_status traverse_a_graph(nsd_device *device);

/* jobs_lattice.c */
nsd_status apply_the_dslash(nsd_device *device);
nsd_status apply_the_dslash_on_partitions(nsd_device *device);
nsd_status solve_a_system(nsd_device *device);

/* The options need no size, and no kappa. */
nsd_status apply_the_dslash_as(nsd_device *device, nsd_dslash_options options);
nsd_status solve_a_system_as(nsd_device *device, nsd_solver_options options);

/* On a CPU device of its own, since a GPU is too slow to open so often. */
nsd_status run_on_fresh_device(device_job job);

/* For main(): ends the process as skipped without a CPU device of two units or more. */
void require_cpu_device(void);

#endif
