/* Loans of pages to commands in queues that the library does not know. The pages stay on one side
 * until the loan ends, so the command needs no ordering against the library's copies.
 *
 * An allocation is lent to one side at a time. While the device has it, host faults on it wait. So
 * lend pages only to a command that can run without the host's help. Loans do not mix with the
 * library's own launches, prefetches or caches, and are not for pooled allocations. */
#ifndef NSD_MANAGED_LOAN_H
#define NSD_MANAGED_LOAN_H

#include <nearside/managed.h>

typedef struct {
    nsd_location to;
    nsd_managed_use *uses;
    size_t use_count;
    bool granted;
} nsd_loan;

/* Waits for the copies, but never for a command. If the other side has or awaits one of the
 * allocations, it succeeds without setting `granted`. */
nsd_status nsd_loan_try(nsd_loan *loan);

/* Does nothing unless the loan was granted. */
void nsd_loan_end(nsd_loan *loan);

/* The host's copy of the allocation that starts at `start`, at addresses that are never protected
 * and that the driver does not take for SVM. NULL if the system cannot map it twice. */
void *nsd_managed_alias(const void *start);

#endif
