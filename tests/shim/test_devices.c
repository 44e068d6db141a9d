/* On devices that lack something, each job gives the right result or names what is missing. */
#include "tests/shim/jobs.h"
#include "tests/shim/shim.h"

#include <nearside/kernel.h>

static void assert_all_work_but(device_job first_spared, device_job second_spared)
{
    static const device_job jobs[] = {
        measure_a_kernel,
        run_tasks_on_partitions,
        schedule_steps,
        tune_a_kernel,
        count_into_a_file,
        count_into_a_file_by_replay,
        count_into_managed_memory,
        share_a_pointer,
        traverse_a_graph,
        apply_the_dslash,
        apply_the_dslash_on_partitions,
        solve_a_system,
    };
    for (size_t i = 0; i < NSD_COUNT_OF(jobs); i++)
        if (jobs[i] != first_spared && jobs[i] != second_spared)
            assert_that(run_on_fresh_device(jobs[i]) == NSD_OK, "job %zu: %s", i, nsd_last_error());
    assert_null(shim_unbalanced());
}

static nsd_status build_with_doubles(nsd_device *device)
{
    cl_kernel kernel;
    return nsd_kernel_build(device, "__kernel void k(__global double *x) {}", NULL, "k", &kernel);
}

static void without_fp64(void **state)
{
    (void)state;
    shim_play((shim_limits){.no_fp64 = true});
    assert_fails(run_on_fresh_device(build_with_doubles), NSD_DEVICE_ERROR, "no_fp64");
    assert_all_work_but(NULL, NULL);
}

static void without_svm(void **state)
{
    (void)state;
    shim_play((shim_limits){.no_svm = true});
    assert_fails(run_on_fresh_device(share_a_pointer), NSD_UNSUPPORTED, "no shared virtual memory");
    assert_all_work_but(share_a_pointer, NULL);
}

static void without_sub_devices(void **state)
{
    (void)state;
    shim_play((shim_limits){.no_sub_devices = true});
    assert_all_work_but(NULL, NULL);
}

static void with_small_buffers(void **state)
{
    (void)state;
    shim_play((shim_limits){.buffer_bytes = 16 << 10});
    assert_fails(run_on_fresh_device(solve_a_system), NSD_OUT_OF_MEMORY, "in one buffer");
    shim_play((shim_limits){.buffer_bytes = 1 << 20});
    assert_all_work_but(NULL, NULL);
}

static void with_small_work_groups(void **state)
{
    (void)state;
    shim_play((shim_limits){.group_size = 4});
    assert_all_work_but(NULL, NULL);
    shim_play((shim_limits){.group_size = 1});
    assert_fails(run_on_fresh_device(measure_a_kernel), NSD_UNSUPPORTED, "limit of 1");
    assert_all_work_but(measure_a_kernel, run_tasks_on_partitions);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_svm),        cmocka_unit_test(without_sub_devices),
        cmocka_unit_test(with_small_buffers), cmocka_unit_test(with_small_work_groups),
        cmocka_unit_test(without_fp64),
    };
    require_cpu_device();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
