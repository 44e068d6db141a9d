#include "host/cli/command.h"

#include <stdlib.h>

/* The number of ranks that a launcher announces; 0 without one, 1 where it does not say. */
static long ranks_launched(void)
{
    static const char *const sizes[] = {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < NSD_COUNT_OF(sizes); i++) {
        const char *size = getenv(sizes[i]);
        if (size)
            return strtol(size, NULL, 10);
    }
    return getenv("PMIX_RANK") || getenv("PMI_RANK") ? 1 : 0;
}

bool cli_is_first_rank(void)
{
    const char *rank = getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("PMI_RANK");
    return !rank || strtol(rank, NULL, 10) == 0;
}

#if NSD_HAVE_MPI

#include "partition/comm/comm.h"

#include <nearside/mpi.h>

#include <unistd.h>

static bool mpi_is_started;

static nsd_status start_mpi(void)
{
    int started = 0, provided = 0;
    MPI_Initialized(&started);
    if (started)
        return NSD_OK;
    NSD_REQUIRE(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided) == MPI_SUCCESS,
                NSD_MPI_ERROR, "cannot start MPI");
    mpi_is_started = true;
    return NSD_OK;
}

nsd_status cli_join_self(nsd_comm **comm)
{
    /* Open MPI would otherwise start a daemon, which needs ssh. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    NSD_TRY(start_mpi());
    return nsd_comm_from_mpi(MPI_COMM_SELF, comm);
}

nsd_status cli_join_world(nsd_comm **comm)
{
    *comm = NULL;
    const long launched = ranks_launched();
    if (launched == 0)
        return NSD_OK;
    NSD_TRY(start_mpi());
    NSD_TRY(nsd_comm_from_mpi(MPI_COMM_WORLD, comm));
    NSD_REQUIRE(launched == 1 || nsd_comm_size(*comm) > 1, NSD_MPI_ERROR,
                "%ld ranks were started but cannot find each other: use the mpiexec of the MPI "
                "that nearside was built with",
                launched);
    return NSD_OK;
}

/* MPICH 4.0 over UCX's TCP hangs in MPI_Finalize() if one rank enters that while another is still
 * in its last call. So ranks on several nodes first give each other time to leave a barrier. */
void cli_leave_world(nsd_comm *comm)
{
    const bool spans_nodes = nsd_comm_node_size(comm) < nsd_comm_size(comm);
    nsd_comm_destroy(comm);
    if (spans_nodes) {
        MPI_Barrier(MPI_COMM_WORLD);
        usleep(250000);
    }
    if (mpi_is_started)
        MPI_Finalize();
}

#else

nsd_status cli_join_self(nsd_comm **comm)
{
    *comm = NULL;
    return NSD_FAIL(NSD_UNSUPPORTED, "this build has no MPI: build with -DNEARSIDE_MPI=ON");
}

nsd_status cli_join_world(nsd_comm **comm)
{
    *comm = NULL;
    NSD_REQUIRE(ranks_launched() <= 1, NSD_UNSUPPORTED,
                "this build has no MPI: run one rank, or build with -DNEARSIDE_MPI=ON");
    return NSD_OK;
}

void cli_leave_world(nsd_comm *comm)
{
    nsd_comm_destroy(comm);
}

#endif
