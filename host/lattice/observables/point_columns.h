/* The columns of a point source's propagator in a solver's own fields: their sources, and the sum
 * of their squares at each site. Only that sum comes to the host. The calls are collective. */
#ifndef NSD_LATTICE_POINT_COLUMNS_H
#define NSD_LATTICE_POINT_COLUMNS_H

#include "host/lattice/solver/solver.h"

typedef struct {
    nsd_cell_kernel set_points, add_density;
    nsd_buffer *density; /* doubles, as [parity][cell][lane] */
} nsd_column_domain;

/* It starts as zero but for `solver`, for which nsd_solver_is_on_device() holds. */
typedef struct {
    nsd_solver *solver;
    nsd_column_domain *domains;
    double norm2; /* of all solutions so far, by the solver's own kernels */
} nsd_point_columns;

/* Release them after a failure too. */
nsd_status nsd_point_columns_create(nsd_point_columns *columns);
void nsd_point_columns_release(nsd_point_columns *columns);

/* Solves as many columns from `first` on as the solver has right-hand sides, and adds them to the
 * density. solver->x is then 2^NSD_SOURCE_EXPONENT times their solutions. */
nsd_status nsd_point_columns_solve(nsd_point_columns *columns, const unsigned source[NSD_AXES],
                                   unsigned first);

/* Sums the density over each slice across `axis`. Entry 0 of `correlator` is slice `origin`. */
nsd_status nsd_point_columns_sum(const nsd_point_columns *columns, unsigned axis, unsigned origin,
                                 double *correlator);

#endif
