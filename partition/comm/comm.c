#include "host/runtime/error.h"
#include "host/runtime/system.h"
#include "partition/comm/transport.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

void nsd_comm_destroy(nsd_comm *comm)
{
    if (comm)
        comm->transport->destroy(comm);
}

unsigned nsd_comm_rank(const nsd_comm *comm)
{
    return comm ? comm->rank : 0;
}

unsigned nsd_comm_size(const nsd_comm *comm)
{
    return comm ? comm->size : 1;
}

unsigned nsd_comm_node(const nsd_comm *comm)
{
    return comm ? comm->node : 0;
}

unsigned nsd_comm_node_size(const nsd_comm *comm)
{
    return comm ? comm->node_size : 1;
}

const unsigned *nsd_comm_grid(const nsd_comm *comm)
{
    return comm && comm->grid[0] ? comm->grid : NULL;
}

nsd_status nsd_comm_sum(const nsd_comm *comm, double *values, unsigned count)
{
    return comm ? comm->transport->reduce(comm, NSD_REDUCE_SUM, values, count) : NSD_OK;
}

nsd_status nsd_comm_max(const nsd_comm *comm, double *values, unsigned count)
{
    return comm ? comm->transport->reduce(comm, NSD_REDUCE_MAX, values, count) : NSD_OK;
}

nsd_status nsd_comm_broadcast(const nsd_comm *comm, unsigned from, void *data, size_t bytes)
{
    return comm ? comm->transport->broadcast(comm, from, data, bytes) : NSD_OK;
}

nsd_status nsd_comm_gather(const nsd_comm *comm, const void *mine, size_t bytes, void *all)
{
    if (comm)
        return comm->transport->gather(comm, mine, bytes, all);
    memcpy(all, mine, bytes);
    return NSD_OK;
}

static nsd_status check_message(const nsd_comm *comm, const nsd_message *message)
{
    NSD_REQUIRE(comm, NSD_BAD_ARGUMENT, "a single rank has nobody to exchange messages with");
    NSD_REQUIRE(message->bytes <= NSD_MAX_MESSAGE_BYTES, NSD_UNSUPPORTED,
                "a message of %zu bytes is over MPI's limit: use more ranks", message->bytes);
    return NSD_OK;
}

nsd_status nsd_comm_exchange(const nsd_comm *comm, const nsd_message *messages, size_t count)
{
    if (count == 0)
        return NSD_OK;
    for (size_t i = 0; i < count; i++)
        NSD_TRY(check_message(comm, &messages[i]));
    return comm->transport->exchange(comm, messages, count);
}

nsd_status nsd_request_create(const nsd_comm *comm, const nsd_message *message,
                              nsd_request **request)
{
    *request = NULL;
    NSD_TRY(check_message(comm, message));
    return comm->transport->create_request(comm, message, request);
}

void nsd_request_destroy(nsd_request *request)
{
    if (request)
        request->transport->destroy_request(request);
}

nsd_status nsd_request_start(nsd_request *request)
{
    return request->transport->start(request);
}

nsd_status nsd_request_test(nsd_request *request, bool *done)
{
    return request->transport->test(request, done);
}

void nsd_doze(double start, double spin_seconds)
{
    const double waited = nsd_now() - start;
    if (waited > spin_seconds)
        usleep(waited > 0.01 ? 500 : 10);
}

nsd_status nsd_comm_agree(const nsd_comm *comm, nsd_status status)
{
    if (nsd_comm_size(comm) == 1)
        return status;
    /* The largest of these belongs to the lowest rank that failed. */
    double precedence = status == NSD_OK ? 0 : comm->size - comm->rank;
    NSD_TRY(nsd_comm_max(comm, &precedence, 1));
    if (precedence == 0)
        return NSD_OK;

    const unsigned first = comm->size - (unsigned)precedence;
    struct {
        nsd_status status;
        char message[NSD_MESSAGE_BYTES];
    } failure = {.status = status};
    snprintf(failure.message, sizeof failure.message, "%s", nsd_last_error());
    NSD_TRY(nsd_comm_broadcast(comm, first, &failure, sizeof failure));
    if (first == 0)
        return NSD_FAIL(failure.status, "%s", failure.message);
    return NSD_FAIL(failure.status, "rank %u: %s", first, failure.message);
}
