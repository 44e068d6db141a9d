/* A whole gauge field in one array, with the plainest arithmetic, to hold the library against. */
#ifndef NSD_TESTS_PLAIN_FIELD_H
#define NSD_TESTS_PLAIN_FIELD_H

#include "tests/support/support.h"

#include <nearside/gauge.h>

#include <complex.h>

typedef struct {
    double complex at[3][3];
} plain_link;

typedef struct {
    unsigned extent[4];
    size_t sites;
    plain_link *links; /* [site][mu], for free() */
} plain_field;

nsd_lattice lattice_of(const unsigned extent[4]);

/* The library's random field, as one process makes it. */
plain_field plain_random(const unsigned extent[4], uint64_t seed);

/* Coordinates wrap around. */
plain_link *plain_link_at(const plain_field *field, const int at[4], int mu);

/* Zeroes the links of the sites at `position` along `axis`, for each mu whose bit is set. */
void zero_slice(const plain_field *field, int axis, unsigned position, unsigned directions);

double plain_plaquette(const plain_field *field);
double plain_link_trace(const plain_field *field);

/* The largest difference between `field` and this rank's box and ghost zone of `gauge`. */
double distance_from(const plain_field *field, const nsd_gauge *gauge);

#endif
