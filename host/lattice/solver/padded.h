/* A rank's links with a border of one site all round, edges and corners included, which is what the
 * clover's leaves reach. */
#ifndef NSD_SOLVER_PADDED_H
#define NSD_SOLVER_PADDED_H

#include "host/lattice/gauge.h"

typedef struct {
    unsigned extent[NSD_AXES]; /* the local box's, plus 2 */
    double *links;             /* lexicographic; the caller frees it, also after a failure */
} nsd_padded_gauge;

/* Collective. */
nsd_status nsd_pad_gauge(const nsd_gauge *gauge, nsd_padded_gauge *padded);

#endif
