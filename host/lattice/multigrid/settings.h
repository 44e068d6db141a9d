/* Chooses what a caller left open of multigrid's settings, and checks the rest. */
#ifndef NSD_MULTIGRID_SETTINGS_H
#define NSD_MULTIGRID_SETTINGS_H

#include "host/lattice/grid/decomposition.h"

#include <nearside/solve.h>

/* Checks what does not depend on the lattice. */
nsd_status nsd_check_multigrid_options(const nsd_multigrid_options *options);

/* Leaves nothing automatic, or says why the lattice cannot be blocked. All ranks come to the same
 * result, since all domains have one size. */
nsd_status nsd_settle_multigrid(const nsd_decomposition *decomposition,
                                nsd_multigrid_options *options);

#endif
