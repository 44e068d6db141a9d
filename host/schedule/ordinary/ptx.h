/* Rewrites a kernel's PTX so that resident work-groups draw the original groups from a counter. */
#ifndef NSD_SCHEDULE_ORDINARY_PTX_H
#define NSD_SCHEDULE_ORDINARY_PTX_H

#include "cl/partition/protocol.clh"
#include "host/runtime/text.h"

#include <nearside/status.h>

/* n / divisor is (n + the high word of n * factor) >> shift, for n below 2^31. */
typedef struct {
    uint32_t divisor, factor, shift;
} nsd_divider;

/* The rewritten kernel has two more parameters: a 64-bit counter, which is zero before and after a
 * launch, and this. A task is an original group, and a ticket is good for one or more tasks. */
typedef struct {
    uint32_t launched;   /* groups */
    uint32_t tickets;    /* in all */
    uint32_t batches;    /* the first tickets, a multiple of the stride, are for a batch of tasks */
    uint32_t batch_log;  /* the base-2 logarithms of a batch's length, */
    uint32_t stride_log; /* of the distance between its tasks, */
    uint32_t rows_log;   /* and of the groups along y that run before x advances */
    nsd_divider x, y;    /* by the original groups along an axis */
    uint32_t groups_z;
    uint32_t own_units[NSD_MAX_UNITS / 32];
} nsd_resident_plan;

/* Appends a module with only the kernel `name`. NSD_UNSUPPORTED says what is in the way. */
nsd_status nsd_ptx_make_resident(const char *ptx, const char *name, nsd_text *rewritten);

#endif
