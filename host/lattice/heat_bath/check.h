/* The self-check of the heat bath's kernels. */
#ifndef NSD_LATTICE_HEAT_BATH_CHECK_H
#define NSD_LATTICE_HEAT_BATH_CHECK_H

#include <nearside/device.h>

/* Runs it unless a pass is remembered. */
nsd_status nsd_check_heat_bath(nsd_device *device);

#endif
