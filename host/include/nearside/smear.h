/* Gauge-covariant Gaussian smearing of quark fields, on the host:
 *
 *   psi becomes (1 + width^2 / (4 steps) L)^steps psi
 *   L psi(x) = sum over i = x, y, z of U_i(x) psi(x+i) + U_i(x-i)^+ psi(x-i) - 2 psi(x)
 *
 * These are the parameters of Chroma's GAUGE_INV_GAUSSIAN. On unit links a point becomes nearly
 * exp(-r^2 / width^2), provided that there are at least 2 width^2 steps. Space is periodic. */
#ifndef NEARSIDE_SMEAR_H
#define NEARSIDE_SMEAR_H

#include <nearside/gauge.h>

NSD_BEGIN_DECLS

#define NSD_MAX_SMEARING_WIDTH 1e3

typedef struct {
    size_t size;
    double width;    /* required: in lattice units, above 0 and at most NSD_MAX_SMEARING_WIDTH */
    unsigned steps;  /* 0 means 2 width^2, rounded up */
    unsigned fields; /* that follow each other in the array; 0 means 1 */
} nsd_smear_options;

#define NSD_SMEAR_OPTIONS_INIT NSD_DEFAULTS(nsd_smear_options)

/* Collective. Smears an array like nsd_solve()'s in place. Time slices and spins that are zero are
 * passed over, so a source is far cheaper than a solution. A result that is not finite is
 * NSD_BAD_DATA, and the array then holds nothing of use. */
nsd_status nsd_smear(const nsd_gauge *gauge, void *psi, nsd_order order, nsd_precision precision,
                     const nsd_smear_options *options);

NSD_END_DECLS

#endif
