/* Each microkernel against its reference on the host. `nearside bench schedule` checks every
 * setting. */
#include "bench/experiments/schedule/microkernel.h"
#include "tests/support/support.h"

static void every_kernel_matches_the_host(void **state)
{
    for (size_t i = 0; i < MICROKERNELS; i++) {
        micro_case test;
        nsd_job *job;
        assert_ok(micro_create(*state, microkernels[i], true, &test));
        assert_ok(micro_create_job(&test, NULL, 0, &job));
        assert_ok(nsd_job_run_as(job, test.tasks / 2, NULL));
        assert_fails(micro_check(&test), NSD_BAD_DATA, "values wrong");
        assert_ok(micro_clear(&test));
        assert_ok(nsd_job_run_as(job, test.tasks, NULL));
        assert_ok(micro_check(&test));
        nsd_job_destroy(job);
        micro_destroy(&test);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kernel_matches_the_host)};
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
