/* The tests' own Wilson-clover operator, on whole lattices. */
#ifndef NSD_TESTS_PLAIN_WILSON_H
#define NSD_TESTS_PLAIN_WILSON_H

#include "tests/lattice/plain_dslash.h"

#include <nearside/solve.h>

/* M x, for a field on one process. The caller frees it. */
site_spinor *plain_wilson(const nsd_gauge *whole, const nsd_solver_options *options,
                          site_spinor *x);

#endif
