/* The finest level: the Wilson operator. */
#ifndef NSD_MULTIGRID_FINE_H
#define NSD_MULTIGRID_FINE_H

#include "host/lattice/dirac/wilson.h"
#include "host/lattice/multigrid/level.h"

/* The level's use of the operator in one precision. */
typedef struct {
    nsd_wilson *wilson;
    nsd_field *probe[2];                    /* by parity */
    nsd_cell_kernel *to_dense, *from_dense; /* one a domain */
} nsd_fine_operator;

/* It must not move. The space is the sloppy operator's. Only the precise one has all of A. */
typedef struct {
    nsd_level level;
    nsd_fine_operator sloppy, precise;
    nsd_dense_array port;
} nsd_fine_level;

/* Collective. The operators may be the same. Release the level after a failure too. */
nsd_status nsd_fine_level_create(nsd_wilson *precise, nsd_wilson *sloppy, nsd_fine_level *fine);
void nsd_fine_level_release(nsd_fine_level *fine);

#endif
