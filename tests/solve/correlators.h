/* Correlators from fields and from the program's results, and parts of whole lattices. */
#ifndef NSD_TESTS_CORRELATORS_H
#define NSD_TESTS_CORRELATORS_H

#include "tests/lattice/plain_dslash.h"
#include "tests/support/program.h"

typedef struct {
    unsigned count;
    double at[16];
} correlator;

correlator correlator_in(const json_t *result);

/* Adds |psi|^2 over each slice along `axis`, for a field on `box`. Slices count from 0. */
void add_slices(correlator *sums, site_spinor *psi, const nsd_box *box, int axis);

/* The largest relative difference between `factor` times `found`, and `expected`. */
double disagreement(correlator found, double factor, correlator expected);

/* Prints the disagreement with a result from elsewhere, and holds it below 1e-9. */
void assert_reproduces(const char *what, correlator found, double factor, correlator expected);

/* The box's part of a whole field, for free(). */
site_spinor *part_in_box(site_spinor *whole, const unsigned extent[4], const nsd_box *box);

#endif
