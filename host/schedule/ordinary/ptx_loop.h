/* The PTX of the loop in which a resident work-group does one original group after another. */
#ifndef NSD_SCHEDULE_ORDINARY_PTX_LOOP_H
#define NSD_SCHEDULE_ORDINARY_PTX_LOOP_H

#include "cl/partition/protocol.clh"
#include "host/runtime/text.h"

/* n / divisor is (n + the high word of n * factor) >> shift, for n below 2^31. */
typedef struct {
    uint32_t divisor, factor, shift;
} nsd_divider;

/* The kernel has two more parameters: a 64-bit counter, which is zero before and after a launch,
 * and this. A task is an original group, and a ticket is good for one task or for a batch. */
typedef struct {
    uint32_t own_units[NSD_MAX_UNITS / 32];
    uint32_t launched;  /* groups */
    uint32_t tickets;   /* in all */
    uint32_t batches;   /* the tickets that are for a batch, which come first */
    uint32_t batch_log; /* the base-2 logarithm of a batch's length */
    uint32_t rows_log;  /* and of the groups along y that run before x advances */
    nsd_divider x, y;   /* by the original groups along an axis */
    uint32_t groups_z;
} nsd_resident_plan;

/* The body goes between these two. It finds its group in %nsd_x to %nsd_count_z, and ends by
 * jumping to NSD_RETURNED. `shares` says that a group's work-items have something in common, so
 * that all must end one task before any begins the next. */
void nsd_ptx_begin_loop(nsd_text *out, bool skips_barriers);
void nsd_ptx_end_loop(nsd_text *out, bool shares);

/* A barrier of a body that `skips_barriers` for some of a group, without its last semicolon. */
extern const char nsd_ptx_body_barrier[];

#endif
