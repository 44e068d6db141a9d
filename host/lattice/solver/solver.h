/* The inside of a solver, for those who keep their fields on the device. */
#ifndef NSD_SOLVER_SOLVER_H
#define NSD_SOLVER_SOLVER_H

#include "host/lattice/solver/krylov.h"

struct nsd_solver {
    nsd_solver_options options;
    nsd_wilson precise, fast; /* the second is empty without mixed precision */
    nsd_spinor *b[2], *x[2];  /* by parity */
    nsd_krylov krylov;
    nsd_solve_info info;
};

/* Collective. Solves for solver->x from solver->b, which is neither zero nor extreme. */
nsd_status nsd_solver_run(nsd_solver *solver);

#endif
