/* The tests' own Dslash, on whole lattices in lexicographic order, and ways to hold the library's
 * against it. */
#ifndef NSD_TESTS_PLAIN_DSLASH_H
#define NSD_TESTS_PLAIN_DSLASH_H

#include "tests/support/support.h"

#include <nearside/dslash.h>

#include <complex.h>

typedef double complex site_spinor[4][3];
typedef double complex site_links[4][3][3];

extern const double complex plain_gammas[4][4][4];

size_t plain_volume(const unsigned extent[4]);
void plain_coordinates(const unsigned extent[4], size_t site, unsigned at[4]);
size_t plain_neighbour(const unsigned extent[4], size_t site, int mu, int step);

/* The caller frees these. */
site_spinor *random_spinors(size_t sites, uint64_t seed);
site_links *links_of(const nsd_gauge *gauge);

nsd_gauge *random_gauge(const unsigned extent[4], uint64_t seed);

/* |a - b| / |b| */
double relative_difference(site_spinor *a, site_spinor *b, size_t sites);

/* D or D^+ with the options' boundaries, for a field on one process. The caller frees the result.
 */
site_spinor *plain_dslash(const nsd_gauge *whole, const nsd_dslash_options *options,
                          site_spinor *in, bool dagger);

/* The sites of `whole` that this rank has of `gauge`. The caller frees them. */
site_spinor *box_of(const nsd_gauge *gauge, site_spinor *whole);

/* The library's D, or D^+, on both parities of the rank's box. The caller frees the result. */
site_spinor *library_dslash(nsd_dslash *dslash, site_spinor *in, size_t sites, bool dagger);

/* Compares D and D^+ with the plain ones, site by site, to the precision's limit. `whole` is the
 * same field as `gauge`, on one process. Returns what the operator used. */
nsd_dslash_info assert_matches_plain(nsd_device *device, const nsd_gauge *gauge,
                                     const nsd_gauge *whole, nsd_dslash_options options);

/* The same for a random field on one process. */
nsd_dslash_info assert_random_matches_plain(nsd_device *device, const unsigned extent[4],
                                            nsd_dslash_options options);

/* Against the library's host reference, for an operator that a test has set up itself. */
void assert_passes_own_check(nsd_dslash *dslash, const nsd_gauge *gauge, uint64_t seed);

#endif
