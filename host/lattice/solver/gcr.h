/* The solver's multigrid: flexible GCR with the precise operator, which host/lattice/multigrid
 * preconditions. The calls are collective. */
#ifndef NSD_LATTICE_GCR_H
#define NSD_LATTICE_GCR_H

#include "host/lattice/multigrid/multigrid.h"
#include "host/lattice/solver/krylov.h"

/* It starts as {0}, with the caller's `options`, the operators and krylov.system. */
typedef struct {
    nsd_krylov krylov; /* first, so that the method finds the rest */
    nsd_multigrid_options options;
    nsd_wilson *precise, *sloppy; /* may be the same */
    nsd_multigrid *multigrid;     /* NULL until it is allocated */
    nsd_gcr_basis *basis;
    /* What the vectors were found for, and the coarse operators built for; 0 before that. */
    double setup_kappa, built_kappa;
    unsigned gauge_version;
} nsd_gcr_solver;

/* For gcr.krylov only. */
extern const nsd_krylov_method nsd_gcr;

/* Says why multigrid cannot be had, if the lattice cannot be blocked or the memory is short. */
nsd_status nsd_gcr_check_fit(const nsd_gcr_solver *gcr);

/* A failure leaves nothing allocated. */
nsd_status nsd_gcr_allocate(nsd_gcr_solver *gcr);
void nsd_gcr_release(nsd_gcr_solver *gcr);

/* Whether its vectors serve the operators, whose links are those of `gauge_version`. */
bool nsd_gcr_is_set_up(const nsd_gcr_solver *gcr, unsigned gauge_version);

/* Does what the operators' changes call for, and adds the time that takes to `seconds`. */
nsd_status nsd_gcr_update(nsd_gcr_solver *gcr, unsigned gauge_version, double *seconds);

#endif
