#include "host/paging/workers.h"

#include "host/measure/trace.h"
#include "host/paging/pool.h"
#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    nsd_workers *team;
    unsigned number;
    pthread_t thread;
} worker;

struct nsd_workers {
    nsd_store store;
    nsd_transfer *transfers;
    worker members[NSD_MOST_STORE_WORKERS];
    unsigned started;

    pthread_mutex_t lock;
    pthread_cond_t has_work, has_results;
    nsd_fifo submitted, finished;
    bool stopping;
};

/* A fair share of what waits, but no less than repays waking up, nor more than one large transfer's
 * worth: a batch is reported only when all of it is done. */
static size_t take_batch(nsd_workers *team, uint32_t *places)
{
    const size_t share =
        nsd_max(team->submitted.count / team->store.workers, team->store.smallest_batch);
    const size_t most = nsd_min(nsd_min(share, team->submitted.count), NSD_LARGEST_STORE_BATCH);
    size_t count = 0;
    for (size_t bytes = 0; count < most && bytes < team->store.largest_transfer; count++) {
        places[count] = nsd_fifo_pop(&team->submitted);
        bytes += team->transfers[places[count]].bytes;
    }
    return count;
}

/* Entered and left with the lock held. */
static void serve_batch(const worker *self)
{
    nsd_workers *team = self->team;
    uint32_t places[NSD_LARGEST_STORE_BATCH];
    nsd_transfer batch[NSD_LARGEST_STORE_BATCH];
    const size_t count = take_batch(team, places);
    const bool work_is_left = team->submitted.count > 0;
    pthread_mutex_unlock(&team->lock);
    if (work_is_left)
        pthread_cond_signal(&team->has_work);

    for (size_t i = 0; i < count; i++)
        batch[i] = team->transfers[places[i]];
    const nsd_span span = nsd_span_begin("paging", "transfer");
    team->store.transfer(team->store.context, self->number, batch, count);
    nsd_span_end(span);
    /* Writing a zero too would take each record out of the serving core's cache. */
    for (size_t i = 0; i < count; i++)
        if (batch[i].error)
            team->transfers[places[i]].error = batch[i].error;

    pthread_mutex_lock(&team->lock);
    for (size_t i = 0; i < count; i++)
        nsd_fifo_push(&team->finished, places[i]);
    pthread_cond_signal(&team->has_results);
}

static void *work(void *argument)
{
    const worker *self = argument;
    nsd_workers *team = self->team;
    pthread_mutex_lock(&team->lock);
    while (!team->stopping) {
        if (team->submitted.count > 0)
            serve_batch(self);
        else
            pthread_cond_wait(&team->has_work, &team->lock);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

nsd_status nsd_workers_start(const nsd_store *store, nsd_transfer *transfers, uint32_t count,
                             nsd_workers **workers)
{
    nsd_workers *team = *workers = malloc(sizeof *team);
    NSD_REQUIRE_MEMORY(team);
    *team = (nsd_workers){.store = *store,
                          .transfers = transfers,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .has_work = PTHREAD_COND_INITIALIZER,
                          .has_results = PTHREAD_COND_INITIALIZER};
    NSD_TRY(nsd_fifo_create(count, &team->submitted));
    NSD_TRY(nsd_fifo_create(count, &team->finished));
    for (; team->started < store->workers; team->started++) {
        worker *member = &team->members[team->started];
        *member = (worker){.team = team, .number = team->started};
        NSD_REQUIRE(pthread_create(&member->thread, NULL, work, member) == 0, NSD_OUT_OF_MEMORY,
                    "cannot start a thread to serve pages");
    }
    return NSD_OK;
}

void nsd_workers_stop(nsd_workers *workers)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    for (unsigned i = 0; i < workers->started; i++)
        pthread_join(workers->members[i].thread, NULL);
    nsd_fifo_destroy(&workers->submitted);
    nsd_fifo_destroy(&workers->finished);
    free(workers);
}

void nsd_workers_submit(nsd_workers *workers, const uint32_t *places, uint32_t count)
{
    pthread_mutex_lock(&workers->lock);
    for (uint32_t i = 0; i < count; i++)
        nsd_fifo_push(&workers->submitted, places[i]);
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_signal(&workers->has_work);
}

uint32_t nsd_workers_collect(nsd_workers *workers, uint32_t *places)
{
    pthread_mutex_lock(&workers->lock);
    const uint32_t count = workers->finished.count;
    for (uint32_t i = 0; i < count; i++)
        places[i] = nsd_fifo_pop(&workers->finished);
    pthread_mutex_unlock(&workers->lock);
    return count;
}

void nsd_workers_await(nsd_workers *workers, double seconds)
{
    const double end = nsd_now() + seconds;
    const struct timespec deadline = {(time_t)end, (long)((end - floor(end)) * 1e9)};
    pthread_mutex_lock(&workers->lock);
    if (workers->finished.count == 0)
        pthread_cond_clockwait(&workers->has_results, &workers->lock, CLOCK_MONOTONIC, &deadline);
    pthread_mutex_unlock(&workers->lock);
}
