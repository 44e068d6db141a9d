/* A user's MPI program. Its first rank prints the sum of 1 over all ranks. */
#include <mpi.h>
#include <nearside/nearside.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    nsd_comm *comm = NULL;
    double ranks = 1;
    const bool done = nsd_comm_from_mpi(MPI_COMM_WORLD, &comm) == NSD_OK &&
                      nsd_comm_sum(comm, &ranks, 1) == NSD_OK;
    if (done && nsd_comm_rank(comm) == 0)
        printf("%g ranks\n", ranks);
    nsd_comm_destroy(comm);
    MPI_Finalize();
    return !done;
}
