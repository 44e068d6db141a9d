#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "partition/transport.h"

#include <nearside/mpi.h>

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    nsd_comm common;
    MPI_Comm ranks;
} mpi_comm;

static MPI_Comm ranks_of(const nsd_comm *comm)
{
    return ((const mpi_comm *)comm)->ranks;
}

static nsd_status checked(int code)
{
    if (code == MPI_SUCCESS)
        return NSD_OK;
    char cause[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, cause, &length);
    return NSD_FAIL(NSD_MPI_ERROR, "MPI failed: %s", cause);
}

/* MPI's own waits spin, which takes the core from a CPU device's worker or from the very rank that
 * is awaited. So spin only for as long as a prompt message takes, then sleep between polls. */
static void doze_until_done(MPI_Request request)
{
    const double spin_seconds = 50e-6, start = nsd_now();
    int done = 0;
    while (MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done) {
        const double waited = nsd_now() - start;
        if (waited > spin_seconds)
            usleep(waited > 0.01 ? 500 : 10);
    }
}

/* `started` is the result of the call that made the request, which began as MPI_REQUEST_NULL. */
static nsd_status complete(int started, MPI_Request *request)
{
    doze_until_done(*request);
    const int ended = MPI_Wait(request, MPI_STATUS_IGNORE);
    return checked(started == MPI_SUCCESS ? ended : started);
}

static nsd_status reduce(const nsd_comm *comm, nsd_reduction kind, double *values, unsigned count)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Op operation = kind == NSD_REDUCE_SUM ? MPI_SUM : MPI_MAX;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): MPICH defines MPI_IN_PLACE so
    void *in_place = MPI_IN_PLACE;
    return complete(MPI_Iallreduce(in_place, values, (int)count, MPI_DOUBLE, operation,
                                   ranks_of(comm), &request),
                    &request);
}

static nsd_status broadcast(const nsd_comm *comm, unsigned from, void *data, size_t bytes)
{
    MPI_Request request = MPI_REQUEST_NULL;
    return complete(MPI_Ibcast(data, (int)bytes, MPI_BYTE, (int)from, ranks_of(comm), &request),
                    &request);
}

static nsd_status gather(const nsd_comm *comm, const void *mine, size_t bytes, void *all)
{
    MPI_Request request = MPI_REQUEST_NULL;
    return complete(MPI_Iallgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE,
                                   ranks_of(comm), &request),
                    &request);
}

static int start_message(const nsd_comm *comm, const nsd_message *message, MPI_Request *request)
{
    const int bytes = (int)message->bytes, peer = (int)message->peer, tag = (int)message->tag;
    if (message->sends)
        return MPI_Isend(message->data, bytes, MPI_BYTE, peer, tag, ranks_of(comm), request);
    return MPI_Irecv(message->data, bytes, MPI_BYTE, peer, tag, ranks_of(comm), request);
}

static nsd_status exchange(const nsd_comm *comm, const nsd_message *messages, size_t count)
{
    for (size_t i = 0; i < count; i++)
        NSD_REQUIRE(messages[i].bytes <= NSD_MAX_MESSAGE_BYTES, NSD_UNSUPPORTED,
                    "a message of %zu bytes is over MPI's limit: use more ranks",
                    messages[i].bytes);
    MPI_Request *requests = malloc(nsd_max(count, 1) * sizeof *requests);
    NSD_REQUIRE_MEMORY(requests);
    nsd_status status = NSD_OK;
    for (size_t i = 0; i < count && status == NSD_OK; i++)
        status = checked(start_message(comm, &messages[i], &requests[i]));
    for (size_t i = 0; i < count && status == NSD_OK; i++)
        status = complete(MPI_SUCCESS, &requests[i]);
    free(requests);
    return status;
}

static void destroy(nsd_comm *comm)
{
    mpi_comm *ours = (mpi_comm *)comm;
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (!finalized && ours->ranks != MPI_COMM_NULL)
        MPI_Comm_free(&ours->ranks);
    free(ours);
}

static nsd_status join(MPI_Comm communicator, mpi_comm *ours)
{
    int rank = 0, size = 1;
    NSD_TRY(checked(MPI_Comm_dup(communicator, &ours->ranks)));
    NSD_TRY(checked(MPI_Comm_set_errhandler(ours->ranks, MPI_ERRORS_RETURN)));
    MPI_Comm_rank(ours->ranks, &rank);
    MPI_Comm_size(ours->ranks, &size);
    ours->common.rank = ours->common.node = (unsigned)rank;
    ours->common.size = (unsigned)size;

    MPI_Comm node;
    NSD_TRY(
        checked(MPI_Comm_split_type(ours->ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node)));
    const int code = MPI_Bcast(&ours->common.node, 1, MPI_UNSIGNED, 0, node);
    MPI_Comm_size(node, &size);
    ours->common.node_size = (unsigned)size;
    MPI_Comm_free(&node);
    return checked(code);
}

nsd_status nsd_comm_from_mpi(MPI_Comm communicator, nsd_comm **comm)
{
    static const nsd_transport transport = {reduce, broadcast, gather, exchange, destroy};
    NSD_REQUIRE_GIVEN(comm);
    *comm = NULL;
    int initialized = 0;
    MPI_Initialized(&initialized);
    NSD_REQUIRE(initialized, NSD_BAD_ARGUMENT, "call MPI_Init before nsd_comm_from_mpi");
    NSD_REQUIRE(communicator != MPI_COMM_NULL, NSD_BAD_ARGUMENT, "the communicator is null");
    mpi_comm *ours = malloc(sizeof *ours);
    NSD_REQUIRE_MEMORY(ours);
    *ours = (mpi_comm){.common.transport = &transport, .ranks = MPI_COMM_NULL};
    const nsd_status status = join(communicator, ours);
    if (status == NSD_OK)
        *comm = &ours->common;
    else
        destroy(&ours->common);
    return status;
}
