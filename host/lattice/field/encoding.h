/* Half precision and 8-real links on the host. cl/lattice/half.clh and reflection.clh describe
 * them.
 */
#ifndef NSD_LATTICE_ENCODING_H
#define NSD_LATTICE_ENCODING_H

#include "host/lattice/field/format.h"

/* Convert all records of one right-hand side at a site. Each has nsd_stored_reals() words. */
void nsd_encode_half(nsd_site_format format, const double *reals, uint32_t *words);
void nsd_decode_half(nsd_site_format format, const uint32_t *words, double *reals);

/* The 8 reals of a link that is in SU(3). */
void nsd_factor_link(const double *link, double reals[8]);

#endif
