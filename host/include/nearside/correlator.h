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
     * of `count` columns from `first` on. With `with_fields`, which all ranks set alike, `x` and
     * `b` hold the rank's part of those solutions and sources, one after another, in
     * NSD_ORDER_LEXICOGRAPHIC. Else they are NULL.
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

/* The effective mass at slice `n` of such a correlator, or NaN where it is undefined.
 *
 * Along a periodic axis `before_boundary` is 0, and the mass is arccosh((C(n-1) + C(n+1)) / 2
 * C(n)). With a Dirichlet or open boundary it counts the slices from the source's up to that
 * boundary, and the mass is ln(C(n) / C(n')), where n' is the next slice away from the source. */
double nsd_effective_mass(const double *correlator, size_t slices, size_t before_boundary,
                          size_t n);

/* The mass is that of the mean correlator. It is NaN where it is undefined, and its error also
 * where leaving out one configuration makes it so. */
typedef struct {
    double correlator, correlator_error;
    double mass, mass_error;
} nsd_slice_average;

/* Averages the correlators of `count` configurations, which follow each other in the array, into
 * `slices` averages. The errors are by jackknife, and take the configurations as independent. */
nsd_status nsd_average_correlators(const double *correlators, size_t count, size_t slices,
                                   size_t before_boundary, nsd_slice_average *averages);

NSD_END_DECLS

#endif
