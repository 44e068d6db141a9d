/* The stage that translates the devices of contexts and programs. */
#ifndef NSD_LAYER_CONTEXTS_H
#define NSD_LAYER_CONTEXTS_H

#include "host/runtime/dispatch.h"

void nsd_layer_stack_contexts(cl_icd_dispatch *table);

/* The first device of `context` as the program knows it, or NULL. */
cl_device_id nsd_layer_first_device(cl_context context);

#endif
