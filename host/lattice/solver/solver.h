/* The inside of a solver, for those who keep their fields on the device. */
#ifndef NSD_SOLVER_SOLVER_H
#define NSD_SOLVER_SOLVER_H

#include "host/lattice/solver/krylov.h"

struct nsd_solver {
    nsd_solver_options options;
    nsd_wilson precise, fast; /* the second is empty without mixed precision */
    nsd_spinor *b[2], *x[2];  /* by parity */
    double source2[NSD_MAX_RHS];
    nsd_krylov krylov;
    nsd_krylov rescue; /* in double, for what the fast operator cannot finish; made on first use */
    nsd_solve_info info;
};

/* Collective. */
nsd_status nsd_solver_prepare_rescue(nsd_solver *solver);

/* Collective. Sets up the even sites' system from solver->b. */
nsd_status nsd_solver_take_source(nsd_solver *solver);

/* Collective. Solves for solver->x from solver->b, which is neither zero nor extreme. */
nsd_status nsd_solver_run(nsd_solver *solver);

#endif
