/* Ranks that measure differently still choose alike. */
#include "tests/schedule/gated.h"

#include <nearside/mpi.h>

static nsd_comm *comm;

static void assert_same_everywhere(double value)
{
    double extremes[2] = {value, -value};
    assert_ok(nsd_comm_max(comm, extremes, 2));
    assert_near(extremes[0], -extremes[1], 0);
}

/* Each rank's own favourite is the other's worst, and rank 1 cannot run the last. */
static nsd_status time_by_rank(void *calls, unsigned candidate, double *seconds)
{
    static const double times[2][4] = {{1, 9, 2, 1}, {9, 1, 2, 0}};
    ++*(unsigned *)calls;
    *seconds = times[nsd_comm_rank(comm) % 2][candidate];
    NSD_REQUIRE(*seconds > 0, NSD_OUT_OF_MEMORY, "no room");
    return NSD_OK;
}

static void the_slowest_rank_decides(void **state)
{
    unsigned calls = 0, choice;
    nsd_selection selection = NSD_SELECTION_INIT;
    selection.key = "ranks";
    selection.count = 4;
    selection.names = (const char *const[]){"a", "b", "c", "d"};
    selection.time = time_by_rank;
    selection.context = &calls;
    selection.comm = comm;
    for (int round = 0; round < 2; round++) {
        selection.retune = round == 0;
        calls = 0;
        assert_ok(nsd_select(*state, &selection, &choice));
        assert_int_equal(choice, 2);
        assert_int_equal(calls > 0, selection.retune);
    }
}

static void jobs_of_unequal_size_keep_in_step(void **state)
{
    const size_t tasks = nsd_comm_rank(comm) == 0 ? 100 : 3000;
    const nsd_job_options options = {.comm = comm,
                                     .window_cycles = 1,
                                     .state_bytes = GATED_STATE_BYTES,
                                     .serve = gated_open_further};
    gated test;
    gated_create(*state, options, tasks, &test);
    nsd_job_retune(test.job);
    for (int launch = 0; launch < 60; launch++) {
        assert_ok(nsd_job_run(test.job, tasks));
        assert_each_step_once(&test, tasks);
        const nsd_job_tuning *tuning = nsd_job_get_tuning(test.job);
        assert_same_everywhere(tuning->stage);
        assert_same_everywhere(tuning->leader->active * 1000 + tuning->leader->warps);
        assert_same_everywhere(tuning->leader->policy);
    }
    gated_destroy(&test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_slowest_rank_decides),
        cmocka_unit_test(jobs_of_unequal_size_keep_in_step),
    };
    MPI_Init(NULL, NULL);
    assert_ok(nsd_comm_from_mpi(MPI_COMM_WORLD, &comm));
    const int failures = cmocka_run_group_tests(tests, open_test_device, close_test_device);
    nsd_comm_destroy(comm);
    MPI_Finalize();
    return failures;
}
