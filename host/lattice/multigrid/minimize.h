/* The two methods that minimise a residual on every level: flexible GCR, and MR, the smoother. Each
 * right-hand side has its own coefficients. All calls are collective. */
#ifndef NSD_MULTIGRID_MINIMIZE_H
#define NSD_MULTIGRID_MINIMIZE_H

#include "host/lattice/multigrid/space.h"

/* GCR's directions z since its last restart, and the orthogonalised q = S z. The directions stay as
 * they were given, so x changes only when they are flushed. */
typedef struct {
    nsd_space space;
    unsigned capacity, count;
    void *z[NSD_MAX_DIRECTIONS], *q[NSD_MAX_DIRECTIONS];
    double q2[NSD_MAX_DIRECTIONS][NSD_MAX_RHS];
    double complex alpha[NSD_MAX_DIRECTIONS][NSD_MAX_RHS]; /* r has lost alpha q */
    /* q_n = S z_n + the sum of beta[n][k * rhs + j] q_k over k < n */
    double complex beta[NSD_MAX_DIRECTIONS][NSD_MAX_DIRECTIONS * NSD_MAX_RHS];
} nsd_gcr_basis;

/* Destroy it after a failure too. */
nsd_status nsd_gcr_create(nsd_space space, const nsd_comm *comm, unsigned capacity,
                          nsd_gcr_basis **basis);
void nsd_gcr_destroy(nsd_gcr_basis *basis);

/* Takes z[count], which the caller has filled, as a new direction. It minimises `r` along that, and
 * lowers each |r|^2 in `r2`, except for the `stopped`. A breakdown leaves NaN there. */
nsd_status nsd_gcr_step(nsd_gcr_basis *basis, void *r, nsd_rhs_set stopped, double *r2);

/* Adds to `x` what the steps have found, and forgets the directions. */
nsd_status nsd_gcr_flush(nsd_gcr_basis *basis, void *x);

/* Improves `x`, whose residual is `r`, by `steps` of MR. `r` and `q` are overwritten. */
nsd_status nsd_smooth(const nsd_space *space, unsigned steps, void *x, void *r, void *q);

#endif
