/* The clover term A = 1 - kappa csw sum g_mu g_nu (Q - Q^+) / 8, built on the device. The calls are
 * collective. */
#ifndef NSD_LATTICE_CLOVER_H
#define NSD_LATTICE_CLOVER_H

#include "host/lattice/field/cell_kernel.h"

/* All NULL stands for A = 1. */
typedef struct {
    nsd_field *term[2];     /* by parity; the odd one only for a precise operator */
    nsd_field *odd_inverse; /* A_oo^-1 */
    nsd_cell_kernel *apply; /* one a domain, only for a precise operator */
} nsd_clover;

/* For spinors of `format`. Release it after a failure too. */
nsd_status nsd_clover_create(nsd_decomposition *decomposition, nsd_site_format format,
                             const nsd_gauge *gauge, double kappa_csw, bool is_precise,
                             nsd_clover *clover);
void nsd_clover_release(nsd_clover *clover);

/* out = A_oo^-1 in, for a precise operator. `out` may be `in`. */
nsd_status nsd_clover_invert(const nsd_clover *clover, nsd_field *out, const nsd_field *in);

#endif
