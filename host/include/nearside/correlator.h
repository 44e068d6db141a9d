/* The pion correlator of a point source: the sum of |S|^2 over the 12 x 12 entries of the
 * propagator S = M^-1, and over a slice of the lattice. It has no further factor. */
#ifndef NEARSIDE_CORRELATOR_H
#define NEARSIDE_CORRELATOR_H

#include <nearside/solve.h>

NSD_BEGIN_DECLS

/* Column 3 spin + colour of a propagator has its source in that spin and colour. */
#define NSD_PROPAGATOR_COLUMNS 12

typedef enum {
    NSD_ALONG_T = 0,
    NSD_ALONG_X = 1,
    NSD_ALONG_Y = 2,
    NSD_ALONG_Z = 3
} nsd_correlator_axis;

typedef struct {
    size_t size;
    unsigned source[4]; /* x, y, z, t */
    nsd_correlator_axis axis;
    /* Optional. Called on every rank after each solve, which nsd_solver_get_info() then describes,
     * of `count` columns from `first` on. With `with_fields`, `x` and `b` hold the rank's part of
     * those solutions and sources, one after another, in NSD_ORDER_LEXICOGRAPHIC. Else they are
     * NULL.
     */
    void (*solved)(void *context, unsigned first, unsigned count, const double *x, const double *b);
    void *context;
    bool with_fields;
} nsd_correlator_options;

#define NSD_CORRELATOR_OPTIONS_INIT NSD_DEFAULTS(nsd_correlator_options)

/* Collective. Solves the twelve columns, as many at once as the solver has right-hand sides, and
 * fails as nsd_solve() does. `slices` must be the lattice's extent along the axis. Every rank gets
 * the whole correlator, from the source's slice on. */
nsd_status nsd_pion_correlator(nsd_solver *solver, const nsd_correlator_options *options,
                               double *correlator, size_t slices);

NSD_END_DECLS

#endif
