/* The inside of a solver, for callers that keep their fields on the device. The calls are
 * collective.
 */
#ifndef NSD_LATTICE_SOLVER_H
#define NSD_LATTICE_SOLVER_H

#include "host/lattice/dirac/wilson.h"
#include "host/lattice/solver/gcr.h"
#include "host/lattice/solver/refine.h"

/* A source is scaled, exactly, to have its largest number near 2^20. Squares of the residual then
 * stay within single precision all the way down. */
enum {
    NSD_SOURCE_EXPONENT = 20
};

struct nsd_solver {
    nsd_solver_options options;
    nsd_field_strength strength;
    nsd_wilson precise, sloppy; /* the second is empty without mixed precision */
    nsd_field *b[2], *x[2];     /* by parity */
    double source2[NSD_MAX_RHS];
    nsd_krylov krylov;
    nsd_krylov rescue; /* with the precise operator, for what the sloppy one cannot finish */
    nsd_gcr_solver gcr;
    unsigned trial_iterations; /* after which `auto` may turn to multigrid; 0 for never */
    nsd_refinement refinement; /* where the precise operator is in single precision */
    nsd_solve_record record;
    unsigned gauge_version; /* counts the changes of the links */
    bool is_half_changed;
};

static inline const nsd_geometry *nsd_solver_geometry(const nsd_solver *solver)
{
    return &solver->precise.dslash->decomposition->geometry;
}

static inline unsigned nsd_solver_rhs(const nsd_solver *solver)
{
    return solver->precise.dslash->format.rhs;
}

/* Whether solver->x can hold a solution. Otherwise the host keeps it, and only nsd_solve() works.
 */
static inline bool nsd_solver_is_on_device(const nsd_solver *solver)
{
    return !solver->refinement.dslash.gauge;
}

/* run.c. Solves for solver->x from solver->b, whose right-hand sides are scaled or zero. The first
 * has the options' goal, which the third returns. */
nsd_status nsd_solver_run(nsd_solver *solver);
nsd_status nsd_solver_run_to(nsd_solver *solver, const nsd_solve_goal *goal);
nsd_solve_goal nsd_solver_goal(const nsd_solver *solver);

/* The rest is for the solver's own files and its benchmark. */

/* run.c. The method that a solve starts with. */
const nsd_krylov_method *nsd_first_method(nsd_method method);

/* run.c. Sets up the even sites' system from solver->b. */
nsd_status nsd_solver_prepare(nsd_solver *solver);

/* run.c. As nsd_solver_run_to(), but it counts on in the record, and does not time itself. */
nsd_status nsd_solver_pursue(nsd_solver *solver, const nsd_solve_goal *goal);

/* run.c. The last returns the first right-hand side that misses the goal, or NSD_MAX_RHS. */
void nsd_solver_clear_record(nsd_solver *solver, double residual);
void nsd_solver_record_seconds(nsd_solver *solver, double seconds);
unsigned nsd_solver_record_residuals(nsd_solver *solver, const nsd_solve_goal *goal,
                                     const double *residual2, const double *source2);

/* change.c. Refuses a solver that a failure has left between two operators. */
nsd_status nsd_solver_require_links(const nsd_solver *solver);

/* refine_loop.c. Solves to double precision on a device without it. */
nsd_status nsd_solve_by_refinement(nsd_solver *solver, const nsd_solve_goal *goal, nsd_host_array x,
                                   nsd_host_array b, nsd_host_array guess);

#endif
