/* The clover term A = 1 - kappa csw sum g_mu g_nu (Q - Q^+) / 8, built on the device. The calls are
 * collective. */
#ifndef NSD_LATTICE_CLOVER_H
#define NSD_LATTICE_CLOVER_H

#include "host/lattice/field/cell_kernel.h"

/* F in A = 1 + kappa csw F, from which the term is built for any kappa and in any precision up to
 * its own. It starts with only that precision set. */
typedef struct {
    nsd_precision precision;
    nsd_field *of_parity[2];
} nsd_field_strength;

/* Creates the fields on the first call. Release it after a failure too. */
nsd_status nsd_field_strength_build(nsd_field_strength *strength, nsd_decomposition *decomposition,
                                    const nsd_gauge *gauge);
void nsd_field_strength_release(nsd_field_strength *strength);

/* All NULL stands for A = 1. */
typedef struct {
    nsd_field *term[2]; /* by parity; the odd one only for a precise operator */
    nsd_field *even_inverse, *odd_inverse;
    nsd_cell_kernel *apply; /* one a domain, only for a precise operator */
} nsd_clover;

/* For spinors of `format`. It is zero until it is built. Release it after a failure too. */
nsd_status nsd_clover_create(nsd_decomposition *decomposition, nsd_site_format format,
                             bool is_precise, nsd_clover *clover);
void nsd_clover_release(nsd_clover *clover);

nsd_status nsd_clover_build(const nsd_clover *clover, const nsd_field_strength *strength,
                            double kappa_csw);

/* out = A^-1 in, for a precise operator. `out` may be `in`. */
nsd_status nsd_clover_invert(const nsd_clover *clover, nsd_field *out, const nsd_field *in);

#endif
