/* Messages between ranks. Each call also works for a NULL communicator: one rank alone. */
#ifndef NSD_PARTITION_COMM_H
#define NSD_PARTITION_COMM_H

#include <nearside/ranks.h>

/* The same number for all ranks that share memory: the lowest of them. */
unsigned nsd_comm_node(const nsd_comm *comm);
unsigned nsd_comm_node_size(const nsd_comm *comm);

/* The grid of ranks that the caller stated, or NULL. */
const unsigned *nsd_comm_grid(const nsd_comm *comm);

/* nsd_comm_agree(), written so that an analyser sees that a failure here stays one. */
static inline nsd_status nsd_agreed(const nsd_comm *comm, nsd_status here)
{
    const nsd_status everywhere = nsd_comm_agree(comm, here);
    return everywhere != NSD_OK ? everywhere : here;
}

/* Collective. NSD_INTERRUPTED if the check of <nearside/interrupt.h> asks for it on any rank. */
nsd_status nsd_check_interrupt(const nsd_comm *comm);

/* Collective. Gives every rank the bytes of rank `from`. */
nsd_status nsd_comm_broadcast(const nsd_comm *comm, unsigned from, void *data, size_t bytes);

/* Collective. `all` receives each rank's `bytes`, in rank order. */
nsd_status nsd_comm_gather(const nsd_comm *comm, const void *mine, size_t bytes, void *all);

/* One end of a message, of at most NSD_MAX_MESSAGE_BYTES. The ends find each other by `tag`. */
typedef struct {
    void *data;
    size_t bytes;
    unsigned peer;
    unsigned tag;
    bool sends;
} nsd_message;

#define NSD_MAX_MESSAGE_BYTES ((size_t)INT32_MAX)

/* Starts all the messages together and returns when they are complete. `peer` is another rank. */
nsd_status nsd_comm_exchange(const nsd_comm *comm, const nsd_message *messages, size_t count);

/* One end of a message that is passed many times. `peer` may be this rank, but `comm` is not NULL.
 * Destroy it after a failure too. */
typedef struct nsd_request nsd_request;

nsd_status nsd_request_create(const nsd_comm *comm, const nsd_message *message,
                              nsd_request **request);
void nsd_request_destroy(nsd_request *request);

/* A request is started again only after a test has found it done. Neither call waits. */
nsd_status nsd_request_start(nsd_request *request);
nsd_status nsd_request_test(nsd_request *request, bool *done);

/* The time that a prompt message takes. */
#define NSD_PROMPT_SECONDS 50e-6

/* The pause between two polls in a wait that began at `start`: none for `spin_seconds`, and then a
 * sleep. Spinning takes the core from a CPU device's worker or from the very rank that is awaited.
 */
void nsd_doze(double start, double spin_seconds);

#endif
