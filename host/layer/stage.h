/* The layer is a stack of stages, each of which changes a few OpenCL functions. A stage keeps the
 * table that it was stacked on in a static `below`, and passes calls on through that. The library's
 * own calls, written plainly, go straight to the driver. */
#ifndef NSD_LAYER_STAGE_H
#define NSD_LAYER_STAGE_H

#include "host/runtime/dispatch.h"

#define BELOW(function) (below.function)

/* Answers a clGet...Info() query with the `bytes` at `answer`. */
cl_int nsd_layer_answer(const void *answer, size_t bytes, size_t room, void *value, size_t *needed);

/* Ends a function that returns an object, and its error through `code`. */
void *nsd_layer_refuse(cl_int error, cl_int *code);

#endif
