/* Checks on what a field's boundaries do to its links. */
#ifndef NSD_IO_GAUGE_BOUNDARY_H
#define NSD_IO_GAUGE_BOUNDARY_H

#include "io/gauge/file.h"

/* Collective. Refuses zero links that are no open or Dirichlet boundary. `zero_links` counts those
 * of the whole lattice, whose extents are `extent`. Fills `open_boundary`, which
 * starts as zeros, as nsd_gauge_info describes it. */
nsd_status nsd_check_zero_links(const nsd_gauge_part *part, const unsigned extent[4],
                                uint64_t zero_links, unsigned open_boundary[4]);

/* Refuses a file whose two-row links seem to include the sign of an antiperiodic boundary. `figure`
 * is how the links compare with the stated plaquette or, without one, the link trace. Sets
 * `unchecked` if they may include it and neither is stated. */
nsd_status nsd_check_boundary_sign(const nsd_gauge_header *header, nsd_check figure,
                                   bool *unchecked);

#endif
