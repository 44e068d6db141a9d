/* Halo exchange, the same between the partitions of a process and between ranks. An application
 * calls send for every domain, then exchange, then deliver for every domain. */
#ifndef NSD_LATTICE_HALO_H
#define NSD_LATTICE_HALO_H

#include "host/lattice/operator.h"

/* What a domain sends in one application; 0 if no axis is cut. */
size_t nsd_halo_bytes(const nsd_layout *layout);

nsd_status nsd_halo_create(nsd_domain *domain);
void nsd_halo_destroy(nsd_halo *halo);

/* Starts copying the domain's faces to the host, once `packed` (may be NULL) is complete. */
nsd_status nsd_halo_send(nsd_dslash *dslash, unsigned domain, cl_event packed);

/* Waits for those copies and trades faces with the other ranks: even after a failure here, so that
 * they are not left waiting. */
nsd_status nsd_halo_exchange(nsd_dslash *dslash);

/* Starts copying the neighbours' faces to the domain. Its `delivered` event marks the end. */
nsd_status nsd_halo_deliver(nsd_dslash *dslash, unsigned domain);

#endif
