/* The clover term of one parity, built on the device. */
#ifndef NSD_SOLVER_CLOVER_H
#define NSD_SOLVER_CLOVER_H

#include "host/lattice/operator.h"
#include "host/lattice/solver/padded.h"

typedef enum {
    NSD_CLOVER_EVEN,
    NSD_CLOVER_ODD_INVERSE,
    NSD_CLOVER_ODD, /* only for the true residual, so only in double precision */
    NSD_CLOVER_FIELDS
} nsd_clover_field;

/* Collective. A = 1 - kappa csw sum g_mu g_nu (Q - Q^+) / 8. The caller destroys the fields, also
 * after a failure. */
nsd_status nsd_clover_build(nsd_dslash *dslash, const nsd_padded_gauge *gauge, double kappa_csw,
                            nsd_spinor *fields[NSD_CLOVER_FIELDS]);

#endif
