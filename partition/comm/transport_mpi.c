#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "host/runtime/text.h"
#include "partition/comm/transport.h"

#include <nearside/mpi.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    nsd_comm common;
    MPI_Comm ranks;
} mpi_comm;

typedef struct {
    nsd_request common;
    MPI_Request persistent;
} mpi_request;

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

/* MPI's own waits spin for ever. */
static void doze_until_done(MPI_Request request)
{
    const double start = nsd_now();
    int done = 0;
    while (MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        nsd_doze(start, NSD_PROMPT_SECONDS);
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

static nsd_status create_request(const nsd_comm *comm, const nsd_message *message,
                                 nsd_request **request)
{
    const int bytes = (int)message->bytes, peer = (int)message->peer, tag = (int)message->tag;
    mpi_request *ours = malloc(sizeof *ours);
    NSD_REQUIRE_MEMORY(ours);
    *ours = (mpi_request){{comm->transport}, MPI_REQUEST_NULL};
    *request = &ours->common;
    MPI_Request *made = &ours->persistent;
    if (message->sends)
        return checked(
            MPI_Send_init(message->data, bytes, MPI_BYTE, peer, tag, ranks_of(comm), made));
    return checked(MPI_Recv_init(message->data, bytes, MPI_BYTE, peer, tag, ranks_of(comm), made));
}

static nsd_status start(nsd_request *request)
{
    return checked(MPI_Start(&((mpi_request *)request)->persistent));
}

static nsd_status test(nsd_request *request, bool *done)
{
    int flag = 0;
    const int code = MPI_Test(&((mpi_request *)request)->persistent, &flag, MPI_STATUS_IGNORE);
    *done = flag;
    return checked(code);
}

static bool is_finalized(void)
{
    int finalized = 0;
    MPI_Finalized(&finalized);
    return finalized;
}

static void destroy_request(nsd_request *request)
{
    mpi_request *ours = (mpi_request *)request;
    if (!is_finalized() && ours->persistent != MPI_REQUEST_NULL)
        MPI_Request_free(&ours->persistent);
    free(ours);
}

static void destroy(nsd_comm *comm)
{
    mpi_comm *ours = (mpi_comm *)comm;
    if (!is_finalized() && ours->ranks != MPI_COMM_NULL)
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
    static const nsd_transport transport = {
        reduce, broadcast, gather, exchange, destroy, create_request, start, test, destroy_request};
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

/* A rank's place in the caller's grid. */
typedef struct {
    unsigned grid[4], at[4];
} grid_place;

static nsd_status find_index(const grid_place *place, unsigned ranks, unsigned *index)
{
    double boxes = 1;
    *index = 0;
    for (int axis = 3; axis >= 0; axis--) {
        NSD_REQUIRE(place->at[axis] < place->grid[axis], NSD_BAD_ARGUMENT,
                    "coordinate %u in %c is outside the grid %s", place->at[axis], "xyzt"[axis],
                    nsd_extent_label(place->grid).chars);
        *index = *index * place->grid[axis] + place->at[axis];
        boxes *= place->grid[axis];
    }
    NSD_REQUIRE(boxes == ranks, NSD_BAD_ARGUMENT, "grid %s is not one of %u ranks",
                nsd_extent_label(place->grid).chars, ranks);
    return NSD_OK;
}

static nsd_status check_place(nsd_comm *comm, const grid_place *place, unsigned index)
{
    memcpy(comm->grid, place->grid, sizeof comm->grid);
    NSD_TRY(broadcast(comm, 0, comm->grid, sizeof comm->grid));
    NSD_REQUIRE(memcmp(comm->grid, place->grid, sizeof comm->grid) == 0, NSD_BAD_ARGUMENT,
                "the ranks state different grids");
    NSD_REQUIRE(comm->rank == index, NSD_BAD_ARGUMENT, "two ranks state the same coordinates");
    return NSD_OK;
}

/* Numbers the ranks x fastest. `found` tells whether this rank knows its place. */
static nsd_status renumber(const nsd_comm *given, nsd_status found, const grid_place *place,
                           nsd_comm **comm)
{
    unsigned index = 0;
    MPI_Comm ordered;
    NSD_TRY(nsd_agreed(given, found == NSD_OK ? find_index(place, given->size, &index) : found));
    NSD_TRY(checked(MPI_Comm_split(ranks_of(given), 0, (int)index, &ordered)));
    nsd_status status = nsd_comm_from_mpi(ordered, comm);
    MPI_Comm_free(&ordered);
    if (status == NSD_OK)
        status = nsd_comm_agree(given, check_place(*comm, place, index));
    if (status != NSD_OK) {
        nsd_comm_destroy(*comm);
        *comm = NULL;
    }
    return status;
}

static nsd_status take_place(const unsigned grid[4], const unsigned at[4], grid_place *place)
{
    NSD_REQUIRE(grid && at, NSD_BAD_ARGUMENT, "the grid or the coordinates are NULL");
    memcpy(place->grid, grid, sizeof place->grid);
    memcpy(place->at, at, sizeof place->at);
    return NSD_OK;
}

nsd_status nsd_comm_from_mpi_grid(MPI_Comm communicator, const unsigned grid[4],
                                  const unsigned coordinates[4], nsd_comm **comm)
{
    NSD_TRY(nsd_comm_from_mpi(communicator, comm));
    nsd_comm *given = *comm;
    *comm = NULL;
    grid_place place;
    const nsd_status status = renumber(given, take_place(grid, coordinates, &place), &place, comm);
    destroy(given);
    return status;
}

static nsd_status read_topology(MPI_Comm cartesian, const char *axes, grid_place *place)
{
    static const char letters[] = "xyzt";
    int kind, count, sizes[4], periods[4], at[4];
    NSD_TRY(checked(MPI_Topo_test(cartesian, &kind)));
    NSD_REQUIRE(kind == MPI_CART, NSD_BAD_ARGUMENT, "the communicator is not Cartesian");
    NSD_TRY(checked(MPI_Cartdim_get(cartesian, &count)));
    NSD_REQUIRE(axes && count <= 4 && strlen(axes) == (size_t)count, NSD_BAD_ARGUMENT,
                "name one of the four axes for each of the communicator's %d dimensions", count);
    NSD_TRY(checked(MPI_Cart_get(cartesian, count, sizes, periods, at)));
    *place = (grid_place){.grid = {1, 1, 1, 1}};
    for (int i = 0; i < count; i++) {
        const char *letter = strchr(letters, axes[i]);
        NSD_REQUIRE(letter && !strchr(axes + i + 1, axes[i]), NSD_BAD_ARGUMENT,
                    "the axes '%s' must be different letters of '%s'", axes, letters);
        place->grid[letter - letters] = (unsigned)sizes[i];
        place->at[letter - letters] = (unsigned)at[i];
    }
    return NSD_OK;
}

nsd_status nsd_comm_from_mpi_cart(MPI_Comm communicator, const char *axes, nsd_comm **comm)
{
    NSD_TRY(nsd_comm_from_mpi(communicator, comm));
    nsd_comm *given = *comm;
    *comm = NULL;
    grid_place place;
    const nsd_status status =
        renumber(given, read_topology(ranks_of(given), axes, &place), &place, comm);
    destroy(given);
    return status;
}
