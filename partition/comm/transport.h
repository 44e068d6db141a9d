/* What comm.c needs of MPI. A build without MPI has no communicators, so it never gets here. */
#ifndef NSD_PARTITION_TRANSPORT_H
#define NSD_PARTITION_TRANSPORT_H

#include "partition/comm/comm.h"

typedef enum {
    NSD_REDUCE_SUM,
    NSD_REDUCE_MAX
} nsd_reduction;

typedef struct {
    nsd_status (*reduce)(const nsd_comm *comm, nsd_reduction kind, double *values, unsigned count);
    nsd_status (*broadcast)(const nsd_comm *comm, unsigned from, void *data, size_t bytes);
    nsd_status (*gather)(const nsd_comm *comm, const void *mine, size_t bytes, void *all);
    nsd_status (*exchange)(const nsd_comm *comm, const nsd_message *messages, size_t count);
    void (*destroy)(nsd_comm *comm);
    nsd_status (*create_request)(const nsd_comm *comm, const nsd_message *message,
                                 nsd_request **request);
    nsd_status (*start)(nsd_request *request);
    nsd_status (*test)(nsd_request *request, bool *done);
    void (*destroy_request)(nsd_request *request);
} nsd_transport;

struct nsd_request {
    const nsd_transport *transport;
};

struct nsd_comm {
    const nsd_transport *transport;
    unsigned rank, size;
    unsigned node; /* named by its lowest rank */
    unsigned node_size;
    unsigned grid[4]; /* all zero unless the caller stated one */
};

#endif
