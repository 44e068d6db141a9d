/* The portable limit: a launch is cut into pieces of as many groups as its partition may hold. */
#ifndef NSD_SCHEDULE_ORDINARY_PIECES_H
#define NSD_SCHEDULE_ORDINARY_PIECES_H

#include "host/schedule/ordinary/launch.h"

/* Enqueues the whole of a launch or its next piece, and keeps its events. */
nsd_status nsd_enqueue_part(nsd_ordinary_launch *launch, cl_kernel kernel, const nsd_ndrange *part,
                            bool is_last);

nsd_status nsd_launch_in_pieces(nsd_ordinary_launch *launch, const nsd_ndrange *range);

#endif
