/* Calling CLBlast. */
#ifndef NSD_RUNTIME_CLBLAST_H
#define NSD_RUNTIME_CLBLAST_H

#include "host/runtime/error.h"

#include <clblast_c.h>

/* The status of `call`. Calls only enqueue, and are made one at a time because CLBlast fills its
 * tables of parameters without a lock. */
#define NSD_CLBLAST(call, routine)                                                                 \
    (nsd_clblast_enter() ? nsd_clblast_leave(call, routine) : NSD_DEVICE_ERROR)

/* False, with a message, in a forked child. */
bool nsd_clblast_enter(void);
nsd_status nsd_clblast_leave(CLBlastStatusCode code, const char *routine);

#endif
