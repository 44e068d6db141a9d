/* Problems that the tests of multigrid share, on one process or on several. */
#ifndef NSD_TESTS_MULTIGRID_PROBLEMS_H
#define NSD_TESTS_MULTIGRID_PROBLEMS_H

#include "tests/multigrid/plain_levels.h"

/* Solves for a known x on a random field, and asserts that it is found and that the levels hold.
 * It supplies the structs' sizes, and 4 vectors and one pass unless told otherwise. */
typedef struct {
    nsd_lattice lattice;
    nsd_dslash_options dslash;
    nsd_multigrid_options multigrid;
    nsd_iteration_precision precision;
    double csw;
} random_problem;

nsd_multigrid_options assert_random_problem(nsd_device *device, random_problem problem);

/* The solver finds a known x. `whole` is `gauge` on one process. */
void assert_finds_x(nsd_solver *solver, const nsd_gauge *gauge, const nsd_gauge *whole,
                    const nsd_solver_options *options);

/* The sample with a near-zero mode gives its correlator, in at most 40 iterations a source. */
void assert_light_sample(nsd_device *device, const nsd_comm *comm,
                         nsd_iteration_precision precision);

#endif
