/* A level as the next coarser one sees it. Its matrix is M = A + H, where A is local to a site and
 * H hops to the neighbours. Fields pass between levels through the finer one's dense `port`. All
 * calls are collective. */
#ifndef NSD_MULTIGRID_LEVEL_H
#define NSD_MULTIGRID_LEVEL_H

#include "host/lattice/multigrid/grid.h"
#include "host/lattice/multigrid/space.h"

typedef enum {
    NSD_AS_IS,
    NSD_AS_RESIDUAL, /* for a residual of S, that of M on the even sites */
    NSD_ODD_PARTNER  /* -A^-1 H v, with which M leaves nothing on the odd sites */
} nsd_export;

typedef struct {
    /* Between the port and a vector of the level's space. */
    nsd_status (*export)(void *context, void *v, nsd_export what);
    nsd_status (*import)(void *context, void *v);
    /* The first takes one parity of a field from the port. After both, the second puts the odd and
     * then the even part of M times that field there. Without `needs_a` the result is right only
     * at sites where the field is zero. */
    nsd_status (*take_probe)(void *context, nsd_parity parity, bool needs_a);
    nsd_status (*give_product)(void *context, nsd_parity parity, bool needs_a);
} nsd_level_methods;

typedef struct {
    const nsd_level_methods *methods;
    void *context;
    nsd_space space;
    nsd_dense port;
} nsd_level;

#endif
