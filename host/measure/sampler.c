#include "host/measure/sampler.h"

#include "host/runtime/error.h"
#include "host/runtime/system.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const double period_seconds = 0.02;

struct nsd_sampler {
    char path[PATH_MAX];
    pthread_t thread;
    pid_t process;        /* a forked child has no such thread */
    pthread_mutex_t lock; /* of all below */
    pthread_cond_t stop_changed;
    bool stop, missed;
    double microjoules;
    double microwatts, time; /* of the last sample */
};

/* By the trapezoidal rule. */
static void add_sample(nsd_sampler *sampler)
{
    char text[32] = "", *end;
    FILE *file = fopen(sampler->path, "re");
    if (file) {
        sampler->missed |= !fgets(text, sizeof text, file);
        fclose(file);
    }
    const double microwatts = (double)strtoull(text, &end, 10), now = nsd_now();
    sampler->missed |= end == text;
    if (sampler->time > 0)
        sampler->microjoules += (sampler->microwatts + microwatts) / 2 * (now - sampler->time);
    sampler->microwatts = microwatts;
    sampler->time = now;
}

static void *keep_sampling(void *argument)
{
    nsd_sampler *sampler = argument;
    pthread_mutex_lock(&sampler->lock);
    while (!sampler->stop) {
        const double next = sampler->time + period_seconds;
        const struct timespec until = {(time_t)next, (long)(1e9 * (next - (double)(time_t)next))};
        if (pthread_cond_clockwait(&sampler->stop_changed, &sampler->lock, CLOCK_MONOTONIC, &until))
            add_sample(sampler);
    }
    pthread_mutex_unlock(&sampler->lock);
    return NULL;
}

nsd_status nsd_sampler_start(const char *path, nsd_sampler **sampler)
{
    *sampler = NULL;
    nsd_sampler *made = malloc(sizeof *made);
    NSD_REQUIRE_MEMORY(made);
    *made = (nsd_sampler){.process = getpid(),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .stop_changed = PTHREAD_COND_INITIALIZER};
    snprintf(made->path, sizeof made->path, "%s", path);
    add_sample(made);
    const int cause = pthread_create(&made->thread, NULL, keep_sampling, made);
    if (cause)
        free(made);
    NSD_REQUIRE(!cause, NSD_UNSUPPORTED, "cannot start a thread to sample the power: %s",
                strerror(cause));
    *sampler = made;
    return NSD_OK;
}

nsd_status nsd_sampler_microjoules(nsd_sampler *sampler, uint64_t *microjoules)
{
    pthread_mutex_lock(&sampler->lock);
    add_sample(sampler);
    *microjoules = (uint64_t)sampler->microjoules;
    const bool missed = sampler->missed;
    pthread_mutex_unlock(&sampler->lock);
    NSD_REQUIRE(!missed, NSD_UNSUPPORTED, "%s could not always be read", sampler->path);
    return NSD_OK;
}

void nsd_sampler_destroy(nsd_sampler *sampler)
{
    if (sampler && sampler->process == getpid()) {
        pthread_mutex_lock(&sampler->lock);
        sampler->stop = true;
        pthread_cond_signal(&sampler->stop_changed);
        pthread_mutex_unlock(&sampler->lock);
        pthread_join(sampler->thread, NULL);
    }
    free(sampler);
}
