#include "host/managed/vm/threads.h"

#include "host/runtime/system.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

/* The initial-exec model never allocates on first use, which a signal handler must not do. */
static _Thread_local volatile sig_atomic_t locked_here __attribute__((tls_model("initial-exec")));

/* The service thread takes the lock for each poll, and a thread that slept on it would wake long
 * after its release. */
static bool spin_for_lock(void)
{
    const double seconds = 50e-6;
    for (const double until = nsd_now() + seconds; nsd_now() < until; sched_yield())
        if (pthread_mutex_trylock(&lock) == 0)
            return true;
    return false;
}

void nsd_managed_lock(void)
{
    if (pthread_mutex_trylock(&lock) != 0 && !spin_for_lock())
        pthread_mutex_lock(&lock);
    locked_here = 1;
}

void nsd_managed_unlock(void)
{
    locked_here = 0;
    pthread_mutex_unlock(&lock);
}

bool nsd_managed_locked_here(void)
{
    return locked_here;
}

void nsd_managed_wait(void)
{
    const long second = 1000000000;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += second / 10;
    until.tv_sec += until.tv_nsec / second;
    until.tv_nsec %= second;
    pthread_cond_timedwait(&changed, &lock, &until);
}

void nsd_managed_wait_for(pthread_cond_t *condition)
{
    pthread_cond_wait(condition, &lock);
}

void nsd_managed_broadcast(void)
{
    pthread_cond_broadcast(&changed);
}

void nsd_count_time_since(nsd_count_kind total, double start)
{
    nsd_count(total, (uint64_t)(1e9 * (nsd_now() - start)));
}

nsd_status nsd_managed_start_thread(void *(*work)(void *), void *argument, pthread_t *thread)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const int error = pthread_create(thread, NULL, work, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    NSD_REQUIRE(!error, NSD_OUT_OF_MEMORY, "cannot start a thread for managed memory: %s",
                strerror(error));
    pthread_setname_np(*thread, "nsd-managed");
    return NSD_OK;
}
