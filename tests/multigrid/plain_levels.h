/* The tests' own prolongation and restriction, on whole lattices, and the identities that hold the
 * library's levels to them and to the tests' own Wilson operator. */
#ifndef NSD_TESTS_PLAIN_LEVELS_H
#define NSD_TESTS_PLAIN_LEVELS_H

#include "tests/lattice/plain_wilson.h"

/* For a solver that has set up its multigrid: on every level, P's columns are orthonormal, the
 * library's P and R are the plain ones, and the coarse operator is R M P to `limit`. `whole` is the
 * solver's gauge field on one process, and `options` are its own. */
void assert_levels_hold(nsd_solver *solver, const nsd_gauge *whole,
                        const nsd_solver_options *options, double limit);

#endif
