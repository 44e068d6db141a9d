#include "host/managed/vm/faults.h"

#include "host/managed/vm/threads.h"
#include "host/runtime/system.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    MAX_PREVIOUS = 16
};

/* The handlers that ours has replaced, the latest last. */
static struct sigaction previous[MAX_PREVIOUS];
static atomic_int previous_count;

static _Atomic(char *) tolerated_start;
static atomic_size_t tolerated_bytes;
static atomic_bool tolerated_any;

static _Atomic(nsd_host_fault *) queued;
static atomic_uint doorbell;
static atomic_bool service_sleeps;
static _Atomic pid_t serving; /* the process that has the service thread */

/* Waking a sleeping thread costs as much as a small transfer, so both sides spin first. */
static const double spin_seconds = 200e-6;

static void sleep_while(atomic_uint *word, unsigned value, const struct timespec *limit)
{
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, limit, NULL, 0);
}

static void wake(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static void spin_while(const atomic_uint *word, unsigned value)
{
    for (const double until = nsd_now() + spin_seconds; *word == value && nsd_now() < until;)
        sched_yield();
}

void nsd_ring_doorbell(void)
{
    doorbell++;
    if (service_sleeps)
        wake(&doorbell);
}

unsigned nsd_doorbell_count(void)
{
    return doorbell;
}

static void sleep_on_doorbell(unsigned seen, const struct timespec *limit)
{
    service_sleeps = true;
    sleep_while(&doorbell, seen, limit);
    service_sleeps = false;
}

void nsd_wait_for_doorbell(unsigned seen)
{
    spin_while(&doorbell, seen);
    while (doorbell == seen)
        sleep_on_doorbell(seen, NULL);
}

void nsd_sleep_on_doorbell(unsigned seen, double seconds)
{
    sleep_on_doorbell(seen, &(struct timespec){0, (long)(1e9 * seconds)});
}

void nsd_open_fault_queue(void)
{
    serving = getpid();
}

bool nsd_fault_queue_is_open(void)
{
    return serving == getpid();
}

nsd_host_fault *nsd_take_faults(void)
{
    return atomic_exchange(&queued, NULL);
}

void nsd_complete_fault(nsd_host_fault *fault, nsd_fault_result result)
{
    if (atomic_exchange(&fault->result, result) == NSD_FAULT_ASLEEP)
        wake(&fault->result);
}

static void await_result(nsd_host_fault *fault)
{
    unsigned pending = NSD_FAULT_PENDING;
    spin_while(&fault->result, pending);
    atomic_compare_exchange_strong(&fault->result, &pending, NSD_FAULT_ASLEEP);
    while (fault->result == NSD_FAULT_ASLEEP)
        sleep_while(&fault->result, NSD_FAULT_ASLEEP, NULL);
}

bool nsd_queue_fault(const void *address, bool writes)
{
    static _Thread_local nsd_fault_history history __attribute__((tls_model("initial-exec")));
    if (!nsd_fault_queue_is_open())
        return false;
    const double start = nsd_now();
    nsd_host_fault fault = {.address = address,
                            .writes = writes,
                            .history = history,
                            .result = NSD_FAULT_PENDING,
                            .next = queued};
    while (!atomic_compare_exchange_weak(&queued, &fault.next, &fault))
        continue;
    nsd_ring_doorbell();
    await_result(&fault);
    history = fault.history;
    nsd_count_time_since(NSD_COUNT_MANAGED_TRAP_NS, start);
    return fault.result == NSD_FAULT_RESOLVED;
}

void nsd_tolerate_faults(void *start, size_t bytes)
{
    tolerated_any = false;
    tolerated_start = start;
    tolerated_bytes = bytes;
}

bool nsd_stop_tolerating_faults(void)
{
    tolerated_bytes = 0;
    return tolerated_any;
}

static bool tolerate(const void *address)
{
    if ((uintptr_t)address - (uintptr_t)tolerated_start >= tolerated_bytes)
        return false;
    tolerated_any = true;
    return mprotect(tolerated_start, tolerated_bytes, PROT_READ | PROT_WRITE) == 0;
}

/* Where the system does not report the kind of access, a write is detected by a second fault. */
static bool is_known_write(const ucontext_t *context)
{
#ifdef __x86_64__
    return context->uc_mcontext.gregs[REG_ERR] & 2;
#else
    (void)context;
    return false;
#endif
}

/* A real fault recurs on return, with its own address. A signal from kill() must be raised again.
 */
static void take_default_action(int number, const siginfo_t *info)
{
    const struct sigaction fatal = {.sa_handler = SIG_DFL};
    sigaction(number, &fatal, NULL);
    if (info->si_code <= 0)
        raise(number);
}

static void call(struct sigaction *other, int number, siginfo_t *info, void *context)
{
    const struct sigaction action = *other;
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        *other = (struct sigaction){.sa_handler = SIG_DFL};
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

/* A handler that replaced ours may pass the signal back to it. Each pass is counted in si_errno,
 * which Linux leaves zero, and goes to the next older handler. */
static void pass_on(int number, siginfo_t *info, void *context)
{
    const int index = previous_count - 1 - info->si_errno++;
    struct sigaction *other = index >= 0 && index < MAX_PREVIOUS ? &previous[index] : NULL;
    if (other && other->sa_handler != SIG_DFL && other->sa_handler != SIG_IGN)
        call(other, number, info, context);
    else if (!other || other->sa_handler == SIG_DFL || info->si_code > 0)
        take_default_action(number, info);
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    const int saved_errno = errno;
    const bool served =
        info->si_code == SEGV_ACCERR &&
        (tolerate(info->si_addr) ||
         (!nsd_managed_locked_here() && nsd_queue_fault(info->si_addr, is_known_write(context))));
    errno = saved_errno;
    if (!served)
        pass_on(number, info, context);
}

static void remember(const struct sigaction *other)
{
    int kept = 0;
    for (int i = previous_count == MAX_PREVIOUS; i < previous_count; i++)
        if (previous[i].sa_handler != other->sa_handler)
            previous[kept++] = previous[i];
    previous[kept] = *other;
    previous_count = kept + 1;
}

nsd_status nsd_catch_faults(void)
{
    struct sigaction present;
    sigaction(SIGSEGV, NULL, &present);
    if (present.sa_sigaction == on_fault && present.sa_flags & SA_SIGINFO)
        return NSD_OK;
    /* signal() puts a handler back without its flags. */
    if (present.sa_sigaction != on_fault)
        remember(&present);
    /* Another signal's handler may touch managed memory while this one waits. */
    const struct sigaction ours = {.sa_sigaction = on_fault,
                                   .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    NSD_REQUIRE(sigaction(SIGSEGV, &ours, NULL) == 0, NSD_UNSUPPORTED,
                "cannot handle page faults: %s", strerror(errno));
    return NSD_OK;
}
