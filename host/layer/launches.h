/* The stage that confines, schedules and measures launches. */
#ifndef NSD_LAYER_LAUNCHES_H
#define NSD_LAYER_LAUNCHES_H

#include "host/runtime/dispatch.h"

void nsd_layer_stack_launches(cl_icd_dispatch *table);

#endif
