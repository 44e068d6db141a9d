/* The inside of a solver, for callers that keep their fields on the device. The calls are
 * collective.
 */
#ifndef NSD_LATTICE_SOLVER_H
#define NSD_LATTICE_SOLVER_H

#include "host/lattice/dirac/wilson.h"
#include "host/lattice/solver/krylov.h"
#include "host/lattice/solver/refine.h"

struct nsd_solver {
    nsd_solver_options options;
    nsd_wilson precise, sloppy; /* the second is empty without mixed precision */
    nsd_field *b[2], *x[2];     /* by parity */
    double source2[NSD_MAX_RHS];
    nsd_krylov krylov;
    nsd_krylov rescue; /* with the precise operator, for what the sloppy one cannot finish */
    nsd_refinement refinement; /* where the precise operator is in single precision */
    nsd_solve_info info;
};

static inline const nsd_geometry *nsd_solver_geometry(const nsd_solver *solver)
{
    return &solver->precise.dslash->decomposition->geometry;
}

/* run.c. The method that a solve starts with. */
const nsd_krylov_method *nsd_first_method(nsd_method method);

/* run.c. Sets up the even sites' system from solver->b. */
nsd_status nsd_solver_prepare(nsd_solver *solver);

/* run.c. Solves for solver->x from solver->b, which is neither zero nor extreme. */
nsd_status nsd_solver_run(nsd_solver *solver);

/* refine_loop.c. Solves to double precision on a device without it. */
nsd_status nsd_solve_by_refinement(nsd_solver *solver, nsd_host_array x, nsd_host_array b);

#endif
