/* Predicts whether the host will write a lone page that it reads, as `counts[i]++` does. Such a
 * page is made writable at once, which saves its second fault. A wrong guess costs the page's copy
 * to the device. A writable page tells nothing, so the guesses are paid for by samples: pages that
 * come read-only and are then written. */
#ifndef NSD_MANAGED_PREDICT_H
#define NSD_MANAGED_PREDICT_H

#include "host/managed/coherence/page.h"

typedef struct {
    unsigned samples, written; /* recently */
    unsigned guesses;          /* that are left */
} nsd_prediction;

/* Call before a read or a prefetch brings `pages` to the host. */
bool nsd_predict_write(nsd_pages pages);

/* Call for a write fault on a page. */
void nsd_note_write(nsd_allocation *allocation, size_t page);

#endif
