/* The short forms that a device stores numbers in: the host's half of cl/lattice/half.clh and
 * reflection.clh, which describe them. */
#ifndef NSD_LATTICE_ENCODING_H
#define NSD_LATTICE_ENCODING_H

#include "host/lattice/layout.h"

/* Each fills, or reads, nsd_stored_reals() words. */
void nsd_pack_half_link(const double *reals, unsigned count, uint32_t *words);
void nsd_pack_half_spinor(const double reals[NSD_SPINOR_REALS], uint32_t *words);
void nsd_unpack_half_spinor(const uint32_t *words, double reals[NSD_SPINOR_REALS]);

/* The 8 reals of a link that is in SU(3). */
void nsd_factor_link(const double *link, double reals[8]);

#endif
