/* Solves M x = b for the Wilson and Wilson-clover operator, with D as in <nearside/dslash.h>:
 *
 *   M = 1 - kappa D - kappa csw sum over mu < nu of g_mu g_nu (Q_munu - Q_munu^+) / 8
 *
 * Q_munu is the sum of the four plaquettes at x that run +mu then +nu. Boundary factors and twists
 * act in D and not in Q. On a device without double precision, the host recomputes the residual
 * between solves in single. Every call here that can fail is collective over the gauge field's
 * ranks. */
#ifndef NEARSIDE_SOLVE_H
#define NEARSIDE_SOLVE_H

#include <nearside/dslash.h>

NSD_BEGIN_DECLS

/* An operator and its work space, which stay on the device between solves. */
typedef struct nsd_solver nsd_solver;

typedef enum {
    NSD_METHOD_AUTO = 0, /* BiCGStab, and CG if that stalls; multigrid if it is very slow */
    NSD_METHOD_CG = 1,   /* on the normal equations M M^+ y = b, x = M^+ y */
    NSD_METHOD_BICGSTAB = 2,
    NSD_METHOD_MULTIGRID = 3 /* GCR in double, preconditioned in the iterations' precision */
} nsd_method;

/* Iterations in single or half precision have reliable updates in double, and a solve that they
 * cannot finish goes on in double. */
typedef enum {
    NSD_ITERATE_MIXED = 0, /* half on a GPU; single on a CPU, and with CLBlast */
    NSD_ITERATE_DOUBLE = 1,
    NSD_ITERATE_SINGLE = 2,
    NSD_ITERATE_HALF = 3
} nsd_iteration_precision;

typedef enum {
    NSD_BLAS_AUTO = 0,   /* CLBlast for a plain axpy on an unplaced GPU field, else fused kernels */
    NSD_BLAS_FUSED = 1,  /* never CLBlast */
    NSD_BLAS_CLBLAST = 2 /* always; the fields are then unplaced tiles */
} nsd_blas;

#define NSD_MAX_MULTIGRID_LEVELS 3

/* For experts. Zero leaves a member, or a level's whole block, to be chosen. */
typedef struct {
    size_t size;
    unsigned levels; /* 2 or 3 */
    /* The sites of a level that make one of the next. A block has at least 2 along each axis, and
     * lies within the box of a rank or partition. The number of blocks is even along each axis of
     * the lattice, and along x of a box. */
    unsigned block[NSD_MAX_MULTIGRID_LEVELS - 1][4];
    unsigned vectors;        /* each split by chirality; a multiple of 4, up to 64 */
    unsigned setup_passes;   /* in which multigrid improves its own vectors */
    unsigned smoother_steps; /* of MR, after each correction of the finest level */
} nsd_multigrid_options;

#define NSD_MULTIGRID_OPTIONS_INIT NSD_DEFAULTS(nsd_multigrid_options)

typedef struct {
    size_t size;
    double kappa; /* required; see nsd_kappa_from_mass() */
    double csw;
    /* The boundaries, links, placement, layout and right-hand sides; its precision is ignored. NULL
     * gives periodic time. */
    const nsd_dslash_options *dslash;
    nsd_method method;
    nsd_iteration_precision precision;
    nsd_blas blas;
    unsigned max_iterations; /* of each right-hand side; 0 means 10000 */
    double tolerance;        /* of |b - M x| / |b|; 0 means 1e-12 */
    /* Called on every rank after each iteration, with the running estimate of that residual. */
    void (*progress)(void *context, unsigned iteration, double residual);
    void *progress_context;
    const nsd_multigrid_options *multigrid; /* may be NULL */
} nsd_solver_options;

#define NSD_SOLVER_OPTIONS_INIT NSD_DEFAULTS(nsd_solver_options)

/* Of the latest solve, or of one of its right-hand sides. The whole solve has the worst residual,
 * and counts an iteration or an update once however many right-hand sides share it. */
typedef struct {
    double true_residual; /* |b - M x| / |b| on the whole lattice, recomputed in double precision */
    double seconds;       /* without the copies of b and x, where the device has fp64 */
    unsigned iterations;
    unsigned reliable_updates;
    nsd_method method;       /* that it ended with */
    nsd_precision precision; /* of its last iteration */
    double setup_seconds;    /* that multigrid's set-up took, besides `seconds`; 0 if reused */
} nsd_solve_info;

/* 1 / (2 (4 + mass)). M keeps its normalisation: (4 + mass - D / 2)^-1 b is 2 kappa x. */
double nsd_kappa_from_mass(double mass);

/* Puts the links on the device and builds the clover term there; `gauge` may then be destroyed. */
nsd_status nsd_solver_create(nsd_device *device, const nsd_gauge *gauge,
                             const nsd_solver_options *options, nsd_solver **solver);
void nsd_solver_destroy(nsd_solver *solver);

/* These two keep the solver's kernels, tuning and memory. An argument that is refused changes
 * nothing. After any other failure the solver refuses to work until its gauge field has been set.
 */

/* Needs no gauge field. csw stays as it is. */
nsd_status nsd_solver_set_kappa(nsd_solver *solver, double kappa);

/* `gauge` has the solver's lattice and grid, and may then be destroyed. NSD_UNSUPPORTED if its
 * links are not unitary enough for the reals that the solver stores: link_reals = 18 holds any. */
nsd_status nsd_solver_set_gauge(nsd_solver *solver, const nsd_gauge *gauge);

/* `b` and `x` hold both parities of the rank's box, and may be the same array. Starts from zero.
 * Several right-hand sides follow each other in them. They share each pass over the links, but each
 * has its own coefficients and stops on its own.
 *
 * NSD_OK means that the true residual is within the tolerance, before any rounding of x to a
 * single-precision array. After NSD_NOT_CONVERGED, whose message tells a breakdown, an unreachable
 * tolerance and the iteration limit apart, `x` holds the last iterate. A source that is not finite
 * is NSD_BAD_DATA, and leaves `x` alone. A solution outside the range of the array's precision is
 * NSD_BAD_DATA too. */
nsd_status nsd_solve(nsd_solver *solver, void *x, const void *b, nsd_order order,
                     nsd_precision precision);

/* For one solve. Every rank gives the same numbers, and either all give a guess or none does. */
typedef struct {
    size_t size;
    /* NULL, or an array like `x`, which it may be, to start from. A right-hand side whose guess is
     * worse than zero starts from zero. One that is not finite is NSD_BAD_DATA. */
    const void *guess;
    double tolerance;        /* still relative to |b|; 0 means the solver's own */
    unsigned max_iterations; /* 0 means the solver's own */
} nsd_solve_options;

#define NSD_SOLVE_OPTIONS_INIT NSD_DEFAULTS(nsd_solve_options)

/* nsd_solve() with options, which may be NULL. */
nsd_status nsd_solve_with(nsd_solver *solver, void *x, const void *b, nsd_order order,
                          nsd_precision precision, const nsd_solve_options *options);

/* out = M in, or M^+ in, computed in double precision. The arrays are as in nsd_solve(), and may be
 * the same. An input or a product that is not finite is NSD_BAD_DATA. */
nsd_status nsd_solver_apply(nsd_solver *solver, void *out, const void *in, nsd_order order,
                            nsd_precision precision, bool dagger);

const nsd_solve_info *nsd_solver_get_info(const nsd_solver *solver);

/* Its seconds are an equal share of the solve's. NULL if there is no such right-hand side. */
const nsd_solve_info *nsd_solver_get_rhs_info(const nsd_solver *solver, unsigned rhs);

/* What the operator that is iterated with really uses. */
const nsd_dslash_info *nsd_solver_get_dslash_info(const nsd_solver *solver);

/* Multigrid's settings, with nothing left to choose. NULL if the solver has no multigrid yet. */
const nsd_multigrid_options *nsd_solver_get_multigrid(const nsd_solver *solver);

NSD_END_DECLS

#endif
