/* The stage that answers for devices, and makes the sub-devices that their driver cannot. */
#ifndef NSD_LAYER_DEVICES_H
#define NSD_LAYER_DEVICES_H

#include "host/runtime/dispatch.h"

void nsd_layer_stack_devices(cl_icd_dispatch *table);

#endif
