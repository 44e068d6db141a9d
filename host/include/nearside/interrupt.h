/* Stopping a long call part of the way, as an interpreter does on Ctrl-C. */
#ifndef NEARSIDE_INTERRUPT_H
#define NEARSIDE_INTERRUPT_H

#include <nearside/status.h>

#include <stdbool.h>

NSD_BEGIN_DECLS

/* Sets the calling thread's check, or with NULL removes it. The library calls it on that thread
 * between the iterations of a solve, and the steps of multigrid's set-up, of a heat bath and of a
 * smearing. If it returns true the call fails with NSD_INTERRUPTED: its output is of no use, and
 * its handles can be used again.
 *
 * Either all ranks of a collective call have a check or none has. One rank's true stops them all,
 * at the price of a reduction among them at each check. */
void nsd_set_interrupt_check(bool (*check)(void *context), void *context);

NSD_END_DECLS

#endif
