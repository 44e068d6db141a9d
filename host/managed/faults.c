#include "host/managed/faults.h"

#include "host/managed/allocation.h"
#include "host/managed/service.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    MAX_DISPLACED = 16
};

/* The handlers that ours has replaced, the latest last. */
static struct sigaction displaced[MAX_DISPLACED];
static atomic_int displaced_count;

static _Atomic(char *) forgiven_start;
static atomic_size_t forgiven_bytes;
static atomic_bool forgave;

void nsd_forgive_faults(void *start, size_t bytes)
{
    forgave = false;
    forgiven_start = start;
    forgiven_bytes = bytes;
}

bool nsd_stop_forgiving_faults(void)
{
    forgiven_bytes = 0;
    return forgave;
}

static bool forgive(const void *address)
{
    if ((uintptr_t)address - (uintptr_t)forgiven_start >= forgiven_bytes)
        return false;
    forgave = true;
    return mprotect(forgiven_start, forgiven_bytes, PROT_READ | PROT_WRITE) == 0;
}

/* Where the system does not tell, a write shows itself by faulting again. */
static bool is_known_write(const ucontext_t *context)
{
#ifdef __x86_64__
    return context->uc_mcontext.gregs[REG_ERR] & 2;
#else
    (void)context;
    return false;
#endif
}

/* A fault happens again on return, with its own address. A signal that was sent is sent again. */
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

/* A handler that replaced ours may pass the signal back. Each visit is counted in a member that
 * Linux leaves zero, and goes one handler further back. */
static void pass_on(int number, siginfo_t *info, void *context)
{
    const int index = displaced_count - 1 - info->si_errno++;
    struct sigaction *other = index >= 0 && index < MAX_DISPLACED ? &displaced[index] : NULL;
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
        (forgive(info->si_addr) ||
         (!nsd_managed_locked_here() && nsd_service_ask(info->si_addr, is_known_write(context))));
    errno = saved_errno;
    if (!served)
        pass_on(number, info, context);
}

static void remember(const struct sigaction *other)
{
    int kept = 0;
    for (int i = displaced_count == MAX_DISPLACED; i < displaced_count; i++)
        if (displaced[i].sa_handler != other->sa_handler)
            displaced[kept++] = displaced[i];
    displaced[kept] = *other;
    displaced_count = kept + 1;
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
