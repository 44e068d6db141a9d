/* The Markov chain behind nsd_heat_bath(). */
#ifndef NSD_LATTICE_CHAIN_H
#define NSD_LATTICE_CHAIN_H

#include <nearside/heat_bath.h>

/* Collective. The options are valid, and have their defaults filled in. NSD_BAD_DATA means that the
 * host finds other links than the device claims. */
nsd_status nsd_run_chain(nsd_device *device, const nsd_gauge *start,
                         const nsd_heat_bath_options *options, nsd_gauge **result);

#endif
