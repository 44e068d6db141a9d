/* The pages that a launch can skip, because only launches have changed them since an earlier one
 * brought them to the device. */
#ifndef NSD_MANAGED_READY_H
#define NSD_MANAGED_READY_H

#include "host/managed/coherence/page.h"

enum {
    NSD_READY_PAGES = 64
};

/* A bit for each of NSD_READY_PAGES pages, for launches that read and for those that write. */
typedef struct {
    uint64_t to[2];
} nsd_readiness;

/* A pinned page is never ready, since each launch ages its pin and may return it. */
void nsd_note_ready(nsd_pages pages, bool writes);

/* Call when anything but a launch changes pages. */
void nsd_forget_readiness(nsd_pages pages);

/* As nsd_next_run(), for the pages that are not ready. */
bool nsd_next_unready(nsd_pages *run, size_t end, bool writes);

#endif
