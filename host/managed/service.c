#include "host/managed/service.h"

#include "host/managed/allocation.h"
#include "host/managed/host_fault.h"
#include "host/runtime/system.h"

#include <linux/futex.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* It lives on the stack of the thread that faulted. */
typedef struct request {
    nsd_host_fault fault;
    atomic_uint answer; /* an nsd_fault_answer */
    struct request *next;
} request;

static _Atomic(request *) posted;
static atomic_uint doorbell;
static _Atomic pid_t serving; /* the process that has the thread: a forked child does not */

/* Waking a sleeper costs as much as a small transfer, so both sides first spin for a moment. */
static const double spin_seconds = 200e-6, spin_in_flight_seconds = 2e-3;
static const double longest_nap_seconds = 1e-3;

static void sleep_while(atomic_uint *word, unsigned value, const struct timespec *limit)
{
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, limit, NULL, 0);
}

static void wake(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static void await_change(atomic_uint *word, unsigned value)
{
    for (const double until = nsd_now() + spin_seconds; *word == value && nsd_now() < until;)
        sched_yield();
    while (*word == value)
        sleep_while(word, value, NULL);
}

void nsd_service_wake(void)
{
    doorbell++;
    wake(&doorbell);
}

bool nsd_service_ask(const void *address, bool writes)
{
    static _Thread_local nsd_fault_history history __attribute__((tls_model("initial-exec")));
    if (serving != getpid())
        return false;
    request mine = {.fault = {.address = address, .writes = writes, .history = history},
                    .answer = NSD_FAULT_WAITS,
                    .next = posted};
    while (!atomic_compare_exchange_weak(&posted, &mine.next, &mine))
        continue;
    nsd_service_wake();
    await_change(&mine.answer, NSD_FAULT_WAITS);
    history = mine.fault.history;
    return mine.answer == NSD_FAULT_ENDED;
}

static void take_posted(request **waiting)
{
    while (*waiting)
        waiting = &(*waiting)->next;
    *waiting = atomic_exchange(&posted, NULL);
}

static bool answer_requests(request **link)
{
    bool answered = false;
    while (*link) {
        request *each = *link;
        const nsd_fault_answer answer = nsd_serve_host_fault(&each->fault);
        if (answer == NSD_FAULT_WAITS) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        each->answer = answer;
        wake(&each->answer);
        answered = true;
    }
    return answered;
}

/* One transfer of each allocation, so that a thread that waits for it goes on at once. */
static bool land_transfers(void)
{
    bool landed = false;
    for (nsd_allocation *each = nsd_first_allocation(); each; each = each->next) {
        each->awaited = false;
        landed |= nsd_land_transfer(each);
    }
    return landed;
}

static bool any_in_flight(void)
{
    const nsd_allocation *each = nsd_first_allocation();
    while (each && !each->transfers.oldest)
        each = each->next;
    return each;
}

static bool take_turn(request **waiting, bool *unfinished)
{
    take_posted(waiting);
    nsd_managed_lock();
    bool advanced = land_transfers();
    advanced |= answer_requests(waiting);
    if (advanced)
        nsd_managed_announce_change();
    *unfinished = *waiting || any_in_flight();
    nsd_managed_unlock();
    return advanced;
}

static void pause_polling(unsigned rung, double idle_seconds)
{
    const struct timespec nap = {0, (long)(1e9 * fmin(idle_seconds / 32, longest_nap_seconds))};
    if (idle_seconds < spin_in_flight_seconds)
        sched_yield();
    else
        sleep_while(&doorbell, rung, &nap);
}

static void *serve(void *unused)
{
    request *waiting = NULL;
    for (double active = 0;;) {
        const unsigned rung = doorbell;
        bool unfinished;
        const bool advanced = take_turn(&waiting, &unfinished);
        if (!unfinished)
            await_change(&doorbell, rung);
        else if (!advanced)
            pause_polling(rung, nsd_now() - active);
        if (advanced || doorbell != rung)
            active = nsd_now();
    }
    return unused;
}

nsd_status nsd_start_quiet_thread(void *(*work)(void *), void *argument, pthread_t *thread)
{
    sigset_t most, before;
    sigfillset(&most);
    sigdelset(&most, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &most, &before);
    const int error = pthread_create(thread, NULL, work, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    NSD_REQUIRE(!error, NSD_OUT_OF_MEMORY, "cannot start a thread for managed memory: %s",
                strerror(error));
    pthread_setname_np(*thread, "nsd-managed");
    return NSD_OK;
}

nsd_status nsd_service_start(void)
{
    if (serving == getpid())
        return NSD_OK;
    pthread_t thread;
    NSD_TRY(nsd_start_quiet_thread(serve, NULL, &thread));
    pthread_detach(thread);
    serving = getpid();
    return NSD_OK;
}
