#include "host/runtime/error.h"
#include "partition/comm/comm.h"

#include <nearside/interrupt.h>

static _Thread_local bool (*thread_check)(void *context);
static _Thread_local void *thread_context;

void nsd_set_interrupt_check(bool (*check)(void *context), void *context)
{
    thread_check = check;
    thread_context = context;
}

nsd_status nsd_check_interrupt(const nsd_comm *comm)
{
    if (!thread_check)
        return NSD_OK;
    const bool stops = thread_check(thread_context);
    return nsd_comm_agree(comm, stops ? NSD_FAIL(NSD_INTERRUPTED, "interrupted") : NSD_OK);
}
