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
    nsd_workers *workers;
    unsigned number;
    pthread_t thread;
} worker;

struct nsd_workers {
    nsd_store store;
    nsd_transfer *transfers;
    worker threads[NSD_MAX_STORE_WORKERS];
    unsigned started;

    pthread_mutex_t lock;
    pthread_cond_t has_work, has_results;
    nsd_fifo submitted, finished;
    unsigned busy;
    bool stopping;
};

/* How many may be busy once the next transfer has been taken. */
static size_t allowed_workers(const nsd_workers *workers)
{
    const nsd_fifo *submitted = &workers->submitted;
    if (submitted->count == 0)
        return 0;
    const unsigned limit = workers->transfers[submitted->items[submitted->first]].max_workers;
    return limit ? nsd_min(limit, workers->store.workers) : workers->store.workers;
}

static bool has_work(const nsd_workers *workers)
{
    return workers->busy < allowed_workers(workers);
}

/* Takes an equal share of the submitted transfers, but at least `min_batch`. A batch completes as a
 * whole, so it also ends once it has `max_transfer_bytes`. */
static size_t take_batch(nsd_workers *workers, uint32_t *slots)
{
    const size_t share =
        nsd_max(workers->submitted.count / allowed_workers(workers), workers->store.min_batch);
    const size_t max_count = nsd_min(nsd_min(share, workers->submitted.count), NSD_MAX_STORE_BATCH);
    size_t count = 0;
    for (size_t bytes = 0; count < max_count && bytes < workers->store.max_transfer_bytes;
         count++) {
        slots[count] = nsd_fifo_pop(&workers->submitted);
        bytes += workers->transfers[slots[count]].bytes;
    }
    return count;
}

/* Entered and left with the lock held. */
static void serve_batch(const worker *self)
{
    nsd_workers *workers = self->workers;
    uint32_t slots[NSD_MAX_STORE_BATCH];
    nsd_transfer batch[NSD_MAX_STORE_BATCH];
    const size_t count = take_batch(workers, slots);
    workers->busy++;
    const bool work_is_left = has_work(workers);
    pthread_mutex_unlock(&workers->lock);
    if (work_is_left)
        pthread_cond_signal(&workers->has_work);

    for (size_t i = 0; i < count; i++)
        batch[i] = workers->transfers[slots[i]];
    const nsd_span span = nsd_span_begin("paging", "transfer");
    workers->store.transfer(workers->store.context, self->number, batch, count);
    nsd_span_end(span);
    /* Storing zeros too would invalidate each record in the cache of the serving core. */
    for (size_t i = 0; i < count; i++)
        if (batch[i].error)
            workers->transfers[slots[i]].error = batch[i].error;

    pthread_mutex_lock(&workers->lock);
    for (size_t i = 0; i < count; i++)
        nsd_fifo_push(&workers->finished, slots[i]);
    workers->busy--;
    pthread_cond_signal(&workers->has_results);
}

static void *work(void *argument)
{
    const worker *self = argument;
    nsd_workers *workers = self->workers;
    pthread_mutex_lock(&workers->lock);
    while (!workers->stopping) {
        if (has_work(workers))
            serve_batch(self);
        else
            pthread_cond_wait(&workers->has_work, &workers->lock);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

nsd_status nsd_workers_start(const nsd_store *store, nsd_transfer *transfers, uint32_t count,
                             nsd_workers **started)
{
    nsd_workers *workers = *started = malloc(sizeof *workers);
    NSD_REQUIRE_MEMORY(workers);
    *workers = (nsd_workers){.store = *store,
                             .transfers = transfers,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .has_work = PTHREAD_COND_INITIALIZER,
                             .has_results = PTHREAD_COND_INITIALIZER};
    NSD_TRY(nsd_fifo_create(count, &workers->submitted));
    NSD_TRY(nsd_fifo_create(count, &workers->finished));
    for (; workers->started < store->workers; workers->started++) {
        worker *each = &workers->threads[workers->started];
        *each = (worker){.workers = workers, .number = workers->started};
        NSD_REQUIRE(pthread_create(&each->thread, NULL, work, each) == 0, NSD_OUT_OF_MEMORY,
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
        pthread_join(workers->threads[i].thread, NULL);
    nsd_fifo_destroy(&workers->submitted);
    nsd_fifo_destroy(&workers->finished);
    free(workers);
}

void nsd_workers_submit(nsd_workers *workers, const uint32_t *slots, uint32_t count)
{
    pthread_mutex_lock(&workers->lock);
    for (uint32_t i = 0; i < count; i++)
        nsd_fifo_push(&workers->submitted, slots[i]);
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_signal(&workers->has_work);
}

uint32_t nsd_workers_collect(nsd_workers *workers, uint32_t *slots)
{
    pthread_mutex_lock(&workers->lock);
    const uint32_t count = workers->finished.count;
    for (uint32_t i = 0; i < count; i++)
        slots[i] = nsd_fifo_pop(&workers->finished);
    pthread_mutex_unlock(&workers->lock);
    return count;
}

void nsd_workers_wait(nsd_workers *workers, double seconds)
{
    const double end = nsd_now() + seconds;
    const struct timespec deadline = {(time_t)end, (long)((end - floor(end)) * 1e9)};
    pthread_mutex_lock(&workers->lock);
    if (workers->finished.count == 0)
        pthread_cond_clockwait(&workers->has_results, &workers->lock, CLOCK_MONOTONIC, &deadline);
    pthread_mutex_unlock(&workers->lock);
}
