/* What the test's own layer has seen. */
#ifndef NSD_TESTS_LAYER_UNDIVIDED_H
#define NSD_TESTS_LAYER_UNDIVIDED_H

#include <CL/cl.h>

typedef struct {
    _Atomic size_t group_x, items_x;
    _Atomic(cl_event) gated; /* the event of the latest launch that waited for `gate` */
    _Atomic(cl_event) gate;
} seen_launch;

extern seen_launch undivided_latest;

#endif
