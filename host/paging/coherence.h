/* How the host and a running kernel see each other's writes, as found by a self-test. */
#ifndef NSD_PAGING_COHERENCE_H
#define NSD_PAGING_COHERENCE_H

#include "host/paging/area.h"

typedef struct {
    /* The kind of memory that holds the mailbox. With SVM the host updates the page table itself.
     * With host-resident memory a second, concurrent kernel does. Mirrored means that neither
     * works, so the table can change only between launches. */
    nsd_area_kind kind;
    const char *options; /* for the compiler */
} nsd_coherence_mode;

/* Runs the self-test once for each device. */
nsd_status nsd_coherence_mode_of(nsd_device *device, nsd_coherence_mode *mode);

#endif
