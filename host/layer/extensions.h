/* The stage that keeps extensions' functions from bypassing the others. It is stacked last. */
#ifndef NSD_LAYER_EXTENSIONS_H
#define NSD_LAYER_EXTENSIONS_H

#include "host/runtime/dispatch.h"

void nsd_layer_stack_extensions(cl_icd_dispatch *table);

#endif
