/* The lattice's rows of `nearside devices --check`. Each sets up a tiny problem, which runs the
 * self-checks that the device has not passed. NSD_UNSUPPORTED where the device lacks something. */
#ifndef NSD_LATTICE_CHECK_H
#define NSD_LATTICE_CHECK_H

#include <nearside/lattice.h>

nsd_status nsd_check_dslash(nsd_device *device, nsd_precision precision);
nsd_status nsd_check_solver(nsd_device *device);
nsd_status nsd_check_multigrid(nsd_device *device);

#endif
