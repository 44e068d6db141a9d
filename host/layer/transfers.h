/* The stage that measures copies, fills and mappings. */
#ifndef NSD_LAYER_TRANSFERS_H
#define NSD_LAYER_TRANSFERS_H

#include "host/runtime/dispatch.h"

void nsd_layer_stack_transfers(cl_icd_dispatch *table);

#endif
