/* Multigrid on a real field with a near-zero mode. */
#include "tests/multigrid/problems.h"

static void the_correlator_comes_in_few_iterations(void **state)
{
    assert_light_sample(*state, NULL, NSD_ITERATE_MIXED);
}

int main(void)
{
    require_samples();
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_correlator_comes_in_few_iterations)};
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
